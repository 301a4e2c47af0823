#include <fmt/core.h>

#include "base/error.hpp"
#include "user/checks.hpp"
#include "user/kernel_state.hpp"

namespace kernlink {

bool AccessPattern::wasteful() const {
  // A run that only starts off a sector's boundary costs little.
  return shared ? transactions > ideal : 2 * transactions > 3 * ideal && transactions - ideal > requests;
}

std::string AccessPattern::text() const {
  const auto each = [&](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(requests);
  };
  const char* problem = shared ? "bank conflict" : "uncoalesced access";
  return fmt::format("{} at {}:{}: a warp's {} {} takes {:.3g} {}, where {:.3g} would do",
                     wasteful() ? problem : "access", file, line, writes ? "write to" : "read of",
                     array.empty() ? "memory" : fmt::format("{}`{}`", shared ? "shared " : "", array),
                     each(transactions), shared ? "passes over the banks" : "sectors of 32 bytes",
                     each(ideal));
}

std::vector<AccessPattern> Kernel::accesses(std::span<const Argument> arguments) const {
  Context& context = state_->context_for(options_.device, arguments);
  if (!context.capabilities().checks_accesses)
    fail("{}: only the cpu device can follow a kernel's accesses, not {}", state_->source.name(),
         context.info().name);
  Launch launch(context, state_->program_on(context), arguments);
  state_->add_bound_textures(context, launch);
  Call call = state_->prepare(launch, options_, true);
  const Copies copies(call, false);
  std::vector<AccessPattern> patterns;
  launch_checked(call, state_->checked_on(context), &patterns);
  return patterns;
}

}  // namespace kernlink
