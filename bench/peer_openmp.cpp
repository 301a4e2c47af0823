// The peers and floors that need OpenMP: peer_openmp ELEMENTS ROW... prints one line of JSON a row.
// Built without OpenMP, its loops are the plain ones that checked launches stand beside.
#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "timing.hpp"

namespace {

/// In huge pages, as Kernlink's and NumPy's arrays are.
std::unique_ptr<float, void (*)(void*)> random_values(int count, int seed) {
  auto* values = static_cast<float*>(std::aligned_alloc(2 << 20, count * sizeof(float)));
  madvise(values, count * sizeof(float), MADV_HUGEPAGE);
  bench::fill_random(values, count, seed);
  return {values, std::free};
}

void damp(float* out, const float* a, const float* b, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) out[i] = 0.5F * a[i] + b[i];
}

void copy(float* out, const float* a, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) out[i] = a[i];
}

}  // namespace

int main(int count, char** arguments) {
  const int n = std::stoi(arguments[1]);
  const auto a = random_values(n, 0), b = random_values(n, 1), out = random_values(n, 2);
  for (int index = 2; index < count; ++index) {
    const bool copies = std::string(arguments[index]) == "copy";
    const auto expected = [&](std::int64_t at) {
      return copies ? a.get()[at] : 0.5 * a.get()[at] + b.get()[at];
    };
    bench::measure(
        arguments[index],
        [&] { copies ? copy(out.get(), a.get(), n) : damp(out.get(), a.get(), b.get(), n); },
        [&] { bench::require_all_close(out.get(), n, expected); });
  }
}
