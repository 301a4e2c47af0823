// Every element-wise function against the C++ library or a plain formula, special values included.
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numbers>

#include "support/devices.hpp"

namespace {

using Complex = std::complex<double>;
using Wide = __int128;  // NOLINT

class Functions : public support::DeviceTest {
 protected:
  /// Computes each named function of `a`, `b` and `c` in few kernels, to spare the compiler: one row of the
  /// result selects each function.
  template <class Row>
  static std::vector<kl::Array> rows(const std::map<std::string, Row>& table,
                                     const std::vector<kl::Array>& operands) {
    std::vector<kl::Array> results;
    for (auto row = table.begin(); row != table.end();) {
      const std::int64_t count = std::min<std::int64_t>(12, std::distance(row, table.end()));
      const kl::Array which = kl::load(kl::HostView(selectors.data(), kl::int8, {count, 1}));
      kl::Array all = operands[0];
      for (std::int64_t index = 0; index < count; ++index, ++row) {
        const auto function =
            std::ranges::find(kl::detail::functions(), row->first, &kl::detail::Function::name);
        std::vector<kl::Operand> given(operands.begin(), operands.begin() + function->arity);
        // An integer to a negative power is an error.
        if (row->first == "pow" && operands[1].dtype().is_integer()) given[1] = kl::maximum(operands[1], 0);
        const kl::Array result = kl::detail::call(row->first, given);
        // Its uint8 would widen a row of int8.
        all = kl::where(which == index, row->first == "bitwise_count" ? result.astype(all.dtype()) : result,
                        all);
      }
      all.copy_to_host();
      for (std::int64_t index = 0; index < count; ++index) results.push_back(all.slice(index));
    }
    return results;
  }

  /// Every pair of `values` as `a` and `b`, with some third as `c`.
  template <class T>
  static std::vector<kl::Array> pairs(const std::vector<T>& values, kl::DType type) {
    std::vector<T> a, b, c;
    for (std::size_t index = 0; index < values.size() * values.size(); ++index) {
      a.push_back(values[index / values.size()]);
      b.push_back(values[index % values.size()]);
      c.push_back(values[index * 7 / 3 % values.size()]);
    }
    return {kl::load(a, {.dtype = type}), kl::load(b, {.dtype = type}), kl::load(c, {.dtype = type})};
  }

  bool lacks(kl::DType type) const {
    return !device().info().float64 && (type == kl::float64 || type == kl::complex128);
  }

  static constexpr std::array<std::int8_t, 12> selectors{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
};
ON_EACH_DEVICE(Functions);

#define ROW(name, value)                                                                                 \
  {#name, []([[maybe_unused]] auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) -> decltype(a) { \
     return value;                                                                                       \
   }}

double python_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(0, b) : (rest < 0) == (b < 0) ? rest : rest + b;
}

