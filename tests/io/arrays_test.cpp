#include "io/files.hpp"

namespace {

using testing::ElementsAre;

class Arrays : public FileTest {
 protected:
  Arrays() { kl::write(picture, {std::vector<std::uint16_t>{0, 13107, 65535}, {1, 3}}); }

  const std::filesystem::path picture = folder / "a.png";
};

TEST_F(Arrays, ReadingUploadsNothing) {
  const kl::ArrayInfo info = kl::read(picture).info();
  EXPECT_EQ(info.dtype, kl::uint16);
  EXPECT_EQ(info.host_status, kl::Status::synchronized);
  EXPECT_EQ(info.device_status, kl::Status::uninitialized);
}

TEST_F(Arrays, AnImageReadAsAnotherTypeIsWrittenAtItsOwnDepth) {
  EXPECT_THAT(kl::read(picture, {.dtype = kl::float32}).get<float>(), ElementsAre(0, 0.2F, 1));
  EXPECT_THAT(kl::read(picture, {.dtype = kl::int64}).get<int>(), ElementsAre(0, 13107, 65535));
  for (const kl::DType type : {kl::float32, kl::int64}) {
    kl::write(folder / "b.png", kl::read(picture, {.dtype = type}));
    EXPECT_EQ(contents("b.png"), contents("a.png"));
  }
}

TEST_F(Arrays, AViewIsWrittenInItsOwnOrder) {
  const std::vector values{1, 2, 3, 4, 5, 6};
  kl::write(folder / "a.npy", kl::transpose(kl::load(kl::HostView(values, {2, 3}))));
  EXPECT_THAT(kl::read(folder / "a.npy").get<int>(), ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST_F(Arrays, AnArrayWithNoValuesLeavesTheOldFile) {
  const std::string old = contents("a.png");
  EXPECT_ERROR(kl::ArgumentError, kl::write(picture, kl::allocate(kl::uint8, {2, 2})), "zeros");
  EXPECT_EQ(contents("a.png"), old);
}

}  // namespace
