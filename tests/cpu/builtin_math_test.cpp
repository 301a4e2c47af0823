#include <bit>
#include <cmath>
#include <random>

#include "backends/cpu/processor.hpp"
#include "cpu/seam.hpp"

namespace {

using CpuBuiltinMath = seam::CompilerTest;
FOR_EACH_COMPILER(CpuBuiltinMath);

constexpr long results = 7;
constexpr const char* source = R"(
  #define EACH(row, value) \
    _Pragma("GCC ivdep") for (long i = begin; i < end; ++i) { const T x = in[i]; out[row * n + i] = value; }
  extern "C" __global__ void k(const T* in, T* out, long n, long span) {
    const long begin = blockIdx.x * span, end = min(n, begin + span);
    EACH(0, sin(x) + 2 * cos(x))
    EACH(1, x > 0 ? log(x) : exp(x))
    EACH(2, pow(fabs(x), T(0.3)) * sqrt(fabs(x)) + x)
    EACH(3, tan(x))
    EACH(4, erf(x))
    EACH(5, atan2(x, T(2)))
    EACH(6, fmax(round(x), T(-3)))
  })";

template <class T>
void check(kl::Module& module) {
  constexpr long n = 4099;
  std::mt19937 random(1);
  std::vector<T> in(n);
  for (T& x : in) x = std::uniform_real_distribution<T>(-9, 9)(random);
  // These send their whole vector down a routine's slow path.
  for (long i = 0; i < n; i += 101) in[i] = i % 2 == 0 ? T(1e30) : std::numeric_limits<T>::quiet_NaN();

  const auto run = [&](long span) {
    std::vector<T> out(results * n);
    seam::launch(module, seam::line((n + span - 1) / span, 1), in, out, n, span);
    return out;
  };
  const std::vector<T> whole = run(n);
  for (const long span : {1, 7, 29}) {
    const std::vector<T> split = run(span);
    for (long at = 0; at < results * n; ++at) {
      ASSERT_TRUE(split[at] == whole[at] || (std::isnan(split[at]) && std::isnan(whole[at])))
          << "row " << at / n << " of " << in[at % n] << " in spans of " << span;
    }
  }
  for (long i = 0; i < n; ++i) {
    if (i % 101 == 0) continue;
    const double x = in[i];
    const std::array<double, results> expected{
        std::sin(x) + 2 * std::cos(x),
        x > 0 ? std::log(x) : std::exp(x),
        std::pow(std::abs(x), double{T(0.3)}) * std::sqrt(std::abs(x)) + x,
        std::tan(x),
        std::erf(x),
        std::atan2(x, 2),
        std::fmax(std::round(x), -3)};
    for (long row = 0; row < results; ++row) {
      const double tolerance =
          32 * std::numeric_limits<T>::epsilon() * std::max(1.0, std::abs(expected[row]));
      ASSERT_NEAR(whole[row * n + i], expected[row], tolerance) << "row " << row << " of " << x;
    }
  }
}

TEST_P(CpuBuiltinMath, GivesTheSameBitsInALoopsBodyAndItsRemainder) {
  check<float>(*load(request(std::string("typedef float T;") + source, "k", seam::Subject::builtin)));
  check<double>(*load(request(std::string("typedef double T;") + source, "k", seam::Subject::builtin)));
}

TEST_P(CpuBuiltinMath, UsersKernelsCallTheVectorRoutines) {
  if (kl::cpu::vector_math_level() == 0 || kl::cpu::vector_math_bytes() < 32)
    GTEST_SKIP() << "it needs AVX2 and glibc";
  const kl::Binary binary = backend->compile(request(R"(
    __global__ void k(const float* x, float* y, long n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = sinf(x[i]) * cosf(x[i]);
    })"));
  EXPECT_NE(binary.image.find("v_sinf"), std::string::npos);
  EXPECT_NE(binary.image.find("v_cosf"), std::string::npos);
}

}  // namespace
