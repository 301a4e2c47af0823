#include <csignal>
#include <cstring>
#include <filesystem>

#include "cpu/seam.hpp"

namespace {

using seam::launch;
using seam::line;
using seam::Subject;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using CpuCompile = seam::CompilerTest;
FOR_EACH_COMPILER(CpuCompile);

TEST(CpuDiscovery, SaysWhatToInstall) {
  EXPECT_ERROR(kl::DeviceError, seam::discover_with("no-such-compiler")->compiler_identity(),
               "`no-such-compiler`", "install g++", "KERNLINK_CXX");
  EXPECT_ERROR(kl::DeviceError, seam::discover_with("false")->compile({}), "`false --version` failed");
}

TEST(CpuDiscovery, GivesAlignedMemoryOrNone) {
  const auto backend = std::move(kl::discover_cpu().backends.front());
  EXPECT_EQ(backend->info().name, "cpu");
  EXPECT_THAT(backend->compiler_identity(),
              AllOf(HasSubstr(backend->info().compiler), HasSubstr(backend->info().model)));
  EXPECT_EQ(backend->allocate(std::int64_t{1} << 55), 0U);

  const kl::Address block = backend->allocate(16);
  EXPECT_EQ(block % 256, 0U);
  std::string back(3, ' ');
  backend->upload(block, 2, "abcdef", 6);
  backend->download(back.data(), block, 4, 3);
  EXPECT_EQ(back, "cde");
  backend->release(block, 16);
}

TEST_P(CpuCompile, RefusesAFunctionThatMayReturnNothing) {
  const std::string source =
      "__device__ int f(int x) { if (x) return 1; }\n__global__ void k(int* a) { *a = f(*a); }";
  EXPECT_ERROR(kl::CompileError, backend->compile(request(source)), "user.cu:1", "return-type");
}

TEST_P(CpuCompile, ReadsASignatureThroughTemplatesAndTypedefs) {
  const kl::Binary binary = backend->compile(request(R"(
    #include <cuda_fp16.h>
    typedef unsigned char byte;
    enum class Mode : short { fast };
    namespace { struct __align__(32) Box { float side[3]; }; }
    namespace outer { template <class T, int n>
    static __global__ void __launch_bounds__(256, 2) k(const T* __restrict__ a, byte* b, float3 c, Mode d, Box e,
                                                       __half* f, void* g, int** h) {} })",
                                                     "outer::k<double2, 3>"));
  std::vector<std::string> found;
  found.reserve(binary.parameters.size());
  for (const kl::Parameter& parameter : binary.parameters) {
    found.push_back(parameter.type + " " + (parameter.dtype ? parameter.dtype->name() : "-") + " " +
                    std::to_string(parameter.size) + "/" + std::to_string(parameter.alignment) +
                    (parameter.writable ? " written" : ""));
  }
  EXPECT_THAT(found,
              ElementsAre("const double2* float64x2 16/16", "unsigned char* uint8 1/1 written",
                          "float3 float32x3 12/4", "short int16 2/2", "(anonymous namespace)::Box - 32/32",
                          "__half* float16 2/2 written", "void* - 1/1 written", "int** int32 4/4"));
}

