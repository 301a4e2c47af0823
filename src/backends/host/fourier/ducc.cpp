// DUCC transforms one line, or as many at once as a vector has lanes. This folder brings it the lines of each
// axis, on all cores.
#include <ducc0/infra/string_utils.cc>
#include <ducc0/infra/threading.cc>
#include <list>
#include <optional>

#include "backends/host/fft.hpp"
#include "backends/host/fourier/long_rows.hpp"

namespace kernlink::host::KERNLINK_INSTRUCTIONS {
namespace {

template <class Real>
class DuccPlan final : public FftPlan {
 public:
  explicit DuccPlan(const FftShape& shape) {
    const Shape strides = contiguous_strides(shape.extents, 1);
    const std::int64_t count = element_count(shape.extents) * shape.batch;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      const std::int64_t length = shape.extents[axis];
      if (axis + 1 == strides.size() && LongRows<Real>::suits(length)) {
        long_rows_.emplace(count, length);
      } else {
        axes_.emplace_front(count, length, strides[axis]);
      }
    }
  }

  bool reads_elsewhere() const override { return true; }

  void run(Address in, Address out, Address /*work*/, bool inverse) override {
    run_scaled(in, out, inverse, 1);
  }

  bool run_scaled(Address in, Address out, bool inverse, double scale) override {
    using Complex = std::complex<Real>;
    const auto run_along = [&](const auto& axis) {
      axis.run(reinterpret_cast<const Complex*>(in), reinterpret_cast<Complex*>(out), inverse,
               static_cast<Real>(scale));
      in = out;
      scale = 1;
    };
    if (long_rows_) run_along(*long_rows_);
    std::ranges::for_each(axes_, run_along);
    return true;
  }

 private:
  std::optional<LongRows<Real>> long_rows_;
  /// The others, from the last to the first.
  std::list<Axis<Real>> axes_;
};

}  // namespace

std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) {
  if (shape.dtype == complex128) return std::make_unique<DuccPlan<double>>(shape);
  return std::make_unique<DuccPlan<float>>(shape);
}

}  // namespace kernlink::host::KERNLINK_INSTRUCTIONS
