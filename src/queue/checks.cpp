#include "queue/checks.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

std::string name_of_argument(const Program& program, std::size_t argument) {
  const bool named = argument < program.parameters.size() && !program.parameters[argument].name.empty();
  return named ? program.parameters[argument].name : fmt::format("argument {}", argument + 1);
}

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

void launch_checked(Call call, const Program* checked) {
  if (checked != nullptr) {
    require_gpu_limits(*call.program);
    return call.through_gate(
        [&](Gate& gate, auto bound) { inspect(call.context, gate, *checked, call.geometry, bound, &call); });
  }
  const Copies copies(call, true);
  call.launch();
  copies.check_guards();
  copies.write_back();
}

void inspect(Context& context, Gate& gate, const Program& checked, const Geometry& geometry,
             std::span<const LaunchArgument> arguments, const Call* call) {
  std::map<Storage*, ByteRanges> unwritten;
  Inspection inspection{.lent = context.lent_blocks(),
                        .plain = call != nullptr ? call->program->module.get() : nullptr};
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != LaunchArgument::Kind::buffer) continue;
    const auto is_it = [&](const Use& use) { return gate.address(*use.storage) == arguments[index].block; };
    Storage& storage = *std::ranges::find_if(gate.uses(), is_it)->storage;
    Inspection::Buffer& buffer = inspection.buffers.emplace_back(Inspection::Buffer{
        .argument = index,
        .name = name_of_argument(call != nullptr ? *call->program : checked, index),
        .element_bytes = 0,
        .bytes = storage.nbytes() - arguments[index].amount,
        .writable = std::ranges::any_of(
            gate.uses(), [&](const Use& use) { return is_it(use) && use.access != Access::read; }),
        .unwritten = &unwritten.try_emplace(&storage, gate.unwritten(storage)).first->second});
    if (call == nullptr) continue;
    const Call::Buffer& given = call->buffers[inspection.buffers.size() - 1];
    buffer.element_bytes = call->program->parameters[index].size;
    buffer.bytes = given.bytes.size();
    buffer.writable = given.writable;
    // Borrowed arrays may start at one address.
    Storage* const own = View::of(given.bytes, {}).storage.get();
    buffer.unwritten = &unwritten.try_emplace(own, gate.unwritten(*own)).first->second;
  }
  context.queue(gate, checked, geometry,
                [&] { checked.module->launch_checked(geometry, arguments, inspection); });
  for (auto& [storage, ranges] : unwritten) gate.leave_unwritten(*storage, std::move(ranges));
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
