#include "ops/fourier/transform.hpp"

#include "base/text.hpp"
#include "base/trace.hpp"

namespace kernlink {

bool has_fft(Context& context) { return !routines(context.device()).front().provider.empty(); }

void transform_each(Context& context, const Array& batch, bool inverse) {
  constexpr std::string_view operation = "a Fourier transform";
  const View& view = View::of(batch, operation);
  const auto plan =
      context.fft_plan({Shape(view.shape.begin() + 1, view.shape.end()), view.shape[0], view.dtype});
  const Array work = View::fresh(uint8, {plan->work_bytes()}, &context);
  const std::array<Use, 2> uses{
      {{view.storage.get(), Access::write}, {View::of(work, operation).storage.get(), Access::overwrite}}};
  Gate gate(context, uses, operation);
  const auto describe = [&] { return fmt::format("transform {}", shape_text(view.shape)); };
  traced(context.info().name, describe, [&] {
    plan->run(gate.address(*uses[0].storage), gate.address(*uses[1].storage), inverse);
    context.wait_for_trace();
  });
  gate.commit();
}

}  // namespace kernlink
