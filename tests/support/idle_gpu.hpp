#pragma once

#include <cstring>

#include "backends/cuda/compiler.hpp"
#include "interpret/interpreter.hpp"
#include "support/support.hpp"

/// Compiles as a GPU does, and runs nothing.
class IdleGpu final : public kl::Backend {
 public:
  IdleGpu() {
    info_ = {.name = "idle",
             .gpu = true,
             .memory_bytes = 1 << 30,
             .max_allocation_bytes = 1 << 30,
             .compute_units = 100,
             .warp_size = 32,
             .max_block_threads = 1024,
             .max_grid = {1 << 30, 1, 1},
             .shared_memory_bytes = 100 << 10};
    capabilities_ = {.pointer_offsets = true, .blocks_progress = true, .argument_bytes = 4096};
  }

  kl::Address allocate(std::int64_t /*bytes*/) override { return 256; }
  void release(kl::Address /*block*/, std::int64_t /*bytes*/) noexcept override {}
  void upload(kl::Address /*to*/, std::int64_t /*offset*/, const void* /*from*/,
              std::int64_t /*bytes*/) override {}
  void download(void* to, kl::Address /*from*/, std::int64_t /*offset*/, std::int64_t bytes) override {
    // Every flag is false, and every count 256.
    std::memset(to, 0, bytes);
    if (bytes > 1) static_cast<char*>(to)[1] = 1;
  }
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
  std::shared_ptr<kl::DenseLibrary> open_dense(bool /*for_products*/) override {
    throw kl::DeviceError("no library");
  }
  kl::TextureSupport texture_support(const kl::TextureSpec& spec) override {
    return {spec.texel, {1 << 14, 1 << 14, 1 << 14}, 256};
  }
  std::unique_ptr<kl::DeviceTexture> make_texture(const kl::TextureSpec& /*spec*/,
                                                  kl::Address /*over*/) override {
    return std::make_unique<Idle>();
  }

 private:
  struct Idle final : kl::Module, kl::FftPlan, kl::DeviceTexture {
    std::uint64_t handle(kl::TextureRole /*role*/) const override { return 1; }
    void copy(kl::Address /*block*/, bool /*into_texture*/, const kl::Texels& /*offset*/,
              const kl::Texels& /*extent*/) override {}
    const kl::Resources& resources() const override { return none; }
    void launch(const kl::Geometry& /*geometry*/,
                std::span<const kl::LaunchArgument> /*arguments*/) override {}
    std::optional<kl::Address> variable(const std::string& /*symbol*/) override { return {}; }
    void run(kl::Address /*in*/, kl::Address /*out*/, kl::Address /*work*/, bool /*inverse*/) override {}
    kl::Resources none;
  };

  const kl::cuda::Compiler compiler_{{.driver_version = 13000}};
};

/// NVRTC needs no GPU, so the code for one is compiled wherever it is installed.
class WithIdleGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      gpu = new kl::Context(std::make_unique<IdleGpu>());
      // These tests want a kernel for each statement, however small.
      gpu->interpreter = kl::Interpreter::make_absent().release();
    } catch (const kl::DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  /// A context is never destroyed.
  kl::Context* gpu = nullptr;
};
