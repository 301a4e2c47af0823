#include <algorithm>
#include <map>

#include "io/files.hpp"

namespace {

using namespace std::string_literals;
using testing::Each;
using testing::ElementsAre;

std::string segment(char marker, const std::string& data) {
  return "\xff"s + marker + big_endian(data.size() + 2, 2) + data;
}

/// Big-endian TIFF whose one entry is the orientation, as a SHORT or a LONG.
std::string exif(int code, int size = 2) {
  const std::string type = big_endian(size == 2 ? 3 : 4, 2);
  return segment('\xe1', "Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12"s + type + big_endian(1, 4) +
                             big_endian(code, size) + std::string(8 - size, '\0'));
}

std::string with_segments(std::string jpeg, const std::string& segments) { return jpeg.insert(2, segments); }

/// A progressive file of one gray block, built from the standard alone: a DC scan and then empty AC scans.
std::string progressive(int ac_scans) {
  const std::string one_code = "\1"s + std::string(16, '\0');
  std::string file = "\xff\xd8"s + segment('\xdb', '\0' + std::string(64, '\1')) +
                     segment('\xc2', "\x08\0\x08\0\x08\x01\x01\x11\0"s) + segment('\xc4', '\0' + one_code) +
                     segment('\xc4', '\x10' + one_code) + segment('\xda', "\1\1\0\0\0\0"s) + '\x7f';
  for (int scan = 0; scan < ac_scans; ++scan) file += segment('\xda', "\1\1\0\1\x3f\0"s) + '\x7f';
  return file + "\xff\xd9";
}

class Jpeg : public FileTest {
 protected:
  /// Flat blocks of 8 x 8 survive JPEG exactly. These are 2 rows of 3, numbered from 1, times 32.
  std::string blocks() const {
    std::vector<std::uint8_t> pixels(16 * 24);
    for (int index = 0; index < 16 * 24; ++index)
      pixels[index] = 32 * (1 + index / (8 * 24) * 3 + index % 24 / 8);
    return written("blocks.jpg", {pixels, {16, 24}}, {.quality = 100});
  }

