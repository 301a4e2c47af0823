// NVRTC needs no GPU, so the code for one is compiled wherever it is installed.
#ifdef KERNLINK_WITH_CUDA

#include "backends/cuda/compiler.hpp"
#include "compile/user_source.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class Nvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      compiler_ = std::make_unique<kl::cuda::Compiler>(kl::cuda::Machine{.driver_version = 13000});
    } catch (const kl::DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  kl::Binary compile(const kl::ProgramSource& source) const { return compiler_->compile(source.request, 80); }

  const kl::DeviceInfo gpu{.name = "cuda:0", .gpu = true, .max_block_threads = 1024};
  const kl::Target target{gpu, [this](std::string_view name) { return compiler_->has_header(name); }};

 private:
  std::unique_ptr<kl::cuda::Compiler> compiler_;
};

TEST_F(Nvrtc, ReadsSignaturesAndVariables) {
  const kl::UserSource source(R"(#include <cuda_fp16.h>
    __constant__ float3 table[5];
    template <class T> __global__ void k(const T* in, half* out, Real_t x, float** nested) {})",
                              {}, {.name = "k<uchar4>"});
  using Kind = kl::Parameter::Kind;
  EXPECT_THAT(compile(source.kernel_for(target)).parameters,
              ElementsAre(FieldsAre("", "const uchar4*", Kind::buffer, kl::DType("uint8x4"), 4, 4, false),
                          FieldsAre("", "__half*", Kind::buffer, kl::float16, 2, 2, true),
                          FieldsAre("", "double", Kind::value, kl::float64, 8, 8, false),
                          FieldsAre("", "float**", Kind::other, kl::float32, 4, 4, false)));
  const kl::Binary variable = compile(source.variable_for(target, "table"));
  EXPECT_EQ(variable.symbol, "table");
  EXPECT_EQ(variable.parameters.at(0).dtype, kl::DType("float32x3"));
  EXPECT_EQ(variable.parameters.at(1).size, 60);
  EXPECT_ERROR(kl::CompileError, compile(source.variable_for(target, "absent")),
               "`absent` does not name one variable");
}

TEST_F(Nvrtc, CompilesTextureAndSurfaceReferencesAsVariables) {
  const kl::UserSource source(R"(
    static texture<uchar4, cudaTextureType2D, cudaReadModeNormalizedFloat> picture;
    texture<int> table;
    surface<void, 2> target;
    __global__ void k() { surf2Dwrite(tex2D(picture, 0, 0).x + tex1Dfetch(table, 0), target, 0, 0); })",
                              {}, {});
  const std::string image = compile(source.kernel_for(target)).image;
  for (const char* name : {"picture", "table", "target"}) {
    const kl::Binary variable = compile(source.variable_for(target, name));
    EXPECT_EQ(variable.parameters.at(0).size, 8);
    EXPECT_THAT(image, testing::HasSubstr(variable.symbol + '\0'));
  }
}

TEST_F(Nvrtc, ShowsTheUsersFileAndLine) {
  const kl::UserSource source("__global__ void k(mint* a) {\n  a[0] = missing;\n}", "blur.cu", {});
  EXPECT_ERROR(kl::CompileError, compile(source.kernel_for(target)), "blur.cu(2)", "missing");
}

TEST(NvrtcTarget, IsWhatTheDriverCanLoadOnTheCard) {
  const auto target = [](int card, int driver) {
    return kl::cuda::target_option(card, {75, 80, 86, 90}, 12040, driver).value_or("=none");
  };
  EXPECT_THAT(target(86, 12000), testing::EndsWith("=sm_86"));
  EXPECT_THAT(target(120, 12080), testing::EndsWith("=compute_90"));
  EXPECT_THAT(target(89, 12040), testing::EndsWith("=compute_86"));
  EXPECT_THAT(target(89, 12020), testing::EndsWith("=sm_86"));
  EXPECT_EQ(target(100, 12020), "=none");
  EXPECT_EQ(target(61, 12040), "=none");
}

}  // namespace

#endif
