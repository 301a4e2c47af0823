#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "io/files.hpp"

namespace {

using testing::ElementsAre;
using testing::StartsWith;
using Formats = FileTest;

TEST_F(Formats, TheExtensionChoosesWhatIsWrittenInAnyCase) {
  const kl::HostArray data = noise(kl::uint8, {2, 3});
  EXPECT_THAT(written("a.PNG", data), StartsWith("\x89PNG"));
  EXPECT_THAT(written("a.Jpg", data), StartsWith("\xff\xd8"));
  EXPECT_THAT(written("a.JPEG", data), StartsWith("\xff\xd8"));
  EXPECT_THAT(written("größe 1.tar.NPY", data), StartsWith("\x93NUMPY"));
  EXPECT_ERROR(kl::ArgumentError, written("a.bmp", data), "a.bmp", ".png, .jpg, .jpeg, .npy");
  EXPECT_ERROR(kl::ArgumentError, written("png", data), "extension");
}

TEST_F(Formats, AStackThatAProgramDescribesComesBackAsItWas) {
  const kl::HostArray values = noise(kl::uint16, {2, 3, 4, 5});
  const kl::ImageProperties properties{.depth = 16,
                                       .range = 65535,
                                       .counts = true,
                                       .axes = {{'Z', 2, "um"}, {'C'}, {'Y', 0.5, "um"}, {'X', 0.5, "um"}}};
  const kl::HostView stack(values.data(), values.dtype(), values.shape(), properties);
  const kl::HostArray back = round_trip("a.tif", stack);
  EXPECT_EQ(back.image(), stack.image());
  EXPECT_EQ(bytes_of(back), bytes_of(values));
  EXPECT_EQ(round_trip("a.ome.tif", stack).image().value().axis_names(), "ZCYX");
  EXPECT_ERROR(kl::ArgumentError,
               kl::HostArray(kl::uint8, {2, 2}, kl::ImageProperties{.axes = {{'X'}, {'Z'}}}), "one Y",
               "'XZ'");
}

TEST_F(Formats, TheContentsChooseWhatIsRead) {
  const std::string jpeg = written("a.jpg", noise(kl::uint8, {2, 3}));
  EXPECT_THAT(read_bytes("b.png", jpeg).shape(), ElementsAre(2, 3));
  EXPECT_THAT(read_bytes("download", jpeg).shape(), ElementsAre(2, 3));
}

TEST_F(Formats, WhatCannotBeReadIsNamedWithItsCause) {
  EXPECT_ERROR(kl::FileError, kl::read_host(folder / "absent.png"), "absent.png", "No such file");
  EXPECT_ERROR(kl::FileError, kl::read_host(folder.path()), "folder");
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", ""), "a.png", "empty");
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", "<html>Not found</html>"), "as a PNG file");
  EXPECT_ERROR(kl::FileError, read_bytes("a.gif", "GIF89a"), "not known", ".png");
  ASSERT_EQ(mkfifo((folder / "pipe.png").c_str(), 0600), 0);
  EXPECT_ERROR(kl::FileError, kl::read_host(folder / "pipe.png"), "not a regular file");
}

/// Makes writes past `bytes` fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class EachFormat : public FileTest, public testing::WithParamInterface<std::string> {
 protected:
  const std::string name = "a." + GetParam();
  const kl::HostArray data = noise(kl::uint8, {12, 10, 3});
};
INSTANTIATE_TEST_SUITE_P(, EachFormat, testing::Values("png", "jpg", "npy"),
                         [](const auto& test) { return test.param; });

TEST_P(EachFormat, EveryTruncationIsAnError) {
  const std::string file = written(name, data);
  for (std::size_t size = 1; size < file.size(); ++size) {
    EXPECT_ERROR(kl::FileError, read_bytes(name, file.substr(0, size)), name, "truncated") << size;
  }
}

TEST_P(EachFormat, CorruptionIsAQuietErrorOrASmallArray) {
  const std::string file = written(name, data);
  std::mt19937 random(7);
  int refused = 0;
  constexpr int rounds = 2000;
  testing::internal::CaptureStderr();
  for (int round = 0; round < rounds; ++round) {
    std::string damaged = file;
    for (int flips = round % 3; flips >= 0; --flips)
      damaged[random() % file.size()] = static_cast<char>(random());
    try {
      const kl::HostArray array = read_bytes(name, damaged);
      EXPECT_LE(array.nbytes(), 2048 * std::ssize(file));
      // Only PNG has checksums.
      EXPECT_TRUE(GetParam() != "png" || bytes_of(array) == bytes_of(data)) << round;
    } catch (const kl::FileError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(name));
      ++refused;
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_GT(refused, rounds / 5);
}

TEST_P(EachFormat, AWriteThatRunsOutOfRoomLeavesTheOldFile) {
  const std::string old = written(name, data);
  // The small one fails only when the stream is flushed.
  for (const std::int64_t side : {40, 1000}) {
    const kl::HostArray larger = noise(kl::uint8, {side, side});
    const auto write_within_limit = [&] {
      const FileSizeLimit limit(1000);
      kl::write(folder / name, larger);
    };
    EXPECT_ERROR(kl::FileError, write_within_limit(), name, "File too large");
  }
  EXPECT_EQ(contents(name), old);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_P(EachFormat, ARefusedValueLeavesTheOldFile) {
  const std::string old = written(name, data);
  const std::vector<float> values{0, -7};
  EXPECT_ERROR(kl::ArgumentError, written(name, {values, {1, 2}}, {.dtype = kl::uint8}), "-7");
  EXPECT_EQ(contents(name), old);
}

TEST_P(EachFormat, AMissingFolderIsNamed) {
  EXPECT_ERROR(kl::FileError, written("absent/" + name, data), "absent/" + name, "No such file");
}

}  // namespace