  static std::vector<int> block_numbers(const kl::HostArray& image) {
    std::vector<int> numbers;
    const std::int64_t width = image.shape()[1];
    for (std::int64_t y = 0; y < image.shape()[0]; y += 8) {
      for (std::int64_t x = 0; x < width; x += 8)
        numbers.push_back(image.values<std::uint8_t>()[y * width + x] / 32);
    }
    return numbers;
  }
};

TEST_F(Jpeg, EachOrientationIsTurnedUpright) {
  const std::map<int, std::vector<int>> upright{
      {1, {1, 2, 3, 4, 5, 6}}, {2, {3, 2, 1, 6, 5, 4}}, {3, {6, 5, 4, 3, 2, 1}}, {4, {4, 5, 6, 1, 2, 3}},
      {5, {1, 4, 2, 5, 3, 6}}, {6, {4, 1, 5, 2, 6, 3}}, {7, {6, 3, 5, 2, 4, 1}}, {8, {3, 6, 2, 5, 1, 4}}};
  for (const auto& [code, numbers] : upright) {
    const kl::HostArray image = read_bytes("a.jpg", with_segments(blocks(), exif(code)));
    EXPECT_EQ(image.shape(), (code < 5 ? kl::Shape{16, 24} : kl::Shape{24, 16})) << code;
    EXPECT_EQ(block_numbers(image), numbers) << code;
  }
}

TEST_F(Jpeg, TheOrientationIsFoundAfterXmpAndAsALong) {
  const std::string xmp = segment('\xe1', "http://ns.adobe.com/xap/1.0/\0<x/>"s);
  for (const std::string& segments : {xmp + exif(3), exif(3, 4)}) {
    EXPECT_THAT(block_numbers(read_bytes("a.jpg", with_segments(blocks(), segments))),
                ElementsAre(6, 5, 4, 3, 2, 1));
  }
}

TEST_F(Jpeg, AnOrientationThatMeansNothingIsIgnored) {
  for (const std::string& segments :
       {exif(0), exif(9), segment('\xe1', "Exif\0\0MM"s), segment('\xe1', "")}) {
    EXPECT_THAT(block_numbers(read_bytes("a.jpg", with_segments(blocks(), segments))),
                ElementsAre(1, 2, 3, 4, 5, 6));
  }
}

TEST_F(Jpeg, PaddingAndAppendedDataAreHarmless) {
  std::string padded = blocks();
  padded.insert(padded.size() - 2, std::string(40, '\0'));
  for (const std::string& file :
       {padded, with_segments(blocks(), segment('\xfe', "") + "\0\0"s), blocks() + "video"}) {
    EXPECT_THAT(block_numbers(read_bytes("a.jpg", file)), ElementsAre(1, 2, 3, 4, 5, 6));
  }
}

TEST_F(Jpeg, DamageThatLibjpegOnlyWarnsOfIsAnError) {
  const std::string file = written("a.jpg", noise(kl::uint8, {64, 64}));
  const std::string start = file.substr(0, file.size() / 2);
  EXPECT_ERROR(kl::FileError, read_bytes("b.jpg", start), "b.jpg", "truncated");
  EXPECT_ERROR(kl::FileError, read_bytes("b.jpg", start + "\xff\xd9"), "damaged", "premature end");
  EXPECT_ERROR(kl::FileError,
               read_bytes("b.jpg", file.substr(0, file.size() - 2) + std::string(40, 'x') + "\xff\xd9"),
               "damaged", "extraneous");
}

TEST_F(Jpeg, AHeaderThatClaimsTooMuchIsRefused) {
  std::string file = blocks();
  const std::size_t frame = file.find("\xff\xc0");
  file.replace(frame + 5, 4, big_endian(65000, 2) + big_endian(65000, 2));
  EXPECT_ERROR(kl::FileError, read_bytes("a.jpg", file), "too large", "65000 x 65000");
  file.replace(frame + 5, 4, big_endian(30000, 2) + big_endian(20000, 2));
  EXPECT_ERROR(kl::FileError, read_bytes("a.jpg", file), "cannot hold 20000 x 30000");
}

TEST_F(Jpeg, TwelveBitFilesAreNamedAsTheCause) {
  std::string file = blocks();
  file[file.find("\xff\xc0") + 4] = 12;
  EXPECT_ERROR(kl::FileError, read_bytes("a.jpg", file), "precision 12");
}

TEST_F(Jpeg, TheNumberOfScansIsLimited) {
  EXPECT_THAT(read_bytes("a.jpg", progressive(99)).get<int>(), Each(128));
  EXPECT_ERROR(kl::FileError, read_bytes("a.jpg", progressive(100)), "limit of 100 scans");
}

TEST_F(Jpeg, CorruptScansAndExifAreAnErrorOrAnImage) {
  const std::string file = with_segments(progressive(3), exif(6));
  std::mt19937 random(7);
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string damaged = file;
    for (int flips = round % 3; flips >= 0; --flips)
      damaged[random() % file.size()] = static_cast<char>(random());
    try {
      EXPECT_LE(read_bytes("a.jpg", damaged).nbytes(), 2048 * std::ssize(file));
    } catch (const kl::FileError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST_F(Jpeg, AlphaIsDroppedOnlyWhereItIsOpaque) {
  for (const std::int64_t channels : {2, 4}) {
    std::vector<std::uint8_t> pixels(6 * channels, 100);
    for (int pixel = 1; pixel <= 6; ++pixel) pixels[pixel * channels - 1] = 255;
    const kl::HostArray back = round_trip("a.jpg", {pixels, {2, 3, channels}});
    EXPECT_EQ(back.get<int>(), std::vector<int>(6 * (channels - 1), 100));
    pixels.back() = 254;
    EXPECT_ERROR(kl::ArgumentError, written("a.jpg", {pixels, {2, 3, channels}}), "alpha", "row 1, column 2");
  }
}

TEST_F(Jpeg, SixteenBitsAreNarrowedOnlyOnRequest) {
  const std::vector<std::uint16_t> pixels(4, 100 * 257);
  EXPECT_ERROR(kl::ArgumentError, written("a.jpg", {pixels, {2, 2}}), "8 bits", "uint8");
  EXPECT_ERROR(kl::ArgumentError, written("a.jpg", {pixels, {2, 2}}, {.dtype = kl::uint8}), "25700",
               "as_image");
  const kl::HostView picture(pixels.data(), kl::uint16, {2, 2},
                             kl::ImageProperties{.depth = 16, .range = 65535});
  EXPECT_THAT(round_trip("a.jpg", picture, {.dtype = kl::uint8}).get<int>(), Each(100));
}

TEST_F(Jpeg, QualityAndSizeAreChecked) {
  const kl::HostArray data = noise(kl::uint8, {64, 64, 3});
  EXPECT_LT(written("a.jpg", data, {.quality = 1}).size(), written("a.jpg", data).size() / 2);
  EXPECT_ERROR(kl::ArgumentError, written("a.jpg", data, {.quality = 0}), "1 to 100, not 0");
  EXPECT_ERROR(kl::ArgumentError, written("a.jpg", data, {.quality = 101}), "not 101");
  EXPECT_ERROR(kl::ArgumentError, written("a.jpg", noise(kl::uint8, {1, 65501})), "65500");
}

}  // namespace
