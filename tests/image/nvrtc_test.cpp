#ifdef KERNLINK_WITH_CUDA

#include "support/idle_gpu.hpp"

namespace {

using NvrtcFilters = WithIdleGpu;

TEST_F(NvrtcFilters, EveryMethodCompilesWithinAGroupsSharedMemory) {
  const auto weights = [](std::int64_t side) {
    std::vector<double> values(side * side, 1e-3);
    values[1] = 0;
    return kl::load({values, {side, side}});
  };
  for (const kl::DType type : {kl::uint8, kl::float32, kl::int64}) {
    const kl::Array picture =
        kl::zeros({600, type == kl::float32 ? 601 : 600, 3}, {.dtype = type, .device = gpu->device()});
    kl::evaluate(picture);
    for (const int radius : {1, 31, 500}) kl::evaluate(kl::image::erode(picture, radius));
    kl::evaluate(kl::image::dilate(picture, {.mask = weights(5)}) - picture);
    kl::evaluate(kl::image::box_filter(picture + 1, 15));
    kl::evaluate(kl::image::gaussian(picture * 2, 3) > picture);
    kl::image::convolve(picture, weights(37), {.method = kl::image::Method::fft});
  }
  EXPECT_GT(gpu->kernel_stats().compiles, 30);
}

TEST_F(NvrtcFilters, GeometrySamplingAndRenderingCompile) {
  for (const kl::DType type : {kl::uint8, kl::float32}) {
    const kl::Array picture = kl::zeros({60, 60, 3}, {.dtype = type, .device = gpu->device()});
    kl::image::rotate(picture, 30);
    kl::image::resize(picture, {20, 100});
    const kl::Array with_alpha =
        kl::as_image(kl::zeros({60, 60, 4}, {.dtype = type, .device = gpu->device()}));
    kl::image::rotate(with_alpha, 30);
    kl::image::resize(with_alpha, {20, 100});
    kl::render_volume(picture, {.window = {{0, 1}}, .mode = type == kl::uint8 ? "maximum" : "composite"});
    kl::Texture(picture, {.channels = 3}).sample(kl::zeros({5, 2}));
  }
  EXPECT_GE(gpu->kernel_stats().compiles, 12);
}

TEST_F(NvrtcFilters, RanksChordsAndSplinesCompile) {
  const kl::Array picture = kl::zeros({200, 200}, {.dtype = kl::float64, .device = gpu->device()});
  for (const int radius : {3, 5}) kl::image::median(picture, radius);
  kl::image::erode(picture, {.mask = kl::image::disk(16).to(kl::Device("cpu"))});
  kl::image::bilateral(picture, 1, 1);
  kl::image::rotate(picture, 30, {.filter = "cubic"});
  kl::image::distance(picture);
  EXPECT_GE(gpu->kernel_stats().compiles, 10);
}

}  // namespace

#endif