const std::map<std::string, std::function<double(double, double, double)>> reals{
    ROW(abs, std::abs(a)),
    ROW(acos, std::acos(a)),
    ROW(acosh, std::acosh(a)),
    ROW(asin, std::asin(a)),
    ROW(asinh, std::asinh(a)),
    ROW(atan, std::atan(a)),
    ROW(atanh, std::atanh(a)),
    ROW(cbrt, std::cbrt(a)),
    ROW(ceil, std::ceil(a)),
    ROW(conj, a),
    ROW(cos, std::cos(a)),
    ROW(cosh, std::cosh(a)),
    ROW(deg2rad, a / 180 * std::numbers::pi),
    ROW(rad2deg, a / std::numbers::pi * 180),
    ROW(fabs, std::abs(a)),
    ROW(i0, std::isfinite(a) ? std::cyl_bessel_i(0.0, std::abs(a)) : std::abs(a)),
    ROW(isneginf, std::isinf(a) && a < 0),
    ROW(isposinf, std::isinf(a) && a > 0),
    ROW(rint, std::nearbyint(a)),
    ROW(erf, std::erf(a)),
    ROW(erfc, std::erfc(a)),
    ROW(exp, std::exp(a)),
    ROW(exp2, std::exp2(a)),
    ROW(expm1, std::expm1(a)),
    ROW(floor, std::floor(a)),
    ROW(imag, 0),
    ROW(isfinite, std::isfinite(a)),
    ROW(isinf, std::isinf(a)),
    ROW(isnan, std::isnan(a)),
    ROW(log, std::log(a)),
    ROW(log10, std::log10(a)),
    ROW(log1p, std::log1p(a)),
    ROW(log2, std::log2(a)),
    ROW(logical_not, a == 0),
    ROW(negative, -a),
    ROW(positive, a),
    ROW(real, a),
    ROW(reciprocal, 1 / a),
    ROW(round, std::nearbyint(a)),
    ROW(sign, std::isnan(a) ? a : (a > 0) - (a < 0)),
    ROW(signbit, std::signbit(a)),
    ROW(sin, std::sin(a)),
    ROW(sinh, std::sinh(a)),
    ROW(sqrt, std::sqrt(a)),
    ROW(square, std::pow(a, 2)),
    ROW(tan, std::tan(a)),
    ROW(tanh, std::tanh(a)),
    ROW(trunc, std::trunc(a)),
    ROW(add, a + b),
    ROW(atan2, std::atan2(a, b)),
    ROW(copysign, std::copysign(a, b)),
    ROW(divide, a / b),
    ROW(equal, a == b),
    ROW(floor_divide, b == 0 ? a / b : std::round((a - std::fmod(a, b)) / b) - (std::fmod(a, b) * b < 0)),
    ROW(fmod, std::fmod(a, b)),
    ROW(fmax, std::isnan(b) || a > b ? a : b),
    ROW(fmin, std::isnan(b) || a < b ? a : b),
    ROW(heaviside, std::isnan(a) ? a
                   : a == 0      ? b
                                 : a > 0),
    ROW(logaddexp2, std::log2(std::exp2(1.0L * a) + std::exp2(1.0L * b))),
    ROW(greater, a > b),
    ROW(greater_equal, a >= b),
    ROW(hypot, std::hypot(a, b)),
    ROW(less, a < b),
    ROW(less_equal, a <= b),
    ROW(logaddexp, std::log(std::exp(1.0L * a) + std::exp(1.0L * b))),
    ROW(logical_and, a != 0 && b != 0),
    ROW(logical_or, a != 0 || b != 0),
    ROW(logical_xor, (a != 0) != (b != 0)),
    ROW(maximum, std::isunordered(a, b) ? NAN : std::max(a, b)),
    ROW(minimum, std::isunordered(a, b) ? NAN : std::min(a, b)),
    ROW(multiply, b* a),
    ROW(not_equal, a != b),
    ROW(pow, std::pow(a, b)),
    ROW(remainder, python_remainder(a, b)),
    ROW(subtract, a - b),
    ROW(clip, std::isunordered(a, b) || std::isnan(c) ? NAN : std::min(std::max(a, b), c)),
    ROW(where, a != 0 ? b : c)};

Wide floor_quotient(Wide a, Wide b) { return b == 0 ? 0 : (a - ((a % b + b) % b)) / b; }

Wide common_divisor(Wide a, Wide b) { return b != 0 ? common_divisor(b, a % b) : std::max(a, -a); }

Wide power(Wide base, Wide exponent) {
  if (exponent <= 0) return 1;
  const auto root = static_cast<std::uint64_t>(power(base, exponent / 2));
  return root * root * (exponent % 2 == 0 ? 1 : static_cast<std::uint64_t>(base));
}

