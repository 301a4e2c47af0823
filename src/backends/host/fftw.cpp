#include "backends/host/fftw.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <utility>

#include "base/shape.hpp"
#include "base/shared_library.hpp"
#include "base/thread_pool.hpp"

namespace kernlink::host {
namespace {

/// One precision's functions, whose types differ only in their pointers.
struct Functions {
  Functions(const char* name, const std::string& prefix) : library({name}) {
    const auto import = [&]<class Function>(Function& function, const char* suffix) {
      function = reinterpret_cast<Function>(library.symbol((prefix + suffix).c_str()));
    };
    import(plan, "_plan_guru64_dft");
    import(execute, "_execute_dft");
    import(destroy, "_destroy_plan");
    import(version, "_version");
  }

  SharedLibrary library;
  decltype(&fftw_plan_guru64_dft) plan = nullptr;
  decltype(&fftw_execute_dft) execute = nullptr;
  decltype(&fftw_destroy_plan) destroy = nullptr;
  const char* version = nullptr;
};

struct Fftw {
  Functions single{"libfftw3f.so.3", "fftwf"};
  Functions wide{"libfftw3.so.3", "fftw"};
  /// Only `execute` may be called from two threads at once.
  Mutex planner;
};

Fftw& fftw() { return opened<Fftw>("FFTW", "libfftw3-single3 and libfftw3-double3"); }

template <class Real>
void copy_scaled(const std::byte* from, std::byte* to, std::int64_t count, double scale) {
  const auto* parts = reinterpret_cast<const Real*>(from);
  std::transform(parts, parts + 2 * count, reinterpret_cast<Real*>(to),
                 [factor = static_cast<Real>(scale)](Real part) { return part * factor; });
}

/// The transforms along one axis. FFTW's estimates ignore the caches, so columns go through a buffer, a few
/// at a time.
class Axis {
 public:
  static constexpr std::int64_t lanes = 16;

  Axis(DType type, std::int64_t length, std::int64_t stride)
      : functions_(type == complex128 ? fftw().wide : fftw().single),
        type_(type),
        length_(length),
        stride_(stride) {
    const fftw_iodim64 along{length, stride > 1 ? lanes : 1, stride > 1 ? lanes : 1}, across{lanes, 1, 1};
    // An estimate looks at the arrays' alignment, and never at their values.
    alignas(64) fftw_complex sample{};
    const unsigned flags =
        FFTW_ESTIMATE | (stride == 1 && length * type.size() % 64 != 0 ? FFTW_UNALIGNED : 0);
    const Lock lock(fftw().planner);
    for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD}) {
      plans_.push_back(
          functions_.plan(1, &along, stride > 1 ? 1 : 0, &across, &sample, &sample, sign, flags));
    }
  }
  Axis(const Axis&) = delete;
  Axis& operator=(const Axis&) = delete;
  ~Axis() {
    const Lock lock(fftw().planner);
    for (fftw_plan plan : plans_) functions_.destroy(plan);
  }

  /// Each has `count` elements in all. Only for the last axis may they differ, or `scale` be other than 1.
  void run(const std::byte* in, std::byte* data, std::int64_t count, bool inverse, double scale) const {
    const std::int64_t size = type_.size(), blocks = (stride_ + lanes - 1) / lanes;
    const auto execute = [&](void* values) {
      functions_.execute(plans_[inverse ? 1 : 0], static_cast<fftw_complex*>(values),
                         static_cast<fftw_complex*>(values));
    };
    const std::int64_t grain = std::max<std::int64_t>(1, 65536 / (length_ * std::min(stride_, lanes)));
    parallel_spans(count / (length_ * stride_) * blocks, grain, [&](std::int64_t begin, std::int64_t end) {
      for (; stride_ == 1 && begin < end; ++begin) {
        const std::int64_t row = begin * length_ * size;
        if (in != data || scale != 1)
          (type_ == complex128 ? copy_scaled<double> : copy_scaled<float>)(in + row, data + row, length_,
                                                                           scale);
        execute(data + row);
      }
      if (begin == end) return;
      HostArray buffer(type_, {length_, lanes});
      auto* held = static_cast<std::byte*>(buffer.data());
      if (stride_ < lanes) std::memset(held, 0, buffer.nbytes());
      for (std::int64_t task = begin; task < end; ++task) {
        std::byte* first = data + (task / blocks * length_ * stride_ + task % blocks * lanes) * size;
        const std::int64_t bytes = std::min(lanes, stride_ - task % blocks * lanes) * size;
        for (std::int64_t at = 0; at < length_; ++at)
          std::memcpy(held + at * lanes * size, first + at * stride_ * size, bytes);
        execute(held);
        for (std::int64_t at = 0; at < length_; ++at)
          std::memcpy(first + at * stride_ * size, held + at * lanes * size, bytes);
      }
    });
  }

 private:
  const Functions& functions_;
  const DType type_;
  const std::int64_t length_;
  const std::int64_t stride_;
  std::vector<fftw_plan> plans_;
};

class FftwPlan final : public FftPlan {
 public:
  explicit FftwPlan(const FftShape& shape) : count_(element_count(shape.extents) * shape.batch) {
    const Shape strides = contiguous_strides(shape.extents, 1);
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      axes_.emplace_front(shape.dtype, shape.extents[axis], strides[axis]);
  }

  bool reads_elsewhere() const override { return true; }

  void run(Address in, Address out, Address /*work*/, bool inverse) override {
    run_scaled(in, out, inverse, 1);
  }

  bool run_scaled(Address in, Address out, bool inverse, double scale) override {
    for (const Axis& axis : axes_)
      axis.run(reinterpret_cast<const std::byte*>(std::exchange(in, out)), reinterpret_cast<std::byte*>(out),
               count_, inverse, std::exchange(scale, 1));
    return true;
  }

 private:
  const std::int64_t count_;
  std::list<Axis> axes_;
};

}  // namespace

std::string fftw_version() { return fftw().single.version; }

std::unique_ptr<FftPlan> plan_fftw(const FftShape& shape) { return std::make_unique<FftwPlan>(shape); }

}  // namespace kernlink::host
