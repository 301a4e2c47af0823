#include "support/devices.hpp"

namespace {

constexpr std::int64_t mebibyte = 1 << 20;

class Limit : public support::DeviceTest {
 protected:
  /// `value` in every element of that many mebibytes, on the device alone.
  static kl::Array filled(std::int64_t mebibytes, int value) {
    return kl::full({mebibytes * mebibyte / 4}, value, {.dtype = kl::int32}).copy_to_device();
  }
  static bool holds(const kl::Array& array, int value) {
    return std::ranges::count(array.get<int>(), value) == array.size();
  }
};
ON_EACH_DEVICE(Limit);

TEST_P(Limit, IdleBlocksMakeWay) {
  kl::set_memory_limit(64 * mebibyte);
  filled(40, 1);
  EXPECT_GE(memory().cached_bytes, 40 * mebibyte);
  EXPECT_TRUE(holds(filled(48, 2), 2));
  EXPECT_TRUE(holds(filled(64, 3), 3));
  EXPECT_EQ(memory().spills, 0);
  EXPECT_EQ(memory().peak_bytes, 64 * mebibyte);
  kl::trim();
  EXPECT_EQ(memory().cached_bytes, 0);
}

TEST_P(Limit, AnArrayFitsALimitOfItsOwnSize) {
  kl::set_memory_limit(1000004);
  EXPECT_TRUE(holds(kl::full({250001}, 5, {.dtype = kl::int32}), 5));
}

TEST_P(Limit, FreedBlocksAreReused) {
  kl::trim();
  for (int round = 0; round < 20; ++round) filled(2, round);
  EXPECT_EQ(memory().cached_bytes, 2 * mebibyte);
}

TEST_P(Limit, TheLeastRecentlyUsedIsSpilled) {
  kl::set_memory_limit(3 * mebibyte);
  const kl::Array a = filled(1, 1), b = filled(1, 2), c = filled(1, 3);
  a.copy_to_device();
  const kl::Array d = filled(1, 4);
  EXPECT_EQ(memory().spills, 1);
  EXPECT_EQ(b.info().device_status, kl::Status::stale);
  EXPECT_EQ(b.info().host_status, kl::Status::synchronized);
  EXPECT_TRUE(holds(a + b, 3));
  EXPECT_TRUE(holds(c + d, 7));
  EXPECT_LE(memory().peak_bytes, 3 * mebibyte);
}

TEST_P(Limit, ACopyThatTheHostHasGoesFirst) {
  kl::set_memory_limit(2 * mebibyte);
  const kl::Array older = filled(1, 1), on_both = filled(1, 2).copy_to_host();
  filled(1, 3);
  EXPECT_EQ(older.info().device_status, kl::Status::synchronized);
  EXPECT_EQ(on_both.info().device_status, kl::Status::stale);
  EXPECT_EQ(memory().downloads, 1);
}

TEST_P(Limit, LoweringItSpillsAtOnce) {
  const kl::Array a = filled(2, 1), b = filled(2, 2);
  kl::set_memory_limit(3 * mebibyte);
  EXPECT_EQ(memory().live_bytes, 2 * mebibyte);
  EXPECT_EQ(memory().peak_bytes, 2 * mebibyte);
  EXPECT_TRUE(holds(a, 1) && holds(b, 2));
  EXPECT_ERROR(kl::ArgumentError, kl::set_memory_limit(0), "positive");
}

TEST_P(Limit, WhatCannotFitIsRefusedAndNothingIsLost) {
  kl::set_memory_limit(4 * mebibyte);
  const kl::Array a = filled(3, 1), b = filled(3, 2);
  const kl::Kernel copy =
      kernel("KERNEL void copy(GLOBAL int* to, GLOBAL const int* from) { to[INDEX(x)] = from[INDEX(x)]; }");
  EXPECT_ERROR(kl::OutOfMemory, copy(a, b), "6291456 bytes", "4194304 bytes", device().name());
  EXPECT_EQ(memory().spills, 1);
  EXPECT_TRUE(holds(a, 1) && holds(b, 2));
}

TEST_P(Limit, FusionNeverNeedsMoreThanTheStatementsWould) {
  std::vector<kl::Array> terms;
  kl::Array total = filled(1, 0);
  for (int value = 1; value <= 8; ++value) total = total + terms.emplace_back(filled(1, value));
  const kl::Array again = terms[0] + terms[1] + terms[2] + terms[3];
  kl::set_memory_limit(3 * mebibyte);
  EXPECT_TRUE(holds(total, 36));
  EXPECT_EQ(kl::sum(again).item<std::int64_t>(), 10 * again.size());
  EXPECT_LE(memory().peak_bytes, 3 * mebibyte);
}

TEST_P(Limit, InPlaceUpdatesNeedNoSecondArray) {
  const kl::Array a = filled(2, 1);
  kl::set_memory_limit(2 * mebibyte);
  a += 2;
  a *= a;
  EXPECT_TRUE(holds(a, 9));
  EXPECT_EQ(memory().spills, 0);
}

}  // namespace
