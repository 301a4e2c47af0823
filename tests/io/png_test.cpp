#include <zlib.h>

#include <cmath>

#include "io/files.hpp"

namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using Png = FileTest;

constexpr std::size_t depth_offset = 24;
constexpr std::size_t color_type_offset = 25;

std::string chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(data.size(), 4) + body + big_endian(checksum, 4);
}

std::string deflated(const std::string& data) {
  uLongf size = compressBound(data.size());
  std::string out(size, '\0');
  compress(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(data.data()),
           data.size());
  return out.substr(0, size);
}

/// A file built from the PNG specification alone. Each row starts with its filter byte.
std::string png(std::uint32_t width, std::uint32_t height, char depth, char color_type,
                const std::string& rows, const std::string& other_chunks = "") {
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", big_endian(width, 4) + big_endian(height, 4) + depth + color_type + "\0\0\0"s) +
         other_chunks + chunk("IDAT", deflated(rows)) + chunk("IEND", "");
}

TEST_F(Png, ShallowGrayIsScaledAndKeepsItsDepth) {
  const kl::HostArray image = read_bytes("a.png", png(4, 1, 2, 0, "\0\x1b"s));
  EXPECT_EQ(image.dtype(), kl::uint8);
  EXPECT_THAT(image.shape(), ElementsAre(1, 4));
  EXPECT_THAT(image.get<int>(), ElementsAre(0, 85, 170, 255));
  EXPECT_EQ(image.image(), (kl::ImageProperties{.depth = 2, .range = 255}));
  EXPECT_EQ(written("b.png", image)[depth_offset], 2);
}

TEST_F(Png, ValuesBetweenTheLevelsOfAShallowDepthGetEightBits) {
  kl::HostArray image = read_bytes("a.png", png(4, 1, 2, 0, "\0\x1b"s));
  image.values<std::uint8_t>()[3] = 254;
  EXPECT_THAT(round_trip("b.png", image).get<int>(), ElementsAre(0, 85, 170, 254));
  EXPECT_EQ(contents("b.png")[depth_offset], 8);
}

TEST_F(Png, SixteenBitSamplesAreBigEndianInTheFile) {
  const kl::HostArray image = read_bytes("a.png", png(2, 1, 16, 0, "\0\x01\x02\xff\x00"s));
  EXPECT_EQ(image.dtype(), kl::uint16);
  EXPECT_THAT(image.get<int>(), ElementsAre(0x0102, 0xff00));
  EXPECT_EQ(image.image(), (kl::ImageProperties{.depth = 16, .range = 65535}));
}

TEST_F(Png, APaletteWithTransparencyBecomesRgba) {
  const std::string palette = chunk("PLTE", "\1\2\3\4\5\6") + chunk("tRNS", "\7");
  const kl::HostArray image = read_bytes("a.png", png(2, 1, 1, 3, "\0\x40"s, palette));
  EXPECT_THAT(image.get<int>(), ElementsAre(1, 2, 3, 7, 4, 5, 6, 255));
  EXPECT_EQ(image.image(),
            (kl::ImageProperties{.channel_axis = true, .color_space = kl::ColorSpace::rgb, .alpha = true}));
}

TEST_F(Png, DamagedTransparencyIsNotDropped) {
  std::string transparency = chunk("tRNS", "\0\5"s);
  transparency.back() ^= 1;
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", png(1, 1, 8, 0, "\0\5"s, transparency)), "a.png", "tRNS");
}

TEST_F(Png, TextIsNotInflatedAndABrokenProfileIsLeftOut) {
  const std::string profile = chunk("iCCP", "name\0\0not deflate"s);
  const std::string text = chunk("zTXt", "key\0\0"s + deflated(std::string(20 << 20, 'a')));
  EXPECT_THAT(read_bytes("a.png", png(1, 1, 8, 0, "\0\5"s, profile + text)).get<int>(), ElementsAre(5));
  const std::string too_long = chunk("iCCP", "name\0\0"s + deflated(std::string(20 << 20, 'a')));
  EXPECT_EQ(read_bytes("a.png", png(1, 1, 8, 0, "\0\5"s, too_long)).image(), kl::ImageProperties{});
}

TEST_F(Png, AHeaderThatClaimsTooMuchIsRefused) {
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", png(0x7fffffff, 0x7fffffff, 16, 6, "")), "a.png",
               "too large", "2147483647 x 2147483647", "1073741824");
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", png(30000, 30000, 8, 2, "")), "cannot hold 30000 x 30000");
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", png(1, 3, 8, 0, "\0\5"s)), "damaged");
  EXPECT_ERROR(kl::FileError, read_bytes("a.png", png(0, 1, 8, 0, "\0"s)), "damaged");
}

TEST_F(Png, TheMostCompressibleFileIsWithinTheLimit) {
  const kl::HostArray image = read_bytes("a.png", png(4000, 4000, 8, 0, std::string(4001 * 4000, '\0')));
  EXPECT_THAT(image.shape(), ElementsAre(4000, 4000));
}