TEST_P(CpuCompile, LetsTheHostReachEachModulesOwnVariables) {
  const std::string source = R"(
    __constant__ float weights[2][2];
    static __device__ int bias = 1;
    namespace tally { namespace { __device__ long last; } }
    __device__ int unused = 5;
    __global__ void k(float* out) { out[0] = weights[1][0] + bias; tally::last = 42; })";
  const auto describe = [&](const std::string& name) {
    return backend->compile(request(source, name, Subject::variable));
  };
  const kl::Binary binary = backend->compile(request(source));
  const auto first = backend->load(request(source), binary, "k");
  const auto second = backend->load(request(source), binary, "k");

  const kl::Binary weights = describe("weights");
  EXPECT_EQ(weights.parameters.at(0).dtype, kl::float32);
  EXPECT_EQ(weights.parameters.at(1).size, 16);
  const float weight = 0.5;
  const int bias = 20;
  backend->upload(first->variable(weights.symbol).value_or(0), 8, &weight, sizeof weight);
  backend->upload(first->variable(describe("bias").symbol).value_or(0), 0, &bias, sizeof bias);

  std::vector<float> out(1);
  launch(*first, line(1, 1), out);
  EXPECT_EQ(out[0], 20.5F);
  launch(*second, line(1, 1), out);
  EXPECT_EQ(out[0], 1.0F);
  long last = 0;
  backend->download(&last, first->variable(describe("tally::last").symbol).value_or(0), 0, sizeof last);
  EXPECT_EQ(last, 42);

  const kl::Binary unused = describe("unused");
  const auto own = backend->load(request(source, "unused", Subject::variable), unused, "unused");
  int value = 0;
  backend->download(&value, own->variable(unused.symbol).value_or(0), 0, sizeof value);
  EXPECT_EQ(value, 5);
  EXPECT_EQ(first->variable("absent"), std::nullopt);
  EXPECT_ERROR(kl::CompileError, describe("k"), "`k`", "variable");
  EXPECT_ERROR(kl::CompileError, describe("absent"), "no global variable `absent`");
}

TEST_P(CpuCompile, HoldsNoDescriptorForAModule) {
  const auto open_descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto counter = request("__device__ int calls; __global__ void k(int* out) { *out = ++calls; }");
  const kl::Binary binary = backend->compile(counter);
  const auto before = open_descriptors();
  std::vector<std::unique_ptr<kl::Module>> modules;
  std::vector<int> out(1);
  for (int copy = 0; copy < 200; ++copy) {
    launch(*modules.emplace_back(backend->load(counter, binary, "k")), line(1, 1), out);
    ASSERT_EQ(out[0], 1);
  }
  EXPECT_EQ(open_descriptors(), before);
  EXPECT_ERROR(kl::DeviceError, backend->load(counter, {.image = "damaged"}, "k"), "not a valid 64-bit ELF");
}

TEST_P(CpuCompile, ReportsErrorsInTheSourcesOwnTerms) {
  const auto message = [&](const std::string& source, const std::string& entry = "k") -> std::string {
    try {
      backend->compile(request(source, entry));
    } catch (const kl::CompileError& error) {
      return error.what();
    }
    return "it compiles";
  };
  const auto quiet = AllOf(Not(HasSubstr("kernlink-")), Not(HasSubstr(".cuh")), Not(HasSubstr("__kl")),
                           Not(HasSubstr("__KL")), Not(HasSubstr("<entry>")));
  EXPECT_THAT(message("__global__ void k(float* a) {\n  a[0] = missing;\n  a[1] = min(a);\n}"),
              AllOf(HasSubstr("user.cu:2:"), HasSubstr("missing"), HasSubstr("user.cu:3:"), quiet));
  EXPECT_THAT(message("template <class T> __global__ void k(T a) {\n  a.size();\n}", "k<int>"),
              AllOf(HasSubstr("user.cu:2:"), quiet));
  EXPECT_THAT(message("__global__ void k(int* a) {\n  a[0] = 1;"), AllOf(HasSubstr("user.cu:"), quiet));
  EXPECT_THAT(message("__global__ void k() {}", "other"), AllOf(HasSubstr("no kernel `other`"), quiet));
  EXPECT_THAT(message("template <class T> __global__ void k(T) {}"),
              AllOf(HasSubstr("template arguments"), quiet));
  EXPECT_THAT(message("__device__ int k() { return 1; }"), AllOf(HasSubstr("__global__ function"), quiet));
  EXPECT_THAT(message("__device__ int helper(int); __global__ void k(int* a) { *a = helper(*a); }"),
              AllOf(HasSubstr("`helper(int)` is used"), quiet));
  EXPECT_THAT(message(R"(__global__ void k(int* a) { asm("mov.u32 %0, %%smid;" : "=r"(*a)); })"),
              AllOf(HasSubstr("mov.u32"), quiet));
}

