#include "user/checks.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "queue/inspect.hpp"

namespace kernlink {
namespace {

/// The limits that only a GPU's own compiler would meet.
void require_gpu_limits(const Program& program) {
  constexpr std::int64_t most_static_shared = 48 << 10, most_argument_bytes = 32764;
  const std::int64_t shared = program.module->resources().static_shared_bytes;
  if (shared > most_static_shared) {
    fail_limit(
        program.name,
        fmt::format(
            "{}: it declares {} of shared memory, but a GPU allows 48 KiB; more must be `extern __shared__`",
            program.name, bytes_text(shared)));
  }
  std::int64_t bytes = 0;
  for (const Parameter& each : program.parameters)
    bytes += each.kind == Parameter::Kind::value ? each.size : 8;
  if (bytes > most_argument_bytes) {
    fail_limit(program.name, fmt::format("{}: its arguments take {} bytes, but a GPU allows {}", program.name,
                                         bytes, most_argument_bytes));
  }
}

}  // namespace

void launch_checked(Call call, const Program* checked, std::vector<AccessPattern>* accesses) {
  if (checked != nullptr) {
    require_gpu_limits(*call.program);
    std::vector<CheckedBuffer> given;
    given.reserve(call.buffers.size());
    for (const Call::Buffer& buffer : call.buffers)
      given.push_back({View::of(buffer.bytes, {}).storage.get(), buffer.bytes.size(), buffer.writable});
    return call.through_gate([&](Gate& gate, auto bound) {
      inspect(call.context, gate, *checked, call.geometry, bound, call.program.get(), given, accesses);
    });
  }
  const Copies copies(call, true);
  call.launch();
  copies.check_guards();
  copies.write_back();
}

void fail_guard(const Program& program, std::size_t argument, std::int64_t bytes, std::int64_t offset) {
  const std::int64_t size = program.parameters[argument].size, index = offset / size - int{offset % size < 0};
  const std::string name = name_of_argument(program, argument);
  throw CheckError(fmt::format("{}: out of bounds: a thread writes `{}[{}]`, but it has {} elements",
                               program.name, name, index, bytes / size),
                   {.kind = "out_of_bounds", .kernel = program.name, .parameter = name, .index = index});
}

void fail_limit(const std::string& kernel, const std::string& message) {
  throw CheckError(message, {.kind = "limit", .kernel = kernel});
}

}  // namespace kernlink
