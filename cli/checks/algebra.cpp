#include <cmath>
#include <complex>
#include <numbers>

#include "checks.hpp"

namespace cli::checks {
namespace {

/// The product of row-major matrices, of which `a` has `inner` columns.
template <class A, class B>
std::vector<double> product_of(const std::vector<A>& a, const std::vector<B>& b, std::int64_t inner) {
  const std::int64_t columns = std::ssize(b) / inner;
  return tabulated(std::ssize(a) / inner * columns, [&](auto at) {
    double sum = 0;
    for (std::int64_t k = 0; k < inner; ++k)
      sum += static_cast<double>(a[at / columns * inner + k]) * b[k * columns + at % columns];
    return sum;
  });
}

template <class T>
void expect_product(std::string_view what, std::int64_t rows, std::int64_t inner, std::int64_t columns,
                    double tolerance) {
  const auto a = drawn<T>(rows * inner, -9, 9), b = drawn<T>(inner * columns, -9, 9, 2);
  expect(what, kl::matmul(kl::load({a, {rows, inner}}), kl::load({b, {inner, columns}})),
         product_of(a, b, inner), tolerance);
}

void products() {
  expect_product<float>("a product of floats", 301, 403, 205, 1e-5);
  expect_product<std::int32_t>("a product of integers", 101, 203, 77, 0);
  expect_product<float>("a matrix times a vector", 1001, 999, 1, 1e-5);
}

/// Solves `batch` systems whose solutions are known. A heavy diagonal keeps them well conditioned.
void expect_solutions(std::string_view what, std::int64_t batch, std::int64_t size) {
  auto a = drawn<float>(batch * size * size, -1, 1);
  const auto x = drawn<float>(batch * size, -1, 1, 2);
  std::vector<float> b(batch * size);
  for (std::int64_t row = 0; row < batch * size; ++row) {
    a[row * size + row % size] += 2.0F * size;
    for (std::int64_t k = 0; k < size; ++k) b[row] += a[row * size + k] * x[row / size * size + k];
  }
  expect(what, kl::linalg::solve(kl::load({a, {batch, size, size}}), kl::load({b, {batch, size, 1}})),
         {x.begin(), x.end()}, 1e-5);
}

/// The matrix of second differences has the eigenvalues 2 - 2 cos(k pi / (size + 1)).
void expect_eigenvalues(std::string_view what, std::int64_t batch, std::int64_t size) {
  const auto entries = tabulated(batch * size * size, [&](auto at) {
    const std::int64_t apart = std::abs(at / size % size - at % size);
    if (apart > 1) return 0;
    return apart == 0 ? 2 : -1;
  });
  const auto eigenvalue = [&](auto at) {
    return 2 - 2 * std::cos((at % size + 1) * std::numbers::pi / (size + 1));
  };
  expect(what, kl::linalg::eigvalsh(kl::load({entries, {batch, size, size}}, {.dtype = kl::float32})),
         tabulated(batch * size, eigenvalue), 1e-5);
}

void factorings() {
  expect_solutions("solve of a large system", 1, 200);
  expect_solutions("solve of many small systems", 5000, 3);
  expect_eigenvalues("eigvalsh of a large matrix", 1, 150);
  expect_eigenvalues("eigvalsh of many small matrices", 5000, 4);
}

void sparse_products() {
  constexpr std::int64_t rows = 1001, columns = 777;
  auto a = drawn<float>(rows * columns, -1, 1);
  for (float& value : a) value = value > 0.9 ? value : 0;
  const auto x = drawn<float>(columns, -1, 1, 2);
  expect("a sparse matrix times a vector",
         kl::dot(kl::sparse::load(kl::load({a, {rows, columns}})), kl::load(x)), product_of(a, x, columns),
         1e-5);
}

/// The real and imaginary parts of the transform of a real matrix, by its definition.
std::vector<double> transform_of(const std::vector<float>& x, std::int64_t rows, std::int64_t columns) {
  std::vector<double> parts;
  for (std::int64_t to = 0; to < rows * columns; ++to) {
    std::complex<double> sum = 0;
    for (std::int64_t from = 0; from < rows * columns; ++from) {
      const std::int64_t down = to / columns * (from / columns), across = to % columns * (from % columns);
      const double turns = static_cast<double>(down) / rows + static_cast<double>(across) / columns;
      sum += std::polar(1.0, -2 * std::numbers::pi * turns) * static_cast<double>(x[from]);
    }
    parts.insert(parts.end(), {sum.real(), sum.imag()});
  }
  return parts;
}

void transforms() {
  const auto x = drawn<float>(48 * 35, -1, 1);
  expect("fft2", kl::fft::fft2(kl::load({x, {48, 35}})).components(), transform_of(x, 48, 35), 1e-5);
  const auto prime = drawn<float>(1009, -1, 1);
  expect("fft of a prime length", kl::fft::fft(kl::load(prime)).components(), transform_of(prime, 1, 1009),
         1e-5);
}

}  // namespace

std::vector<Check> of_algebra() {
  return {{"products", products},
          {"factorings", factorings},
          {"sparse", sparse_products},
          {"fourier", transforms}};
}

}  // namespace cli::checks