TEST_P(CpuCompile, TakesTheOptionsOfNvcc) {
  const support::TemporaryFolder folder;
  folder.write("with space/math.cuh", "#define FROM_HEADER 30");
  folder.write("more/extra.h", "#define FROM_OPTION 400");
  auto options = request(R"(
    #include "math.cuh"
    #include <extra.h>
    #ifdef GONE
    #error
    #endif
    template <class U> requires (sizeof(U) == 4) __device__ U same(U u) { return u; }
    __global__ void k(T* out, float a) {
      assert(false);
      out[0] = same(x + value + FROM_HEADER + FROM_OPTION);
      out[1] = a * a - (1 + 0x1p-11f) != 0;
    })");
  options.include_dirs = {folder / "with space"};
  options.options = {"-DT=int",
                     "-D",
                     "x=2",
                     "--define-macro=value",
                     "-DGONE",
                     "-UGONE",
                     "-DNDEBUG",
                     "-I" + (folder / "more").string(),
                     "--std=c++20",
                     "--use_fast_math",
                     "--fmad=false",
                     "-lineinfo",
                     "-arch=sm_90",
                     "--maxrregcount",
                     "32",
                     "-Xptxas",
                     "-v"};
  std::vector<int> out(2);
  launch(*load(options), line(1, 1), out, 1 + 0x1p-12F);
  EXPECT_THAT(out, ElementsAre(433, 0));

  options.options = {"--no-such-option"};
  EXPECT_ERROR(kl::CompileError, backend->compile(options), "`--no-such-option`");
  options.options = {"-I"};
  EXPECT_ERROR(kl::CompileError, backend->compile(options), "`-I` needs a value");
}

TEST_P(CpuCompile, HasHarmlessHeadersAndLeavesOrdinaryNamesFree) {
  const auto names = request(R"(
    #include <assert.h>
    #include <cmath>
    #include <cstdint>
    #include <cuda_fp16.h>
    #include <cuda_runtime.h>
    #include <float.h>
    #include <limits.h>
    #include <limits>
    #include <math.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <type_traits>
    #if !defined(__CUDACC__) || !defined(__CUDA_ARCH__) || defined(__CUDACC_RTC__)
    #error
    #endif
    typedef float Real_t;
    typedef int mint;
    typedef unsigned int uint;
    typedef unsigned long long ulong;
    __device__ mint index = 1, y1 = 2, j0 = 3, gamma = 4, time = 5, linux = 6, norm = 7, lane = 8, select = 9;
    template <class T> __device__ T max(T a, T b, T c) { return max(a, max(b, c)); }
    struct Shape { __device__ virtual int sides() const = 0; __device__ virtual ~Shape() {} };
    struct Square : Shape { __device__ int sides() const override { return 4; } };
    static_assert(std::is_same<std::int64_t, long>::value && UINT32_MAX == UINT_MAX && INT8_MIN == -128);
    static_assert(FLT_MAX == std::numeric_limits<float>::max());
    __global__ void k(Real_t* out) {
      out[0] = index + y1 + j0 + gamma + time + linux + norm + lane + select;
      out[1] = std::floor(M_PI) + max(1, 5, 2) + std::isinf(INFINITY) + sqrt(49) - pow(7.0, 1.0f);
      Shape* volatile shape = new Square;
      out[2] = shape->sides() + [] __device__(int a) { return a; }(1);
      delete shape;
    })");
  const kl::Binary binary = backend->compile(names);
  EXPECT_EQ(binary.log, "");
  std::vector<float> out(3);
  launch(*backend->load(names, binary, "k"), line(1, 1), out);
  EXPECT_THAT(out, ElementsAre(45, 9, 5));
}

TEST_P(CpuCompile, WorksWhereTheProgramIgnoresItsChildren) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_NO_THROW(backend->compile(request("__global__ void k() {}")));
  EXPECT_ERROR(kl::CompileError, backend->compile(request("nonsense")), "user.cu:1:");
  std::signal(SIGCHLD, before);
}

}  // namespace
