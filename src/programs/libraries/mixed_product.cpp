// Each matrix is widened to float or double, and OpenBLAS multiplies those.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "backends/host/openblas.hpp"
#include "base/half.hpp"
#include "base/thread_pool.hpp"
#include "programs/runtime/streams.hpp"
// After the runtime's declarations.
#include "programs/headers/mixed_product.cuh"

namespace kernlink::runtime {
namespace {

/// The upper half of a float.
struct Bfloat16 {
  std::uint16_t bits;
  static Bfloat16 from(double value) {
    const auto whole = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return {
        static_cast<std::uint16_t>(std::isnan(value) ? 0x7fff : (whole + 0x7fff + (whole >> 16 & 1)) >> 16)};
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// Calls `work` with `data` as a pointer to its own type.
template <class Work>
void with_elements(const void* data, cudaDataType type, const Work& work) {
  void* const place = const_cast<void*>(data);
  switch (type) {
    case CUDA_R_32F: return work(static_cast<float*>(place));
    case CUDA_R_64F: return work(static_cast<double*>(place));
    case CUDA_R_16F: return work(static_cast<Half*>(place));
    case CUDA_R_16BF: return work(static_cast<Bfloat16*>(place));
    case CUDA_R_8I: return work(static_cast<std::int8_t*>(place));
    case CUDA_R_32I: return work(static_cast<std::int32_t*>(place));
    default: throw Refusal{cudaErrorNotSupported};
  }
}

double number_at(const void* data, cudaDataType type, std::int64_t at = 0) {
  double value = 0;
  with_elements(data, type, [&](const auto* numbers) { value = static_cast<double>(numbers[at]); });
  return value;
}

/// Calls `visit(element, row, column)` for one matrix of a batch.
template <class Visit>
void each_element(const __kl::Operand& matrix, std::int64_t item, std::int64_t rows, std::int64_t columns,
                  const Visit& visit) {
  const void* data = matrix.is_listed ? static_cast<const void* const*>(matrix.data)[item] : matrix.data;
  with_elements(data, matrix.type, [&](auto* first) {
    parallel_spans(columns, 1 + (1 << 16) / (rows + 1), [&](std::int64_t column, std::int64_t end) {
      for (; column < end; ++column) {
        for (std::int64_t row = 0; row < rows; ++row)
          visit(first[item * matrix.step + row * matrix.down + column * matrix.across], row, column);
      }
    });
  });
}

template <class Real>
void multiply(const __kl::MixedProduct& product, std::int64_t item, Real alpha, Real beta) {
  const auto widened = [&](const __kl::Operand& matrix, std::int64_t rows, std::int64_t columns,
                           bool is_read) {
    std::vector<Real> values(rows * columns);
    each_element(matrix, item, rows, is_read ? columns : 0, [&](const auto& element, auto row, auto column) {
      values[row + column * rows] = static_cast<Real>(static_cast<double>(element));
    });
    return values;
  };
  const int m = static_cast<int>(product.m), n = static_cast<int>(product.n), k = static_cast<int>(product.k);
  const int inner = std::max(k, 1);
  const std::vector a = widened(product.a, m, k, true), b = widened(product.b, k, n, true);
  std::vector sums = widened(product.c, m, n, beta != 0);
  using Routine = void (*)(const char*, const char*, const int*, const int*, const int*, const Real*,
                           const Real*, const int*, const Real*, const int*, const Real*, Real*, const int*);
  reinterpret_cast<Routine>(host::openblas_routine(sizeof(Real) == 4 ? "sgemm_" : "dgemm_"))(
      "N", "N", &m, &n, &k, &alpha, a.data(), &m, b.data(), &inner, &beta, sums.data(), &m);

  const __kl::Operand& out = product.out;
  const cudaDataType bias_type = out.type == CUDA_R_8I ? product.factors_type : out.type;
  __kl_note_written(out.is_listed ? static_cast<const void* const*>(out.data)[item] : out.data);
  each_element(out, item, m, n, [&]<class T>(T& element, auto row, auto column) {
    double value = sums[row + column * m];
    if (product.bias != nullptr) value += number_at(product.bias, bias_type, row);
    if (product.rectifies) value = std::max(value, 0.0);
    if constexpr (std::is_integral_v<T>)
      value =
          std::clamp<double>(std::rint(value), std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    if constexpr (std::is_class_v<T>) {
      element = T::from(value);
    } else {
      element = static_cast<T>(value);
    }
  });
}

}  // namespace
}  // namespace kernlink::runtime

cudaError_t __kl_mixed_product(const __kl::MixedProduct* product, cudaStream_t stream) {
  using namespace kernlink::runtime;
  return answered([&] {
    const __kl::MixedProduct own = *product;
    require(own.alpha != nullptr && own.beta != nullptr && own.batch >= 0);
    for (const long long extent : {own.m, own.n, own.k}) require(extent >= 0 && extent <= INT32_MAX);
    for (const __kl::Operand& each : {own.a, own.b, own.c, own.out})
      with_elements(nullptr, each.type, [](auto*) {});
    const auto factors = [own] {
      return std::pair(number_at(own.alpha, own.factors_type), number_at(own.beta, own.factors_type));
    };
    enqueue(stream, [own, factors, early = factors()] {
      const auto [alpha, beta] = own.are_factors_on_device ? factors() : early;
      // A double holds every sum of integers exactly.
      const bool is_wide = own.a.type == CUDA_R_64F || own.a.type == CUDA_R_8I;
      for (std::int64_t item = 0; item < own.batch && own.m > 0 && own.n > 0; ++item)
        is_wide ? multiply<double>(own, item, alpha, beta)
                : multiply(own, item, static_cast<float>(alpha), static_cast<float>(beta));
    });
  });
}