const std::map<std::string, std::function<Wide(Wide, Wide, Wide)>> integers{
    ROW(abs, a < 0 ? -a : a),
    ROW(bitwise_count, std::popcount(static_cast<std::uint64_t>(a < 0 ? -a : a))),
    ROW(gcd, common_divisor(a, b)),
    ROW(lcm, a == 0 ? 0
                    : static_cast<std::uint64_t>((a < 0 ? -a : a) / common_divisor(a, b)) *
                          static_cast<std::uint64_t>(b < 0 ? -b : b)),
    ROW(bitwise_invert, ~a),
    ROW(ceil, a),
    ROW(negative, -a),
    ROW(sign, (a > 0) - (a < 0)),
    ROW(signbit, a < 0),
    ROW(square, power(a, 2)),
    ROW(add, a + b),
    ROW(bitwise_and, b& a),
    ROW(bitwise_or, a | b),
    ROW(bitwise_xor, a ^ b),
    ROW(bitwise_left_shift, b < 0 || b > 63 ? 0 : static_cast<std::uint64_t>(a) << b),
    ROW(bitwise_right_shift, a >> (b < 0 || b > 64 ? 64 : b)),
    ROW(floor_divide, floor_quotient(a, b)),
    ROW(fmod, b == 0 ? 0 : a % b),
    ROW(greater, a > b),
    ROW(less_equal, a <= b),
    ROW(maximum, std::max(a, b)),
    ROW(minimum, std::min(a, b)),
    ROW(multiply, static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b)),
    ROW(pow, power(a, b)),
    ROW(remainder, b == 0 ? 0 : a - floor_quotient(a, b) * b),
    ROW(subtract, a - b),
    ROW(clip, std::min(std::max(a, b), c))};

const std::map<std::string, std::function<Complex(Complex, Complex, Complex)>> complexes{
    ROW(abs, std::abs(a)),
    ROW(acos, std::acos(a)),
    ROW(acosh, std::acosh(a)),
    ROW(asin, std::asin(a)),
    ROW(asinh, std::asinh(a)),
    ROW(atan, std::atan(a)),
    ROW(atanh, std::atanh(a)),
    ROW(conj, std::conj(a)),
    ROW(cos, std::cos(a)),
    ROW(cosh, std::cosh(a)),
    ROW(exp, std::exp(a)),
    ROW(exp2, std::pow(2.0, a)),
    ROW(expm1, std::exp(a) - 1.0),
    ROW(imag, a.imag()),
    ROW(log, std::log(a)),
    ROW(log10, std::log10(a)),
    ROW(log1p, std::log(1.0 + a)),
    ROW(log2, std::log(a) / std::log(2)),
    ROW(negative, -a),
    ROW(real, a.real()),
    ROW(reciprocal, 1.0 / a),
    ROW(sign, a / std::abs(a)),
    ROW(sin, std::sin(a)),
    ROW(sinh, std::sinh(a)),
    ROW(sqrt, std::sqrt(a)),
    ROW(square, a* a),
    ROW(tan, std::tan(a)),
    ROW(tanh, std::tanh(a)),
    ROW(add, a + b),
    ROW(divide, a / b),
    ROW(equal, a == b),
    ROW(multiply, b* a),
    ROW(pow, std::pow(a, b)),
    ROW(subtract, a - b)};

TEST(FunctionTable, HasAReferenceForEveryRow) {
  for (const kl::detail::Function& function : kl::detail::functions()) {
    const std::string name(function.name);
    // These depend on the type, and test_against_numpy.py compares them in each.
    const bool is_by_type = name == "nextafter" || name == "spacing" || name == "float_power";
    EXPECT_TRUE(reals.contains(name) || integers.contains(name) || is_by_type) << name;
  }
}

TEST_P(Functions, OfFloats) {
  const std::vector<double> values{0,  -0.0,      0.5,  -0.5,  1,  -1,       1.5,       2.5,
                                   -3, 0.0078125, 7.25, -9.75, 40, INFINITY, -INFINITY, NAN};
  for (const auto& [type, epsilon, largest, least] : {std::tuple(kl::float16, 0x1p-10, 65520.0, 0x1p-24),
                                                      {kl::float32, 0x1p-23 * 16, 0x1p128, 0x1p-126},
                                                      {kl::float64, 0x1p-52 * 16, INFINITY, 0x1p-1022}}) {
    if (lacks(type)) continue;
    const std::vector<kl::Array> operands = pairs(values, type), results = rows(reals, operands);
    const auto a = operands[0].get<double>(), b = operands[1].get<double>(), c = operands[2].get<double>();
    auto result = results.begin();
    for (const auto& [name, reference] : reals) {
      ASSERT_EQ(result->dtype(), type);
      const std::vector<double> got = result++->get<double>();
      for (std::size_t at = 0; at < a.size(); ++at) {
        double expected = reference(a[at], b[at], c[at]);
        if (std::abs(expected) >= largest) expected = std::copysign(INFINITY, expected);
        // The two terms of logaddexp can cancel.
        const double scale = name == "logaddexp" ? std::max(std::abs(expected), 1.0) : std::abs(expected);
        const bool right = std::isfinite(expected)
                               ? std::abs(got[at] - expected) <= epsilon * scale + least
                               : got[at] == expected || (std::isnan(expected) && std::isnan(got[at]));
        ASSERT_TRUE(right) << name << " of " << type << " " << a[at] << ", " << b[at] << ", " << c[at]
                           << " is " << got[at] << ", not " << expected;
      }
    }
  }
}

