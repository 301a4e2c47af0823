#include "ops/fourier/transform.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"

namespace kernlink {
namespace {

std::shared_ptr<FftPlan> plan_for(Context& context, const View& batch) {
  return context.fft_plan({Shape(batch.shape.begin() + 1, batch.shape.end()), batch.shape[0], batch.dtype});
}

}  // namespace

bool has_fft(Context& context) {
  try {
    return !context.backend().fft_provider().empty();
  } catch (const DeviceError&) {
    return false;
  }
}

bool transforms_elsewhere(Context& context, const Array& batch) {
  return plan_for(context, View::of(batch, {}))->reads_elsewhere();
}

double transform_each(Context& context, const Array& batch, const Array& out, bool inverse, double scale) {
  constexpr std::string_view operation = "a Fourier transform";
  const View& view = View::of(batch, operation);
  const auto plan = plan_for(context, view);
  const Array work = View::fresh(uint8, {plan->work_bytes()}, &context);
  Storage* const target = View::of(out, operation).storage.get();
  const std::array<Use, 3> uses{{{view.storage.get(), Access::read},
                                 {target, target == view.storage.get() ? Access::write : Access::overwrite},
                                 {View::of(work, operation).storage.get(), Access::overwrite}}};
  Gate gate(context, uses, operation);
  const auto describe = [&] { return fmt::format("transform {}", shape_text(view.shape)); };
  context.command(describe, [&] {
    const Address from = gate.address(*view.storage), to = gate.address(*target);
    if (plan->run_scaled(from, to, inverse, scale)) {
      scale = 1;
    } else {
      plan->run(from, to, gate.address(*uses[2].storage), inverse);
    }
  });
  gate.commit();
  return scale;
}

}  // namespace kernlink
