#include "support/devices.hpp"

namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using Kind = kl::Parameter::Kind;

class Source : public support::DeviceTest {
 protected:
  static std::vector<int> run(const kl::Kernel& kernel, std::size_t count) {
    return kernel.with({.threads = 1, .block = 1})(std::vector<int>(count))[0].get<int>();
  }
};
ON_EACH_DEVICE(Source);

class CudaSource : public support::CudaLanguageTest {};
ON_EACH_DEVICE(CudaSource);

class OpenclSource : public support::OpenclLanguageTest {};
ON_EACH_DEVICE(OpenclSource);

TEST_P(Source, SignaturesSeeThroughMacrosAndTypedefs) {
  const kl::KernelInfo info = kernel(R"(
    #define SAMPLE unsigned short
    typedef float Weight;
    typedef int4 Box;
    typedef GLOBAL Weight* Weights;
    // KERNEL void in_a_comment(int a) {}
    KERNEL void mixed(GLOBAL const SAMPLE* in, Weights /* each */ weights, Box box, unsigned mint n,
                      CONSTANT Weight* table, GLOBAL void* anything) {})")
                                  .info();
  EXPECT_EQ(info.name, "mixed");
  EXPECT_EQ(info.device, device());
  EXPECT_GE(info.max_block_threads, 64);
  const auto any = testing::_;
  EXPECT_THAT(info.parameters,
              ElementsAre(FieldsAre("in", any, Kind::buffer, kl::uint16, 2, 2, false),
                          FieldsAre("weights", any, Kind::buffer, kl::float32, 4, 4, true),
                          FieldsAre("box", any, Kind::value, kl::DType("int32x4"), 16, 16, false),
                          FieldsAre("n", any, Kind::value, kl::uint64, 8, 8, false),
                          FieldsAre("table", any, Kind::buffer, kl::float32, 4, 4, false),
                          FieldsAre("anything", "void*", Kind::buffer, std::nullopt, 1, 1, true)));
}

TEST_P(Source, SeesTheMacros) {
  const std::string source = R"(KERNEL void facts(GLOBAL int* out) {
    out[0] = sizeof(Real_t); out[1] = sizeof(mint); out[2] = TWICE(OWN);
    #ifdef USING_DOUBLE_PRECISIONQ
    out[3] = 1;
    #endif
    #if USING_CUDA_FUNCTION
    out[4] += 1;
    #endif
    #ifdef USING_OPENCL_FUNCTION
    out[4] += 2;
    #endif
  })";
  kl::KernelOptions options{.defines = {{"OWN", "20 + 1"}, {"TWICE(x)", "2 * (x)"}}};
  const int language = runs_cuda() ? 1 : 2, is_double = device().info().float64 ? 1 : 0;
  EXPECT_THAT(run(kernel(source, options), 5), ElementsAre(4 + 4 * is_double, 8, 42, is_double, language));
  options.precision = kl::Precision::single;
  EXPECT_THAT(run(kernel(source, options), 5), ElementsAre(4, 8, 42, 0, language));
}

TEST_P(Source, ItsOwnNamesMeanWhatTheySay) {
  EXPECT_THAT(run(kernel(R"(typedef float Real_t; typedef int mint;
    KERNEL void own(GLOBAL mint* out) { out[0] = sizeof(Real_t); out[1] = sizeof(mint); })"),
                  2),
              ElementsAre(4, 4));
  EXPECT_THAT(
      run(kernel("KERNEL void own(GLOBAL int* out) { float mint = 0; Real_t x = 2; out[0] = mint + x; }"), 1),
      ElementsAre(2));
}

TEST_P(Source, AnErrorShowsTheUsersFileAndLine) {
  const support::TemporaryFolder folder;
  const std::string start = runs_cuda() ? "__global__ void broken(" : "__kernel void broken(__global ";
  const auto path = folder.write("my kernels/broken.txt", start + "mint* a) {\r\n\r\n  a[0] = missing;\r\n}");
  const std::string place = path.string() + (GetParam().starts_with("cuda") ? "(3)" : ":3:");
  EXPECT_ERROR(kl::CompileError, kl::Kernel::from_file(path).compile(), place, "missing", device().name());
  EXPECT_ERROR(kl::FileError, kl::Kernel::from_file(folder / "absent.cu"), "absent.cu", "No such file");
  EXPECT_ERROR(kl::CompileError,
               kernel("KERNEL void real_one(int n) {}", {.name = "other", .defines = {{"A", "1"}}}).compile(),
               "other");
}

