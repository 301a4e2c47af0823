#include <numeric>

#include "checks.hpp"

namespace cli::checks {
namespace {

/// The kernel in the language of the device.
kl::Kernel written_as(const char* cuda, const char* opencl) {
  const kl::Device device = kl::default_device();
  return kl::Kernel(device.info().language == kl::Language::cuda ? cuda : opencl).with({.device = device});
}

void struct_arguments() {
  struct Line {
    float slope;
    std::int32_t offset;
  };
  const kl::Kernel apply = written_as(
      R"(struct Line { float slope; int offset; };
         __global__ void apply(float* a, Line line, int count) {
           int at = blockIdx.x * blockDim.x + threadIdx.x;
           if (at < count) a[at] = line.slope * a[at] + line.offset;
         })",
      R"(typedef struct { float slope; int offset; } Line;
         __kernel void apply(__global float* a, Line line, int count) {
           int at = get_global_id(0);
           if (at < count) a[at] = line.slope * a[at] + line.offset;
         })");
  const auto x = drawn<float>(many, -1, 1);
  const kl::Array a = kl::load(x);
  apply(a, kl::Struct(Line{0.5, 3}), many);
  expect("a kernel that takes a struct", a, tabulated(many, [&](auto at) { return 0.5 * x[at] + 3; }), 1e-7);
}

void barriers_and_atomics() {
  const kl::Kernel total = written_as(
      R"(__global__ void total(const int* a, int* sum, int count) {
           __shared__ int parts[32];
           int lane = threadIdx.x, at = blockIdx.x * blockDim.x + lane;
           parts[lane] = at < count ? a[at] : 0;
           for (int step = 16; step > 0; step /= 2) {
             __syncthreads();
             if (lane < step) parts[lane] += parts[lane + step];
           }
           if (lane == 0) atomicAdd(sum, parts[0]);
         })",
      R"(__kernel void total(__global const int* a, __global int* sum, int count) {
           __local int parts[32];
           int lane = get_local_id(0), at = get_global_id(0);
           parts[lane] = at < count ? a[at] : 0;
           for (int step = 16; step > 0; step /= 2) {
             barrier(CLK_LOCAL_MEM_FENCE);
             if (lane < step) parts[lane] += parts[lane + step];
           }
           if (lane == 0) atomic_add(sum, parts[0]);
         })");
  const auto x = drawn<std::int32_t>(many, 0, 1000);
  const kl::Array sum = kl::zeros({1}, {.dtype = kl::int32});
  total.with({.block = 32})(kl::load(x), sum, many);
  expect("a kernel with barriers and atomics", sum, {std::accumulate(x.begin(), x.end(), 0.0)});
}

}  // namespace

std::vector<Check> of_kernels() {
  return {{"kernel-arguments", struct_arguments}, {"kernel-barriers", barriers_and_atomics}};
}

}  // namespace cli::checks
