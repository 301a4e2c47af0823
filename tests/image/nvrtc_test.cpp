// NVRTC needs no GPU, so the filters' code for one is compiled wherever it is installed.
#ifdef KERNLINK_WITH_CUDA

#include "backends/cuda/compiler.hpp"
#include "runtime/context.hpp"
#include "support/support.hpp"

namespace {

/// Compiles as a GPU does, and runs nothing.
class IdleGpu final : public kl::Backend {
 public:
  IdleGpu() {
    info_ = {.name = "idle",
             .gpu = true,
             .memory_bytes = 1 << 30,
             .max_allocation_bytes = 1 << 30,
             .compute_units = 100,
             .max_block_threads = 1024,
             .max_grid = {1 << 30, 1, 1},
             .shared_memory_bytes = 100 << 10};
    capabilities_.argument_bytes = 4096;
  }

  kl::Address allocate(std::int64_t /*bytes*/) override { return 256; }
  void release(kl::Address /*block*/, std::int64_t /*bytes*/) noexcept override {}
  void upload(kl::Address /*to*/, std::int64_t /*offset*/, const void* /*from*/,
              std::int64_t /*bytes*/) override {}
  void download(void* /*to*/, kl::Address /*from*/, std::int64_t /*offset*/,
                std::int64_t /*bytes*/) override {}
  void wait(kl::Stream /*stream*/, bool /*interruptible*/) override {}
  std::string compiler_identity() const override {
    return testing::PrintToString(std::chrono::system_clock::now().time_since_epoch().count());
  }
  kl::Binary compile(const kl::CompileRequest& request) override { return compiler_.compile(request, 90); }
  std::unique_ptr<kl::Module> load(const kl::CompileRequest& /*request*/, const kl::Binary& binary,
                                   const std::string& /*name*/) override {
    EXPECT_THAT(binary.image, testing::StartsWith("\177ELF"));
    return std::make_unique<Idle>();
  }
  std::string fft_provider() override { return "idle"; }
  std::unique_ptr<kl::FftPlan> plan_fft(const kl::FftShape& /*shape*/) override {
    return std::make_unique<Idle>();
  }

 private:
  struct Idle final : kl::Module, kl::FftPlan {
    const kl::Resources& resources() const override { return none; }
    void launch(const kl::Geometry& /*geometry*/,
                std::span<const kl::LaunchArgument> /*arguments*/) override {}
    std::optional<kl::Address> variable(const std::string& /*symbol*/) override { return {}; }
    void run(kl::Address /*data*/, kl::Address /*work*/, bool /*inverse*/) override {}
    kl::Resources none;
  };

  const kl::cuda::Compiler compiler_{13};
};

TEST(NvrtcFilters, EveryMethodCompilesWithinAGroupsSharedMemory) {
  std::unique_ptr<kl::Context> gpu;
  try {
    gpu = std::make_unique<kl::Context>(std::make_unique<IdleGpu>());
  } catch (const kl::DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  const auto weights = [](std::int64_t side) {
    std::vector<double> values(side * side, 1e-3);
    values[1] = 0;
    return kl::load({values, {side, side}});
  };
  for (const kl::DType type : {kl::uint8, kl::float32, kl::int64}) {
    const kl::Array picture =
        kl::zeros({600, type == kl::float32 ? 601 : 600, 3}, {.dtype = type, .device = gpu->device()});
    for (const int radius : {1, 31, 500}) kl::image::erode(picture, radius);
    kl::image::dilate(picture, {.mask = weights(5)});
    kl::image::box_filter(picture, 15);
    kl::image::gaussian(picture, 3);
    kl::image::convolve(picture, weights(37), {.method = kl::image::Method::fft});
  }
  EXPECT_GT(gpu->kernel_stats().compiles, 30);
}

}  // namespace

#endif
