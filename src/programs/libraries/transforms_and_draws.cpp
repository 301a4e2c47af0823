// What the headers of cuBLAS, cuFFT and cuRAND call.
#include "backends/host/openblas.hpp"
#include "kernlink/create.hpp"
#include "kernlink/fft.hpp"
#include "kernlink/functions.hpp"
#include "kernlink/random.hpp"
#include "programs/runtime/api.hpp"

namespace kernlink::runtime {
namespace {

/// Stores what `make` gives. A failure is sticky, since the call that queued the work may have returned.
int delivered(void* out, const std::function<Array()>& make) {
  const cudaError_t error = answered([&] {
    const Array values = make();
    values.get(out, values.dtype(), values.size());
  });
  if (error != cudaSuccess) make_sticky(error);
  return error == cudaSuccess ? 1 : 0;
}

Array transformed(const void* in, int type, int sign, const Shape& extents, std::int64_t batch) {
  // These are the bits of a cufftType.
  const bool is_double = (type & 0x40) != 0, takes_reals = (type & 2) != 0, gives_reals = (type & 4) != 0;
  Shape shape = extents;
  shape.insert(shape.begin(), batch);
  if (gives_reals) shape.back() = shape.back() / 2 + 1;
  const DType real = is_double ? float64 : float32;
  const Array values =
      load(HostView(in, takes_reals ? real : result_type(real, complex64), shape), {.device = Device("cpu")});
  // Given extents and no axes, it takes the last ones. Neither direction is scaled.
  const fft::AxesOptions options{.s = extents, .norm = sign < 0 ? fft::Norm::backward : fft::Norm::forward};
  if (takes_reals) return fft::rfftn(values, options);
  if (gives_reals) return fft::irfftn(values, options);
  return sign < 0 ? fft::fftn(values, options) : fft::ifftn(values, options);
}

}  // namespace
}  // namespace kernlink::runtime

void* __kl_blas(const char* name) {
  void* routine = nullptr;
  kernlink::runtime::answered_anyway([&] { routine = kernlink::host::openblas_routine(name); });
  return routine;
}

int __kl_transform(void* out, const void* in, int type, int sign, int rank, const long* extents, long batch) {
  using namespace kernlink::runtime;
  return delivered(out, [&] { return transformed(in, type, sign, {extents, extents + rank}, batch); });
}

int __kl_draw(void* out, size_t count, size_t bytes_each, char kind, unsigned long long seed,
              unsigned long long position) {
  using namespace kernlink;
  return runtime::delivered(out, [&] {
    const random::Generator generator(seed, position);
    const DType real = bytes_each == 8 ? float64 : float32;
    const random::Options options{Shape{static_cast<std::int64_t>(count)}, kind == 'b' ? uint32 : real,
                                  Device("cpu")};
    if (kind == 'b') return generator.integers(0, std::int64_t{1} << 32, options);
    return kind == 'n' ? generator.standard_normal(options) : 1 - generator.random(options);
  });
}
