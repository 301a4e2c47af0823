#include <climits>
#include <cmath>
#include <numbers>

#include "base/half.hpp"
#include "support/devices.hpp"

namespace {

struct Case {
  std::string expression;
  double expected;
  /// Relative.
  double tolerance = 0;
};

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

class CudaNumbers : public support::CudaLanguageTest {
 protected:
  /// Evaluates every expression in one kernel. `F`, `D`, `I` and `U` hide a constant from the compiler.
  static void check(const std::vector<Case>& cases, const std::string& header = "") {
    std::string source = header + R"(
      template <class T> __device__ T hidden(T value) { volatile T copy = value; return copy; }
      #define F(x) hidden<float>(x)
      #define D(x) hidden<double>(x)
      #define I(x) hidden<int>(x)
      #define U(x) hidden<unsigned>(x)
      #define NOT_A_NUMBER __int_as_float(I(0x7fc00000))
      __global__ void evaluate(double* out) {)";
    for (const Case& each : cases) source += "\n*out++ = " + each.expression + ";";
    std::vector<double> out(cases.size());
    kl::Kernel(source + "}").with({.grid = 1, .block = 1})(out);
    for (std::size_t at = 0; at < cases.size(); ++at) {
      const Case& each = cases[at];
      if (each.tolerance == 0) {
        EXPECT_TRUE(out[at] == each.expected || (std::isnan(out[at]) && std::isnan(each.expected)))
            << each.expression << " is " << testing::PrintToString(out[at]) << ", not " << each.expected;
      } else {
        EXPECT_NEAR(out[at], each.expected, each.tolerance * std::abs(each.expected)) << each.expression;
      }
    }
  }
};
ON_EACH_DEVICE(CudaNumbers);

TEST_P(CudaNumbers, VectorsHaveTheirSizesAndAlignments) {
  std::vector<Case> cases{{"make_float3(1, 2, 3).z + make_uchar4(1, 2, 3, 4).w + make_double2(1, 2).y", 9},
                          {"dim3(5).x + dim3(5).z + uint3(dim3(1, 7)).y", 13}};
  for (const auto& [name, size] : {std::pair{"char", 1},
                                   {"uchar", 1},
                                   {"short", 2},
                                   {"ushort", 2},
                                   {"int", 4},
                                   {"uint", 4},
                                   {"long", 8},
                                   {"ulonglong", 8},
                                   {"float", 4},
                                   {"double", 8}}) {
    for (int width = 1; width <= 4; ++width) {
      const std::string type = name + std::to_string(width);
      cases.push_back({"sizeof(" + type + ")", 1.0 * size * width});
      cases.push_back({"alignof(" + type + ")", 1.0 * std::min(16, width == 3 ? size : size * width)});
    }
  }
  check(cases);
}

TEST_P(CudaNumbers, FunctionsAgreeWithTheHost) {
  using std::numbers::pi;
  constexpr double x = 0.625;
  const auto normal = [](double z) { return std::erfc(-z / std::sqrt(2)) / 2; };
  std::vector<Case> cases;
  for (const auto& [name, expected] :
       std::initializer_list<std::pair<std::string, double>>{{"sin", std::sin(x)},
                                                             {"cos", std::cos(x)},
                                                             {"tan", std::tan(x)},
                                                             {"asin", std::asin(x)},
                                                             {"acos", std::acos(x)},
                                                             {"atan", std::atan(x)},
                                                             {"sinh", std::sinh(x)},
                                                             {"cosh", std::cosh(x)},
                                                             {"tanh", std::tanh(x)},
                                                             {"asinh", std::asinh(x)},
                                                             {"atanh", std::atanh(x)},
                                                             {"exp", std::exp(x)},
                                                             {"exp2", std::exp2(x)},
                                                             {"exp10", std::pow(10, x)},
                                                             {"expm1", std::expm1(x)},
                                                             {"log", std::log(x)},
                                                             {"log2", std::log2(x)},
                                                             {"log10", std::log10(x)},
                                                             {"log1p", std::log1p(x)},
                                                             {"sqrt", std::sqrt(x)},
                                                             {"rsqrt", 1 / std::sqrt(x)},
                                                             {"cbrt", std::cbrt(x)},
                                                             {"rcbrt", 1 / std::cbrt(x)},
                                                             {"erf", std::erf(x)},
                                                             {"erfc", std::erfc(x)},
                                                             {"erfcx", std::exp(x * x) * std::erfc(x)},
                                                             {"tgamma", std::tgamma(x)},
                                                             {"lgamma", std::lgamma(x)},
                                                             {"sinpi", std::sin(pi * x)},
                                                             {"cospi", std::cos(pi * x)},
                                                             {"normcdf", normal(x)},
                                                             {"cyl_bessel_i0", std::cyl_bessel_i(0, x)},
                                                             {"cyl_bessel_i1", std::cyl_bessel_i(1, x)}}) {
    cases.push_back({name + "(D(0.625))", expected, 1e-14});
    cases.push_back({name + "f(F(0.625))", expected, 2e-6});
    cases.push_back({"sizeof(" + name + "(F(0.625)))", 4});
  }
  for (const std::string y : {"1e-200", "0.001", "0.3", "0.5", "0.51", "0.9", "0.999999"}) {
    cases.push_back({"erf(erfinv(D(-" + y + ")))", -std::stod(y), 1e-14});
    cases.push_back({"erfc(erfcinv(D(" + y + ")))", std::stod(y), 2e-12});
    cases.push_back({"normcdf(normcdfinv(D(" + y + ")))", std::stod(y), 2e-12});
  }
  cases.insert(cases.end(),
               {{"erfinv(D(1))", infinity},
                {"erfinv(D(1.5))", not_a_number},
                {"erfcinv(D(2))", -infinity},
                {"normcdfinvf(F(0))", -infinity},
                {"erfcx(D(26))", std::exp(676.0) * std::erfc(26.0), 1e-14},
                {"sinpi(D(1e15 + 1))", 0},
                {"cospif(F(2.5))", 0},
                {"cospi(D(-3))", -1},
                {"pow(F(1.5), I(3))", 3.375, 1e-6},
                {"pow(D(2), D(0.5))", std::sqrt(2), 1e-15},
                {"atan2f(F(1), F(-1))", 0.75 * pi, 1e-6},
                {"norm3df(F(2), F(3), F(6))", 7, 1e-6},
                {"rhypot(D(3), D(4))", 0.2, 1e-15},
                {"__expf(F(1))", std::exp(1), 1e-5},
                {"__sinf(F(1))", std::sin(1), 1e-5},
                {"__powf(F(2), F(3))", 8, 1e-5},
                {"__fdividef(F(1), F(3))", 1.0 / 3, 1e-5},
                {"[] { float s, c; sincosf(F(1), &s, &c); return s / c; }()", std::tan(1), 1e-6}});
  check(cases);
}

TEST_P(CudaNumbers, ExactFunctionsAndRoundingsAreExact) {
  check({{"fminf(NOT_A_NUMBER, F(2)) + fmaxf(F(3), NOT_A_NUMBER) + min(F(4), NOT_A_NUMBER)", 9},
         {"min(I(-1), U(2))", 2},
         {"max(I(-1), I(-2))", -1},
         {"max(F(1), D(2.5))", 2.5},
         {"min(1LL << 40, hidden(1LL << 41))", 0x1p40},
         {"abs(I(-3)) + abs(F(-0.5)) + fabs(D(-0.25))", 3.75},
         {"roundf(F(2.5))", 3},
         {"round(D(-0.49999999999999994))", 0},
         {"roundf(F(8388609))", 8388609},
         {"rintf(F(2.5))", 2},
         {"floor(F(-1.5))", -2},
         {"ceil(D(-1.5))", -1},
         {"lround(D(-2.5))", -3},
         {"fmodf(F(-7), F(3))", -1},
         {"copysign(F(2), F(-0.0f))", -2},
         {"nextafter(F(1), F(2))", 1 + 0x1p-23},
         {"ldexp(F(3), I(4))", 48},
         {"isnan(NOT_A_NUMBER) && isinf(1 / F(0)) && !isfinite(1 / D(0)) && signbit(F(-0.0f)) && "
          "!signbit(D(0))",
          1},
         {"__saturatef(F(1.5)) + __saturatef(F(-1)) + __saturatef(NOT_A_NUMBER)", 1},
         {"F(1e-30) * F(1e-10) > 0", 1},
         {"__float_as_uint(F(-2))", 0xc0000000},
         {"__longlong_as_double(__double_as_longlong(D(1)) + 1)", 1 + 0x1p-52},
         {"__hiloint2double(__double2hiint(D(0.1)), __double2loint(D(0.1)))", 0.1},
         {"__float2int_rn(F(-2.5))", -2},
         {"__float2int_rd(F(-2.5))", -3},
         {"__float2int_ru(F(2.1))", 3},
         {"__double2ll_rz(D(-2.9))", -2},
         {"__float2int_rz(F(3e9))", INT_MAX},
         {"__float2uint_rn(F(-5))", 0},
         {"__float2int_rn(NOT_A_NUMBER)", 0},
         {"__int2float_rz(I(16777219))", 16777218},
         {"__int2float_rn(I(16777219))", 16777220},
         {"__double2float_ru(D(1 + 1e-12))", 1 + 0x1p-23},
         {"__fadd_rd(F(1), F(-1e-20))", 1 - 0x1p-24},
         {"__dadd_ru(D(1), D(1e-30))", 1 + 0x1p-52},
         {"__fdiv_ru(F(1), F(3)) - __fdiv_rz(F(1), F(3))", 0x1p-25},
         {"__fmul_rn(F(1 + 0x1p-12), F(1 + 0x1p-12)) - F(1 + 0x1p-11)", 0},
         {"fmaf(F(1 + 0x1p-12), F(1 + 0x1p-12), F(-1 - 0x1p-11))", 0x1p-24}});
}

TEST_P(CudaNumbers, IntegerIntrinsicsFollowTheirDefinitions) {
  check({{"__popc(U(0xf0f00001))", 9},
         {"__popcll(hidden(~0ULL))", 64},
         {"__clz(I(0))", 32},
         {"__clz(I(0x100))", 23},
         {"__clzll(hidden(1LL))", 63},
         {"__ffs(I(0))", 0},
         {"__ffs(I(0x30))", 5},
         {"__ffsll(hidden(1LL << 40))", 41},
         {"__brev(U(0x12345678))", 0x1e6a2c48},
         {"__brevll(hidden(3ULL << 60))", 12},
         {"__umulhi(U(0x80000001), U(6))", 3},
         {"__mulhi(I(-1), I(5))", -1},
         {"__umul64hi(hidden(1ULL << 63), 10)", 5},
         {"__mul64hi(hidden(-(1LL << 62)), 8)", -2},
         {"__mul24(I(0x1ffffff), I(3))", -3},
         {"__umul24(U(0x1000002), U(3))", 6},
         {"__byte_perm(U(0x33221100), U(0x77665544), U(0x0572))", 0x00557722},
         {"__funnelshift_l(U(0xf0000000), U(1), U(36))", 0x1f},
         {"__funnelshift_rc(U(1), U(2), U(40))", 2},
         {"__sad(I(-3), I(4), U(1))", 8},
         {"__rhadd(I(0x7fffffff), I(0x7ffffffe))", INT_MAX},
         {"__dp4a(I(0x01ff0203), I(0x04050607), I(1))", 33}});
}

TEST_P(CudaNumbers, HalvesHaveArithmetic) {
  check({{"sizeof(half) + 10 * sizeof(half2) + 100 * alignof(__half2)", 442},
         {"float(H(2048) + H(1))", 2048},
         {"float(__hmul(H(1.5), H(-3)))", -4.5},
         {"float(__hfma(H(3), H(683), H(2)))", 2052},
         {"float(H(1) / H(4))", 0.25},
         {"float(-H(2))", -2},
         {"float(hsqrt(H(9)))", 3, 1e-3},
         {"H(1) < H(2) && __hge(H(2), H(2))", 1},
         {"__hne(H(NOT_A_NUMBER), H(1)) + 2 * __hneu(H(NOT_A_NUMBER), H(1))", 2},
         {"float(__hmax(H(NOT_A_NUMBER), H(1)))", 1},
         {"__hisinf(H(-65520))", -1},
         {"float(__float2half_rz(F(1e9)))", 65504},
         {"float(__float2half_rd(F(-1e-20)))", -0x1p-24},
         {"float(__float2half_ru(F(1.0001)))", 1 + 0x1p-10},
         {"float(__double2half(D(1 + 0x1p-11 + 0x1p-40)))", 1 + 0x1p-10},
         {"__half2int_rn(H(2.5))", 2},
         {"float(__int2half_rn(I(2051)))", 2052},
         {"__half_as_ushort(H(1))", 0x3c00},
         {"__high2float(__hfma2(__floats2half2_rn(1, 2), __float2half2_rn(3), __floats2half2_rn(4, 5)))", 11},
         {"__half22float2(__floats2half2_rn(1, 2) - __floats2half2_rn(5, 7)).x", -4},
         {"float(__shfl_sync(1, H(6), 0))", 6},
         {"(atomicAdd((__half*)out, H(1)), atomicAdd((__half*)out, H(2)), float(*(__half*)out))", 3}},
        "#include <cuda_fp16.h>\n#define H(x) __float2half(F(x))\n");
}

TEST_P(CudaNumbers, EveryHalfAndEveryMidpointConverts) {
  const kl::Kernel convert(R"(
    #include <cuda_fp16.h>
    __global__ void convert(const float* in, unsigned short* bits, float* back, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      const __half narrow = __float2half(in[i]);
      bits[i] = __half_as_ushort(narrow), back[i] = __half2float(narrow);
    })");
  std::vector<float> in{1e30F, static_cast<float>(infinity), 65519.996F, 65520};
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const auto low = static_cast<float>(static_cast<double>(kl::Half{bits}));
    const float middle =
        (low + static_cast<float>(static_cast<double>(kl::Half{static_cast<std::uint16_t>(bits + 1)}))) / 2;
    in.insert(in.end(), {low, -middle, std::nextafter(middle, 0.0F), std::nextafter(middle, 1e9F)});
  }
  std::vector<std::uint16_t> bits(in.size());
  std::vector<float> back(in.size());
  convert(std::as_const(in), bits, back, in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    const kl::Half expected = kl::Half::from(in[i]);
    ASSERT_EQ(bits[i], expected.bits) << in[i];
    ASSERT_EQ(back[i], static_cast<double>(expected)) << in[i];
  }
}

}  // namespace