TEST_F(Png, EveryLayoutComesBackExactly) {
  const std::vector<std::pair<kl::Shape, int>> layouts{
      {{7, 5}, 0}, {{7, 5, 2}, 4}, {{7, 5, 3}, 2}, {{7, 5, 4}, 6}, {{1, 1'000'001}, 0}};
  for (const kl::DType type : {kl::uint8, kl::uint16}) {
    for (const auto& [shape, color_type] : layouts) {
      const kl::HostArray data = noise(type, shape);
      const kl::HostArray back = round_trip("a.png", data);
      EXPECT_EQ(back.shape(), shape);
      EXPECT_TRUE(bytes_of(back) == bytes_of(data));
      EXPECT_EQ(contents("a.png")[color_type_offset], color_type);
    }
  }
}

TEST_F(Png, VectorsAndAxesOfOneAreAccepted) {
  const kl::HostArray pixels = noise("uint8x3", {2, 5});
  EXPECT_THAT(round_trip("a.png", pixels).shape(), ElementsAre(2, 5, 3));
  EXPECT_EQ(bytes_of(round_trip("a.png", pixels)), bytes_of(pixels));
  EXPECT_THAT(round_trip("a.png", noise(kl::uint8, {2, 5, 1})).shape(), ElementsAre(2, 5));
  EXPECT_THAT(round_trip("a.png", noise(kl::uint8, {1, 2, 5, 3})).shape(), ElementsAre(2, 5, 3));
}

TEST_F(Png, PlainFloatsAndBoolsAreScaledAndIntegersAreNot) {
  const std::vector<float> floats{0, 0.25, 0.5, 1};
  EXPECT_THAT(round_trip("a.png", {floats, {2, 2}}).get<int>(), ElementsAre(0, 64, 128, 255));
  EXPECT_THAT(round_trip("a.png", {floats, {2, 2}}, {.dtype = kl::uint16}).get<int>(),
              ElementsAre(0, 16384, 32768, 65535));
  const std::vector<std::int16_t> shorts{0, 32767};
  EXPECT_THAT(round_trip("a.png", {shorts, {1, 2}}).get<int>(), ElementsAre(0, 32767));
  const std::array flags{true, false};
  EXPECT_THAT(round_trip("a.png", {flags, {1, 2}}).get<int>(), ElementsAre(255, 0));
  EXPECT_EQ(contents("a.png")[depth_offset], 1);
}

TEST_F(Png, ImagesAreScaledFromTheirRangeWithTiesToEven) {
  const std::vector<std::int64_t> values{1, 3, 5, 510};
  const kl::HostView image(values.data(), kl::int64, {1, 4}, kl::ImageProperties{.depth = 8, .range = 510});
  EXPECT_THAT(round_trip("a.png", image).get<int>(), ElementsAre(0, 2, 2, 255));
}

TEST_F(Png, ValuesThatDoNotFitAreRefusedUnlessClipped) {
  const std::vector<double> values{-0.5, 1.5, NAN, INFINITY};
  EXPECT_ERROR(kl::ArgumentError, written("a.png", {values, {1, 4}}), "a.png", "-0.5", "clip");
  EXPECT_ERROR(kl::ArgumentError, written("a.png", {&values[2], kl::float64, {1, 1}}), "nan");
  EXPECT_THAT(round_trip("a.png", {values, {1, 4}}, {.clip = true}).get<int>(), ElementsAre(0, 255, 0, 255));
}

TEST_F(Png, WhatIsNotOnePictureIsRefused) {
  EXPECT_ERROR(kl::ArgumentError, written("a.png", noise(kl::uint8, {9})), "a.png", "(9)");
  EXPECT_ERROR(kl::ArgumentError, written("a.png", noise(kl::uint8, {0, 9})), "no pixels");
  EXPECT_ERROR(kl::ArgumentError, written("a.png", noise(kl::uint8, {2, 9, 9})), "2 pages");
  EXPECT_ERROR(kl::ArgumentError, written("a.png", noise(kl::complex64, {2, 2})), "complex64");
  EXPECT_ERROR(
      kl::ArgumentError,
      written("a.png", kl::HostArray(kl::uint8, {1, 1, 5}, kl::ImageProperties{.channel_axis = true})),
      "channels, not 5");
  EXPECT_ERROR(kl::ArgumentError, written("a.png", noise(kl::uint8, {2, 2}), {.dtype = kl::float32}),
               "uint8 or uint16, not float32");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Png, PngSuiteComesBackWithItsValuesAndDepth) {
  const auto suite = support::test_data("pngsuite");
  if (!suite) GTEST_SKIP() << "PngSuite is not in KERNLINK_TEST_DATA";
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*suite)) {
    if (entry.path().extension() != ".png") continue;
    SCOPED_TRACE(entry.path().filename());
    ++count;
    const kl::HostArray image = kl::read_host(entry.path());
    const kl::HostArray back = round_trip("a.png", image);
    EXPECT_EQ(back.shape(), image.shape());
    EXPECT_TRUE(bytes_of(back) == bytes_of(image));
    // The name ends with the depth, and gray with alpha needs at least 8 bits.
    const int named = std::stoi(entry.path().stem().string().substr(6));
    const int expected = image.shape().size() == 2 ? named : std::max(named, 8);
    EXPECT_EQ(contents("a.png")[depth_offset], expected);
  }
  EXPECT_EQ(count, 161);
}

}  // namespace
