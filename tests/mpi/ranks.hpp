#pragma once

#include <cmath>
#include <kernlink/mpi.hpp>

#include "support/support.hpp"

namespace mpi = kernlink::mpi;

/// A test that every rank runs, with each of these numbers of rows.
class Ranks : public testing::Test {
 protected:
  static constexpr std::array<std::int64_t, 4> row_counts{1, 2, 7, 40};

  /// The same on every rank, with many ties.
  static kl::Array sample(const kl::Shape& shape, kl::DType type = kl::float32) {
    kl::HostArray values(kl::int32, shape);
    std::uint32_t state = 1;
    for (int& value : values.values<int>())
      value = static_cast<int>(((state = state * 1664525 + 1013904223) >> 16) % 50);
    return kl::load(values, {.dtype = type});
  }

  static void expect_same(const kl::Array& got, const kl::Array& expected, double tolerance = 0) {
    EXPECT_EQ(got.dtype(), expected.dtype());
    EXPECT_EQ(got.shape(), expected.shape());
    EXPECT_EQ(got.image(), expected.image());
    EXPECT_THAT(got.get<double>(),
                testing::Pointwise(testing::NanSensitiveDoubleNear(tolerance), expected.get<double>()));
  }

  const mpi::Communicator world{MPI_COMM_WORLD};
  const bool is_last = world.rank() == world.size() - 1;
};
