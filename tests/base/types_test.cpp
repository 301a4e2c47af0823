#include <cmath>
#include <limits>

#include "base/convert.hpp"
#include "base/half.hpp"
#include "base/settings.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;

TEST(DType, TakesCudaLinkSpellings) {
  const std::vector<std::pair<const char*, const char*>> spellings{{"Byte", "int8"},
                                                                   {"Bit16", "int16"},
                                                                   {"Integer32", "int32"},
                                                                   {"Integer64", "int64"},
                                                                   {"Integer", "int64"},
                                                                   {"UnsignedByte", "uint8"},
                                                                   {"UnsignedBit16", "uint16"},
                                                                   {"UnsignedInteger", "uint32"},
                                                                   {"Float", "float32"},
                                                                   {"Double", "float64"},
                                                                   {"Real", "real"},
                                                                   {"ComplexFloat", "complex64"},
                                                                   {"ComplexDouble", "complex128"},
                                                                   {"Complex", "complex"},
                                                                   {"Float[3]", "float32x3"},
                                                                   {"Integer[2]", "int64x2"},
                                                                   {"UINT8x16", "uint8x16"}};
  for (const auto& [spelling, name] : spellings) EXPECT_EQ(kl::DType(spelling).name(), name);
  EXPECT_EQ(kl::DType("float32x3").size(), 12);
}

TEST(DType, RefusesWhatDoesNotExist) {
  EXPECT_ERROR(kl::ArgumentError, kl::DType("float33"), "float33", "float32x3");
  EXPECT_ERROR(kl::ArgumentError, kl::DType("float32x5"), "2, 3, 4, 8 or 16");
  EXPECT_ERROR(kl::ArgumentError, kl::DType("complex64x2"), "no vectors of complex64");
}

TEST(DType, PromotesAsNumPy2) {
  // numpy.result_type for every pair, in NumPy's type characters.
  const std::string order = "?bhilBHILefdFD";
  const std::vector<std::string> table{"?bhilBHILefdFD", "bbhilhildefdFD", "hhhilhildffdFD", "iiiiliilddddDD",
                                       "llllllllddddDD", "BhhilBHILefdFD", "HiiilHHILffdFD", "IllllIIILdddDD",
                                       "LddddLLLLdddDD", "eefddefddefdFD", "fffddffddffdFD", "ddddddddddddDD",
                                       "FFFDDFFDDFFDFD", "DDDDDDDDDDDDDD"};
  const auto type = [&](char code) { return kl::DType(static_cast<kl::DType::Kind>(order.find(code))); };
  for (std::size_t a = 0; a < order.size(); ++a) {
    for (std::size_t b = 0; b < order.size(); ++b) {
      EXPECT_EQ(kl::result_type(type(order[a]), type(order[b])), type(table[a][b])) << order[a] << order[b];
    }
  }
}

TEST(Half, RoundsToNearestEvenAndRoundTrips) {
  EXPECT_EQ(kl::Half::from(1).bits, 0x3c00);
  EXPECT_EQ(kl::Half::from(-2).bits, 0xc000);
  EXPECT_EQ(kl::Half::from(65504).bits, 0x7bff);
  EXPECT_EQ(kl::Half::from(1.0 / 3).bits, 0x3555);
  EXPECT_EQ(kl::Half::from(2049).bits, kl::Half::from(2048).bits);
  EXPECT_EQ(kl::Half::from(2051).bits, kl::Half::from(2052).bits);
  EXPECT_EQ(kl::Half::from(std::ldexp(1, -24)).bits, 1);
  EXPECT_EQ(kl::Half::from(std::ldexp(1, -25)).bits, 0);
  for (std::uint16_t bits = 0; bits <= 0x7c00; ++bits) {
    ASSERT_EQ(kl::Half::from(static_cast<double>(kl::Half{bits})).bits, bits);
  }
}

template <class T>
kl::HostArray as(const std::vector<T>& values, kl::DType type) {
  return kl::converted(values, type, "load");
}

TEST(Convert, RefusesValuesThatDoNotFit) {
  EXPECT_ERROR(kl::ArgumentError, as<int>({1, 256}, kl::uint8), "uint8", "256", "position 1");
  EXPECT_ERROR(kl::ArgumentError, as<int>({-1}, kl::uint64), "-1");
  EXPECT_ERROR(kl::ArgumentError, as<int>({2}, kl::bool_), "bool");
  EXPECT_ERROR(kl::ArgumentError, as<double>({1.5}, kl::int32), "1.5");
  EXPECT_ERROR(kl::ArgumentError, as<double>({std::nan("")}, kl::int32), "nan");
  EXPECT_ERROR(kl::ArgumentError, as<double>({0x1p63}, kl::int64), "int64");
  EXPECT_ERROR(kl::ArgumentError, as<double>({1e39}, kl::float32), "1e+39");
  EXPECT_ERROR(kl::ArgumentError, as<int>({70000}, kl::float16), "70000");
  EXPECT_ERROR(kl::ArgumentError, as<std::complex<float>>({{1, 2}}, kl::float64), "(1+2i)");
}

TEST(Convert, KeepsValuesAtTheLimits) {
  constexpr auto lowest = std::numeric_limits<std::int64_t>::min();
  EXPECT_THAT(as<double>({-0x1p63, 3}, kl::int64).get<std::int64_t>(), ElementsAre(lowest, 3));
  EXPECT_THAT(as<std::uint64_t>({(1ULL << 63) - 1}, kl::int64).get<std::int64_t>(),
              ElementsAre(-(lowest + 1)));
  EXPECT_THAT(as<double>({0.1, INFINITY}, kl::float32).get<float>(), ElementsAre(0.1F, INFINITY));
}

TEST(Convert, NamesTheFirstMisfitOfManyPieces) {
  std::vector<int> values(1 << 20);
  values[300000] = values[900000] = -7;
  EXPECT_ERROR(kl::ArgumentError, as(values, kl::uint8), "position 300000");
}

TEST(HostArray, RefusesShapesThatWrap) {
  EXPECT_ERROR(kl::ArgumentError, kl::HostArray(kl::uint8, {1LL << 32, 1LL << 32}), "too large");
  EXPECT_ERROR(kl::ArgumentError, kl::HostArray(kl::uint8, {-1, -1}), "negative");
  EXPECT_ERROR(kl::ArgumentError, kl::HostArray(kl::uint8, kl::Shape(33, 1)), "at most 32 axes");
  EXPECT_ERROR(kl::OutOfMemory, kl::HostArray(kl::uint8, {1LL << 50}), "1.0 PiB");
}

TEST(HostArray, CopiesAreDeep) {
  kl::HostArray a(kl::HostView(std::vector<int>{1, 2}));
  const kl::HostArray b = a;
  a.values<int>()[0] = 9;
  EXPECT_THAT(b.get<int>(), ElementsAre(1, 2));
  EXPECT_ERROR(kl::ArgumentError, a.values<float>(), "int32", "float32");
}

TEST(Settings, ReadsSizes) {
  EXPECT_EQ(kl::settings::parse_bytes("1048576"), 1048576);
  EXPECT_EQ(kl::settings::parse_bytes("64MiB"), 67108864);
  EXPECT_EQ(kl::settings::parse_bytes(" 1.5 GB"), 1500000000);
  EXPECT_EQ(kl::settings::parse_bytes("2g"), 2147483648);
  for (const char* bad : {"", "lots", "-1", "0", "1,5G", "3 bits", "1e30"}) {
    EXPECT_EQ(kl::settings::parse_bytes(bad), std::nullopt) << bad;
  }
}

}  // namespace
