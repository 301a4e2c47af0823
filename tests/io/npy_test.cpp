#include <cmath>

#include "io/files.hpp"

namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Npy : public FileTest {
 protected:
  kl::HostArray read_dictionary(const std::string& dictionary, const std::string& data = "") const {
    const std::string length = big_endian(dictionary.size(), 2);
    return read_bytes("a.npy", "\x93NUMPY\1\0"s + length[1] + length[0] + dictionary + data);
  }
  kl::HostArray read_plain(const std::string& descr, const std::string& shape,
                           const std::string& data = "") const {
    return read_dictionary("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n",
                           data);
  }
};

TEST_F(Npy, EveryTypeAndRankComesBackExactly) {
  for (int kind = 0; kind <= static_cast<int>(kl::DType::Kind::complex128); ++kind) {
    for (const kl::Shape& shape : {kl::Shape{}, {0}, {5}, {3, 0, 2}, {2, 3, 4}, kl::Shape(32, 1)}) {
      const kl::HostArray data = noise(static_cast<kl::DType::Kind>(kind), shape);
      const kl::HostArray back = round_trip("a.npy", data);
      EXPECT_EQ(back.dtype(), data.dtype());
      EXPECT_EQ(back.shape(), shape);
      EXPECT_EQ(bytes_of(back), bytes_of(data));
      EXPECT_EQ((contents("a.npy").size() - data.nbytes()) % 64, 0);
    }
  }
}

TEST_F(Npy, AFileOfSeveralReadsComesBackExactly) {
  const kl::HostArray data = noise(kl::uint8, {(16 << 20) + 5});
  EXPECT_TRUE(bytes_of(round_trip("a.npy", data)) == bytes_of(data));
}

TEST_F(Npy, AVectorsComponentsAreTheLastAxis) {
  EXPECT_THAT(written("a.npy", noise("float32x3", {2})),
              HasSubstr("f4', 'fortran_order': False, 'shape': (2, 3), }"));
}

TEST_F(Npy, OtherWritersSpellingsAreRead) {
  const kl::HostArray array =
      read_dictionary(R"({"shape":(2L,3L),"fortran_order":True,"descr":">i2"})", "\0\1\0\4\0\2\0\5\0\3\1\0"s);
  EXPECT_THAT(array.shape(), ElementsAre(2, 3));
  EXPECT_THAT(array.get<int>(), ElementsAre(1, 2, 3, 4, 5, 256));
  EXPECT_THAT(read_plain("'u1'", "(1,)", "\7").get<int>(), ElementsAre(7));
}

TEST_F(Npy, AnyByteButZeroIsTrue) {
  EXPECT_EQ(bytes_of(read_plain("'|b1'", "(3,)", "\0\1\xff"s)), "\0\1\1"s);
}

TEST_F(Npy, TypesThatKernlinkLacksAreNamed) {
  EXPECT_ERROR(kl::FileError, read_plain("'|O'", "(1,)"), "a.npy", "Python objects");
  EXPECT_ERROR(kl::FileError, read_plain("[('x', '<f4')]", "(1,)"), "structured");
  EXPECT_ERROR(kl::FileError, read_plain("'<U3'", "(1,)"), "strings", "<U3");
  EXPECT_ERROR(kl::FileError, read_plain("'<M8[ns]'", "(1,)"), "dates");
  EXPECT_ERROR(kl::FileError, read_plain("'<f16'", "(1,)"), "long doubles");
  EXPECT_ERROR(kl::FileError, read_plain("''", "(1,)"), "unknown type");
}

TEST_F(Npy, TheShapeMustMatchTheFilesLength) {
  EXPECT_ERROR(kl::FileError, read_plain("'<f8'", "(1000000000000,)"), "truncated", "8000000000000 bytes");
  EXPECT_ERROR(kl::FileError, read_plain("'|u1'", "(2,)", "abc"), "more than one array");
  EXPECT_ERROR(kl::FileError, read_plain("'|u1'", "(4294967296, 4294967296)"), "too large");
  EXPECT_ERROR(kl::FileError, read_plain("'|u1'", "(-1, -1)", "a"), "extent");
  EXPECT_ERROR(kl::FileError, read_plain("'|u1'", "(99999999999999999999,)"), "extent");
}

TEST_F(Npy, ADamagedHeaderIsRefused) {
  EXPECT_ERROR(kl::FileError, read_dictionary("{'descr': '|u1', 'shape': ()}", "a"), "fortran_order");
  EXPECT_ERROR(kl::FileError, read_plain("'|u1'", "(), 'shape': (1,)", "a"), "each key once");
  EXPECT_ERROR(kl::FileError, read_bytes("a.npy", "\x93NUMPY\4\0\0\0\0\0"s), "version 4.0");
  EXPECT_ERROR(kl::FileError, read_bytes("a.npy", "\x93NUMPY\2\0\xff\xff\xff\xff{"s), "truncated");
  EXPECT_ERROR(kl::FileError, read_bytes("a.npy", "\x93NUMPY\2\0\0\0\x20\0"s + std::string(2 << 20, ' ')),
               "limit of 1.0 MiB");
}

TEST_F(Npy, AnotherTypeMustHoldTheValuesUnlessClipped) {
  const std::vector<double> values{2.5, 300, -1, NAN};
  EXPECT_ERROR(kl::ArgumentError, written("a.npy", values, {.dtype = kl::uint8}), "a.npy", "2.5", "clip");
  EXPECT_THAT(round_trip("a.npy", values, {.dtype = kl::uint8, .clip = true}).get<int>(),
              ElementsAre(2, 255, 0, 0));
  EXPECT_EQ(round_trip("a.npy", values, {.dtype = kl::float16}).dtype(), kl::float16);
  EXPECT_EQ(round_trip("a.npy", std::vector{1}, {.dtype = "real"}).dtype(), kl::float64);
}

TEST_F(Npy, AnImageIsScaledOnlyBetweenIntegersAndFloats) {
  const std::vector<std::uint8_t> bytes{51, 255};
  const kl::HostView image(bytes.data(), kl::uint8, {1, 2}, kl::ImageProperties{});
  EXPECT_THAT(round_trip("a.npy", image, {.dtype = kl::int32}).get<int>(), ElementsAre(51, 255));
  const kl::HostArray scaled = round_trip("a.npy", image, {.dtype = kl::float64});
  EXPECT_THAT(scaled.get<double>(), ElementsAre(0.2, 1));
  const kl::HostView floats(scaled.data(), kl::float64, {1, 2}, kl::ImageProperties{.range = 1});
  EXPECT_THAT(round_trip("b.npy", floats, {.dtype = kl::uint8}).get<int>(), ElementsAre(51, 255));
}

}  // namespace