TEST_P(Functions, OfIntegers) {
  const auto check = [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{Limits::min(), Limits::max(), Limits::max() - 1};
    for (const int small : {0, 1, -1, 2, -2, 3, 7, -7, 8, 15, 16, 31, 32, 63, 64, 100})
      values.push_back(static_cast<T>(small));
    const std::vector<kl::Array> operands = pairs(values, kl::dtype_of<T>),
                                 results = rows(integers, operands);
    const auto a = operands[0].get<T>(), b = operands[1].get<T>(), c = operands[2].get<T>();
    auto result = results.begin();
    for (const auto& [name, reference] : integers) {
      ASSERT_EQ(result->dtype(), kl::dtype_of<T>);
      const std::vector<T> got = result++->get<T>();
      for (std::size_t at = 0; at < a.size(); ++at) {
        ASSERT_EQ(+got[at], +static_cast<T>(reference(a[at], b[at], c[at])))
            << name << " of " << kl::dtype_of<T> << " " << +a[at] << ", " << +b[at];
      }
    }
  };
  check(std::int8_t{});
  check(std::uint16_t{});
  check(std::int32_t{});
  check(std::uint32_t{});
  check(std::int64_t{});
  check(std::uint64_t{});
}

TEST_P(Functions, OfComplexNumbers) {
  const std::vector<Complex> values{{0.5, 0.25}, {-1.5, 2},  {3, -0.125}, {-0.25, -0.75}, {2, 0},
                                    {-3, 0},     {-3, -0.0}, {0, 2},      {-0.0, -2},     {0.125, 0.0625}};
  for (const auto& [type, epsilon] :
       {std::pair(kl::complex64, 0x1p-23 * 32), {kl::complex128, 0x1p-52 * 32}}) {
    if (lacks(type)) continue;
    const std::vector<kl::Array> operands = pairs(values, type), results = rows(complexes, operands);
    const auto a = operands[0].get<Complex>(), b = operands[1].get<Complex>();
    auto result = results.begin();
    for (const auto& [name, reference] : complexes) {
      const std::vector<Complex> got = result++->get<Complex>();
      for (std::size_t at = 0; at < a.size(); ++at) {
        const Complex expected = reference(a[at], b[at], 0);
        ASSERT_LE(std::abs(got[at] - expected), epsilon * std::abs(expected))
            << name << " of " << type << " " << a[at] << ", " << b[at] << " is " << got[at] << ", not "
            << expected;
      }
    }
  }
}

TEST_P(Functions, NextafterStepsInItsOwnType) {
  const std::vector<float> from{1, 1, 0, -2, 3}, toward{2, 0, -1, 0, 3};
  const auto next = [&](kl::DType type) {
    return kl::nextafter(kl::load(from, {.dtype = type}), kl::load(toward, {.dtype = type})).get<float>();
  };
  EXPECT_THAT(next(kl::float16), testing::ElementsAre(1 + 0x1p-10, 1 - 0x1p-11, -0x1p-24, -2 + 0x1p-10, 3));
  EXPECT_THAT(next(kl::float32), testing::ElementsAre(1 + 0x1p-23, 1 - 0x1p-24, -0x1p-149, -2 + 0x1p-23, 3));
}

}  // namespace
