#include "support/devices.hpp"

namespace {

using testing::ElementsAre;
using Textures = support::DeviceTest;

TEST_P(Textures, AreFilledSampledAndReadBack) {
  const std::vector<float> values{0, 10, 20, 30};
  const kl::Texture texture({values, {2, 2}}, {.address = "border", .filter = "linear"});
  EXPECT_EQ(texture.format(), kl::float32);
  texture.write({std::vector<double>{50}, {1, 1}}, {1, 1});
  EXPECT_THAT(texture.get<float>(), ElementsAre(0, 10, 20, 50));
  const kl::Array places = kl::load({std::vector<float>{1, 1, 2, 0.5}, {2, 2}});
  EXPECT_THAT(texture.sample(places).get<float>(), ElementsAre(20, 5));
  texture.unload();
  EXPECT_ERROR(kl::ArgumentError, texture.sample(places), "unloaded");
}

TEST_P(Textures, OutliveTheirHandleWhileWorkIsQueued) {
  std::vector<kl::Array> samples;
  samples.reserve(20);
  for (int turn = 0; turn < 20; ++turn) {
    samples.push_back(kl::Texture(kl::full({64, 64}, turn, {.dtype = kl::float32}))
                          .sample(kl::ones({10000, 2}, {.dtype = kl::float32})));
  }
  for (int turn = 0; turn < 20; ++turn) EXPECT_THAT(samples[turn].get<float>(), testing::Each(turn));
}

TEST_P(Textures, GeometryAndRendering) {
  const kl::Array grid = kl::load({std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3}});
  EXPECT_THAT(kl::image::rotate(grid, 90, {.shape = {3, 2}}).get<float>(), ElementsAre(3, 6, 2, 5, 1, 4));
  EXPECT_THAT(kl::image::resize(grid, {1, 3}).get<float>(), ElementsAre(2.5, 3.5, 4.5));
  const kl::Array cube = kl::full({4, 4, 4}, 51, {.dtype = kl::uint8});
  EXPECT_THAT(kl::render_volume(cube, {.shape = {1, 1}, .window = {{0, 102}}, .mode = "maximum"}).get<int>(),
              testing::Each(testing::AnyOf(127, 128)));
}

ON_EACH_DEVICE(Textures);

}  // namespace
