// The C++ spelling of the image functions. tests/python compares their values with NumPy's.
#include <thread>

#include "queue/context.hpp"
#include "support/devices.hpp"

namespace {

namespace image = kl::image;
using testing::Each;
using testing::ElementsAre;

class Images : public support::DeviceTest {};
ON_EACH_DEVICE(Images);

kl::Array one_to_nine() { return kl::arange(1, 10, {.dtype = kl::uint8}).reshape({3, 3}); }

TEST_P(Images, TakeARadiusOneForEachAxisOrAMask) {
  const kl::Array cross = kl::load({0, 1, 0, 1, 1, 1, 0, 1, 0}).reshape({3, 3});
  EXPECT_THAT(image::closing(one_to_nine(), 1).get<int>(), ElementsAre(5, 5, 6, 5, 5, 6, 8, 8, 9));
  EXPECT_THAT(image::erode(one_to_nine(), {0, 1}, {.padding = 0}).get<int>(),
              ElementsAre(0, 1, 0, 0, 4, 0, 0, 7, 0));
  EXPECT_THAT(image::dilate(one_to_nine(), {.mask = cross, .padding = "wrap"}).get<int>(),
              ElementsAre(7, 8, 9, 7, 8, 9, 9, 9, 9));
  EXPECT_ERROR(kl::ArgumentError, image::erode(one_to_nine(), 1, {.mask = cross}),
               "either a radius or a mask");
}

TEST_P(Images, TwoThreadsKeepTheirOwnWeights) {
  const auto convolve_with = [](float weight) {
    for (int round = 0; round < 1000; ++round) {
      ASSERT_THAT(image::convolve(kl::load(std::vector<float>(4, 1)), kl::load({weight})).get<float>(),
                  Each(weight));
    }
  };
  const std::jthread two(convolve_with, 2), three(convolve_with, 3);
}

TEST_P(Images, AnErosionNeedsNoMoreThanOneOtherImage) {
  const kl::Array picture = kl::load({std::vector<std::uint8_t>(1 << 20), {1024, 1024}}).copy_to_device();
  kl::set_memory_limit(3 << 20);
  EXPECT_EQ(image::opening(picture, 200).size(), 1 << 20);
  EXPECT_LE(kl::memory_stats().peak_bytes, 3 << 20);
}

TEST_P(Images, TrimmingDropsThePlansOfTransforms) {
  const kl::Array signal = kl::ones({100}, {.dtype = kl::float32}), kernel = kl::load({1, 2, 3});
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(image::convolve(signal, kernel, {.method = image::Method::fft}).get<float>(),
                Each(testing::FloatNear(6, 1e-5)));
    const std::weak_ptr<kl::FftPlan> plan = kl::Context::of(device()).fft_plan({{16}, 1, kl::complex64});
    EXPECT_FALSE(plan.expired());
    kl::trim();
    EXPECT_TRUE(plan.expired());
  }
}

}  // namespace