TEST_P(Source, AChangeInANestedHeaderIsSeen) {
  const support::TemporaryFolder folder;
  folder.write("include dir/outer.h", "#include \"deeper/inner.h\"\n");
  const auto moment = std::filesystem::file_time_type::clock::now();
  const auto value_with = [&](std::string_view definition) {
    const auto inner = folder.write("include dir/deeper/inner.h", definition);
    std::filesystem::last_write_time(inner, moment);
    return run(kernel("#include <outer.h>\nKERNEL void get(GLOBAL int* out) { out[0] = VALUE; }",
                      {.include_dirs = {folder / "include dir"}}),
               1)[0];
  };
  EXPECT_EQ(value_with("#define VALUE 1\n"), 1);
  EXPECT_EQ(value_with("#define VALUE 2\n"), 2);
  EXPECT_EQ(value_with("#define VALUE 1\n"), 1);
  EXPECT_EQ(kernels().compiles, 2);
}

TEST_P(Source, OneSourceMayHoldBothLanguages) {
  const kl::Kernel both(
      "\xEF\xBB\xBF"
      R"(#ifdef USING_CUDA_FUNCTION
    __global__ void both(int* out) { out[0] = 1; }
    #else
    __kernel void both(__global int* out) { out[0] = 2; }
    #endif)");
  EXPECT_THAT(run(both, 1), ElementsAre(runs_cuda() ? 1 : 2));
}

TEST_P(CudaSource, TemplatesAndNamespacesAreNamed) {
  const std::string source = R"(namespace outer::inner {
    enum class Mode : short { plain, doubled };
    template <class T, int by> __global__ void __launch_bounds__(64) add(T* __restrict__ a, Mode mode) {
      a[0] += mode == Mode::doubled ? 2 * by : by;
    } })";
  const kl::Kernel add(source, {.name = "outer::inner::add<short, 3>", .block = 1});
  EXPECT_THAT(add(std::vector{1}, 1)["a"].get<int>(), ElementsAre(7));
  EXPECT_EQ(add.info().parameters[0].dtype, kl::int16);
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(source), "outer::inner::add<float>");
}

TEST_P(CudaSource, GlobalsCanBeSetAndRead) {
  const std::string source = R"(__constant__ float weights[2][2];
    namespace state { __device__ unsigned calls = 10; }
    __device__ int unused;
    __constant__ const int fixed[2] = {1, 2};
    __global__ void weigh(float* out) { out[0] = weights[0][1] + weights[1][1]; ++state::calls; })";
  const kl::Kernel weigh(source, {.block = 1}), separate(source, {.block = 1});
  weigh(std::vector{0.0F});
  weigh.set_global("weights", std::vector{1, 2, 3, 4});
  EXPECT_THAT(weigh(std::vector{0.0F})[0].get<float>(), ElementsAre(6));
  EXPECT_THAT(weigh.get_global("weights").get<float>(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(weigh.get_global("state::calls").get<int>(), ElementsAre(12));
  EXPECT_THAT(separate.get_global("state::calls").get<int>(), ElementsAre(10));
  weigh.set_global("unused", 5);
  EXPECT_THAT(weigh.get_global("unused").get<int>(), ElementsAre(5));
  EXPECT_ERROR(kl::ArgumentError, weigh.set_global("weights", std::vector<float>(5)), "20 bytes", "16");
  EXPECT_ERROR(kl::ArgumentError, weigh.set_global("state::calls", -1), "-1");
  EXPECT_ERROR(kl::ArgumentError, weigh.set_global("fixed", 3), "const");
  EXPECT_ERROR(kl::CompileError, weigh.get_global("absent"), "absent");
}

TEST_P(OpenclSource, ARequiredBlockIsTheDefault) {
  const kl::Kernel fixed(R"(kernel __attribute__((reqd_work_group_size(8, 1, 1)))
    void fixed(global int* out) { out[get_global_id(0)] = get_local_size(0); })");
  EXPECT_EQ(fixed(std::vector<int>(16))[0].get<int>(), std::vector<int>(16, 8));
  EXPECT_ERROR(kl::ArgumentError, fixed.with({.block = 4})(std::vector<int>(16)), "requires 8");
  EXPECT_ERROR(kl::ArgumentError, fixed.get_global("x"), "OpenCL C has no global variables");
}

TEST(SourceText, LinesMayEndWithACarriageReturn) {
  EXPECT_EQ(kl::Kernel("// One.\r#define T int\r__global__ void k(T* a) {}\r").info("cpu").name, "k");
}

TEST(SourceText, SaysWhatCannotBeTold) {
  const std::string two = "__global__ void first() {}\n__global__ void second() {}";
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(two), "first, second");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(two, {.name = "third"}), "`third`", "first, second");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel("void plain() {}"), "__global__", "__kernel");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel("blur.cu"), "from_file");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(std::string("_\0_\0", 4)), "UTF-16");
}

TEST(SourceText, NamesAndValuesStayText) {
  const std::string source = "__global__ void k() {}";
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(source, {.name = "k); int x = (1"}), "not the name");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(source, {.defines = {{"A\nB", "1"}}}), "not the name");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(source, {.defines = {{"A", "1\n#error"}}}), "one line");
  EXPECT_ERROR(kl::ArgumentError, kl::Kernel(source, {.defines = {{"A", "1 /*"}}}), "open comment");
}

}  // namespace
