#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/types.hpp"
#include "user/checks.hpp"
#include "user/kernel_state.hpp"

namespace kernlink {
namespace {

constexpr std::size_t max_variants = 4096;

Timing timed(const Call& call, const Copies& copies) {
  const auto once = [&] {
    double seconds = 0;
    copies.reset();
    call.through_gate([&](Gate& gate, auto bound) {
      seconds =
          call.context.seconds_for([&] { call.context.launch(gate, *call.program, call.geometry, bound); });
    });
    // Unlike the wait under the gate, this one can be interrupted.
    call.context.wait();
    return 1000 * seconds;
  };
  const auto start = std::chrono::steady_clock::now();
  const auto within = [&](int milliseconds) {
    return std::chrono::steady_clock::now() - start < std::chrono::milliseconds(milliseconds);
  };
  std::vector<double> times{once()};
  while (times.size() < 1000 && within(times.size() < 5 ? 3000 : 100)) times.push_back(once());
  std::ranges::sort(times);
  return {times[(times.size() - 1) / 2], times.front(), times.back(), std::ssize(times)};
}

/// Empty where they agree. Floats may differ by a part of their own size and of the mean size of those that
/// differ, which leaves out any huge value that only marks a place.
std::string difference(const Parameter& parameter, const HostArray& first, const HostArray& bytes,
                       std::optional<double> tolerance) {
  const DType type = parameter.dtype ? parameter.dtype->component() : uint8;
  if (first.size() != bytes.size())
    return fmt::format("`{}` has another size than the first variant's", parameter.name);
  const std::int64_t count = first.size() / type.size(), width = parameter.size / type.size();
  const auto values = [&](const HostArray& each) {
    const DType part = real_type_of(type);
    return HostArray(converted(HostView(each.data(), part, {each.size() / part.size()}), float64, "tune"))
        .get<double>();
  };
  const bool inexact = is_inexact(type);
  const std::vector<double> expected = inexact ? values(first) : std::vector<double>(),
                            got = inexact ? values(bytes) : expected;
  double mean = 0, unequal = 0;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    if (std::isfinite(expected[at]) && expected[at] != got[at])
      mean += (std::abs(expected[at]) - mean) / ++unequal;
  }
  const double allowed = tolerance.value_or(type == float16 ? 1e-2 : needs_float64(type) ? 1e-9 : 1e-4);
  const std::int64_t parts = type.is_complex() ? 2 : 1;
  for (std::int64_t at = 0; at < count * parts; ++at) {
    if (is_padded(parameter) && at % 4 == 3) continue;
    const auto place = [&] { return fmt::format("`{}[{}]`", parameter.name, at / parts / width); };
    if (!inexact) {
      const auto element = [&](const HostArray& each) {
        return static_cast<const std::byte*>(each.data()) + at * type.size();
      };
      if (std::memcmp(element(first), element(bytes), type.size()) == 0) continue;
      return fmt::format("{} has {}, but the first variant gave {}", place(),
                         scalar_text(decode(element(bytes), type)),
                         scalar_text(decode(element(first), type)));
    }
    const double a = expected[at], b = got[at];
    if (a == b || (std::isnan(a) && std::isnan(b)) ||
        (std::isfinite(a) && std::abs(a - b) <= allowed * (std::abs(a) + mean)))
      continue;
    return fmt::format("{} has {:.9g}, but the first variant gave {:.9g}", place(), b, a);
  }
  return {};
}

/// Every choice of a value for each macro, the last macro changing fastest.
std::vector<Defines> choices_of(const TuneOptions& options, const std::string& kernel) {
  std::vector<Defines> all(1);
  for (const auto& [macro, values] : options.defines) {
    if (values.empty()) fail("{}: the macro `{}` has no values to try", kernel, macro);
    if (all.size() * values.size() * std::max<std::size_t>(options.block.size(), 1) > max_variants)
      fail("{}: there are more than {} variants to try", kernel, max_variants);
    std::vector<Defines> more;
    for (const Defines& each : all) {
      for (const std::string& value : values) more.emplace_back(each)[macro] = value;
    }
    all = std::move(more);
  }
  return all;
}

}  // namespace

Timing Kernel::time(std::span<const Argument> arguments) const {
  Context& context = state_->context_for(options_.device, arguments);
  Launch launch(context, state_->program_on(context), arguments);
  state_->add_bound_textures(context, launch);
  const bool checks = options_.check.value_or(settings::check());
  Call call = state_->prepare(launch, options_, checks);
  const Copies copies(call, false);
  if (checks) launch_checked(call, state_->checked_on(context));
  return timed(call, copies);
}

Tuning Kernel::tune(const TuneOptions& options, std::span<const Argument> arguments) const {
  const std::string& name = state_->source.name();
  if (options.tolerance && !(*options.tolerance >= 0))
    fail("{}: `tolerance` is {}, but must not be negative", name, *options.tolerance);
  if (options.block.size() > 1 && options_.grid.rank > 0 && !options.adjust)
    fail("{}: with a fixed `grid`, each block would run another number of threads; give `threads`", name);
  Context& context = state_->context_for(options_.device, arguments);
  const bool checks = options_.check.value_or(settings::check());
  std::vector<HostArray> first;
  Tuning tuning;

  const auto attempt = [&](Variant& variant) {
    State& state = *variant.kernel.state_;
    Launch launch(context, state.program_on(context), arguments);
    state.copy_variables(context, *state_);
    state.add_bound_textures(context, launch);
    Call call = state.prepare(launch, variant.kernel.options_, checks);
    const Copies copies(call, false);
    checks ? launch_checked(call, state.checked_on(context)) : call.launch();
    std::size_t position = 0;
    for (const Call::Buffer& buffer : call.buffers) {
      if (!buffer.writable) continue;
      if (tuning.variants.empty()) {
        first.push_back(buffer.bytes.get());
        continue;
      }
      variant.failure = position == first.size()
                            ? "it writes more buffers than the first variant"
                            : difference(call.program->parameters[buffer.argument], first[position++],
                                         buffer.bytes.get(), options.tolerance);
      if (!variant.failure.empty()) return;
    }
    variant.timing = timed(call, copies);
  };

  for (const Defines& defines : choices_of(options, name)) {
    const auto state = defines.empty() ? state_ : std::make_shared<State>(state_->source.with(defines));
    for (const Dimensions& block : options.block.empty() ? std::vector{options_.block} : options.block) {
      LaunchOptions launch = options_;
      launch.block = block;
      if (options.adjust) options.adjust(defines, launch);
      Variant variant{Kernel(state, launch), launch.block, defines};
      try {
        attempt(variant);
      } catch (const Error& error) {
        if (tuning.variants.empty()) throw;
        variant.failure = error.what();
        // A fault that has stopped the device ends the search.
        context.wait();
      }
      tuning.variants.push_back(std::move(variant));
    }
  }
  return tuning;
}

const Variant& Tuning::best() const {
  return *std::ranges::min_element(
      variants, {}, [](const Variant& each) { return each.timing ? each.timing->median_ms : HUGE_VAL; });
}

}  // namespace kernlink
