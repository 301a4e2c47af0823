#include <numeric>

#include "support/devices.hpp"

namespace {

using kl::Slice;
using testing::ElementsAre;

class Arguments : public support::DeviceTest {
 protected:
  kl::Kernel scale() const {
    return kernel(R"(KERNEL void scale(GLOBAL float* values, float by, int n) {
      if (INDEX(x) < n) values[INDEX(x)] *= by;
    })");
  }
  kl::Kernel copy() const {
    return kernel(R"(KERNEL void copy(GLOBAL int* out, GLOBAL const int* in, int n) {
      if (INDEX(x) < n) out[INDEX(x)] = in[INDEX(x)];
    })",
                  {.block = 32});
  }
  kl::Kernel add_two() const {
    return kernel("KERNEL void add_two(GLOBAL mint* a, mint n) { if (INDEX(x) < n) a[INDEX(x)] += 2; }",
                  {.block = 32});
  }
};
ON_EACH_DEVICE(Arguments);

TEST_P(Arguments, AScalarTakesItsParametersType) {
  const kl::Array values = kl::load({1.0F, 2.0F});
  const kl::Results results = scale()(values, 3.0, 2.0);
  EXPECT_THAT(values.get<float>(), ElementsAre(3, 6));
  EXPECT_EQ(results.size(), 1);
  EXPECT_EQ(results["values"].array().info().id, values.info().id);
  EXPECT_ERROR(kl::ArgumentError, results["by"], "`by`", "values");
  EXPECT_ERROR(kl::ArgumentError, results[1], "no result 1");
  EXPECT_ERROR(kl::ArgumentError, results[0].host(), "array()");
}

TEST_P(Arguments, APointerMayBeNull) {
  const kl::Results results = scale().with({.threads = 32})(nullptr, 3, 0);
  EXPECT_TRUE(results["values"].is_null());
  EXPECT_ERROR(kl::ArgumentError, results[0].get<float>(), "argument 1 was a null pointer");
  EXPECT_ERROR(kl::ArgumentError, scale()(kl::load({1.0F}), nullptr, 1), "`by`", "a null pointer");
}

TEST_P(Arguments, WhatDoesNotFitIsNamedAndNothingMoves) {
  const kl::Kernel k = scale();
  const kl::Array values = kl::load({1.0F, 2.0F});
  EXPECT_ERROR(kl::ArgumentError, k(values, 1, 1LL << 40), "scale: argument 3 (`n`)", "1099511627776",
               "`int`");
  EXPECT_ERROR(kl::ArgumentError, k(values, 1, 1.5), "1.5", "`int`");
  EXPECT_ERROR(kl::ArgumentError, k(values, 1e300, 2), "argument 2 (`by`)");
  EXPECT_ERROR(kl::ArgumentError, k(kl::load({1.0}, {.dtype = kl::float64}), 1, 1),
               "scale: argument 1 (`values`) is float64, but the kernel takes `float*`; convert it with "
               "astype(float32)");
  EXPECT_ERROR(kl::ArgumentError, k(values, 1), "3 arguments", "float* values, float by, int n", "given 2");
  EXPECT_ERROR(kl::ArgumentError, k(1, 1, 1), "the number 1", "Array or host data");
  EXPECT_ERROR(kl::ArgumentError, k(values, values, 1), "item()");
  EXPECT_ERROR(kl::ArgumentError, k(values, kl::Local(4), 1), "a Local");
  EXPECT_ERROR(kl::ArgumentError, k(std::vector<double>{1e300}, 1, 1), "argument 1", "1e+300");
  EXPECT_ERROR(kl::ArgumentError, copy()(kl::load({1}), kl::allocate(kl::int32, {1}), 1), "`in`", "zeros");
  EXPECT_EQ(memory().uploads, 0);
}

TEST_P(Arguments, HostDataComesBackAndLeavesNothing) {
  std::vector<int> numbers(100), expected(100);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::iota(expected.begin(), expected.end(), 3);
  const kl::HostArray result = add_two()(std::as_const(numbers), 100)[0].host();
  EXPECT_EQ(result.dtype(), kl::int64);
  EXPECT_EQ(result.get<int>(), expected);
  EXPECT_EQ(numbers[0], 1);
  EXPECT_EQ(memory().live_bytes, 0);

  kl::HostArray own(result);
  EXPECT_EQ(add_two()(own, 100)["a"].get<int>()[0], 5);
  EXPECT_EQ(own.get<int>(), expected);
}

TEST_P(Arguments, AVectorOrSpanIsWrittenInPlace) {
  std::vector<float> same{1, 2, 3};
  scale()(same, 2, 3);
  const kl::Results results = scale()(std::span(same).subspan(1), 10, 2);
  EXPECT_THAT(same, ElementsAre(2, 40, 60));
  EXPECT_ERROR(kl::ArgumentError, results[0].get<float>(), "in place");
  EXPECT_EQ(std::ranges::distance(results), 1);
  EXPECT_ERROR(kl::ArgumentError, results[0].host(), "in place");

  std::vector<std::uint8_t> narrow{1, 252};
  add_two()(narrow, 2);
  EXPECT_THAT(narrow, ElementsAre(3, 254));
  EXPECT_ERROR(kl::ArgumentError, add_two()(narrow, 2), "written back", "256");
  EXPECT_THAT(narrow, ElementsAre(3, 254));
}

TEST_P(Arguments, ElementsThatAKernelLeavesKeepTheirDigits) {
  std::vector<double> values{0.1, 1.5, 1e-60, 16777217};
  kernel("KERNEL void twice(GLOBAL float2* a) { a[0].y *= 2; }").with({.threads = 1})(values);
  EXPECT_THAT(values, ElementsAre(0.1, 3, 1e-60, 16777217));
}

TEST_P(Arguments, WhatIsPassedTwiceIsOneBuffer) {
  const kl::Kernel both =
      kernel("KERNEL void both(GLOBAL int* a, GLOBAL int* b) { a[0] = 7; b[1] = a[0] + b[0]; }");
  std::vector<int> host{1, 2};
  both.with({.threads = 1})(host, host);
  EXPECT_THAT(host, ElementsAre(7, 14));

  const kl::Array array = kl::load({1, 2, 3, 4}), odd = array.slice(kl::Slice{.step = 2});
  both.with({.threads = 1})(odd, odd);
  EXPECT_THAT(array.get<int>(), ElementsAre(7, 2, 14, 4));
}

TEST_P(Arguments, AHostImageComesBackAtItsOwnDepth) {
  kl::HostArray image(kl::uint8, {20, 17, 3},
                      kl::ImageProperties{.channel_axis = true, .color_space = kl::ColorSpace::rgb});
  std::iota(image.values<std::uint8_t>().begin(), image.values<std::uint8_t>().end(), 0);
  const kl::Kernel negate =
      kernel(R"(KERNEL void negate(GLOBAL mint* p, mint width, mint height, mint channels) {
    if (INDEX(x) >= width || INDEX(y) >= height) return;
    for (int c = 0; c < channels; ++c) {
      const mint at = (INDEX(y) * width + INDEX(x)) * channels + c;
      p[at] = 255 - p[at];
    }
  })",
             {.block = {16, 16}});
  const kl::HostArray negative = negate(image, 17, 20, 3)[0].host();
  const kl::HostArray brighter = scale().with({.block = 64})(image, 1.26, image.size())[0].host();
  EXPECT_EQ(negative.image(), image.image());
  EXPECT_EQ(brighter.image(), image.image());
  for (std::int64_t index = 0; index < image.size(); ++index) {
    const auto value = static_cast<int>(index % 256);
    ASSERT_EQ(negative.values<std::uint8_t>()[index], 255 - value);
    ASSERT_NEAR(brighter.values<std::uint8_t>()[index], std::min(value * 1.26, 255.0), 0.501);
  }
  EXPECT_EQ(memory().live_bytes, 0);
}

TEST_P(Arguments, AViewBehavesAsItsCopyWould) {
  const kl::Array matrix = kl::load({1, 2, 3, 4, 5, 6}).reshape({2, 3}), out = kl::allocate(kl::int32, {6});
  copy()(out, kl::transpose(matrix), 6);
  EXPECT_THAT(out.get<int>(), ElementsAre(1, 4, 2, 5, 3, 6));
  copy()(matrix.slice(Slice{}, 1), kl::load({8, 9}), 1);
  EXPECT_THAT(matrix.get<int>(), ElementsAre(1, 8, 3, 4, 5, 6));
  copy()(matrix.slice(1), out.slice(Slice{1, 4}), 3);
  EXPECT_THAT(matrix.get<int>(), ElementsAre(1, 8, 3, 4, 2, 5));
  copy()(kl::flip(out), out, 6);
  EXPECT_THAT(out.get<int>(), ElementsAre(6, 3, 5, 2, 4, 1));
}

TEST_P(Arguments, ThreeWideVectorsArePacked) {
  const kl::Kernel second = kernel(R"(KERNEL void second(GLOBAL float3* points, float3 shift) {
    points[0].x = points[1].x + shift.x; points[0].y = points[1].y + shift.y; points[0].z = points[1].z + shift.z;
  })")
                                .with({.threads = 1, .block = 1});
  const std::vector<float> data{1, 2, 3, 4, 5, 6};
  const kl::Array typed = kl::load({data, {2, 3}}, {.dtype = "float32x3"}), plain = kl::load({data, {2, 3}});
  second(typed, std::tuple(0, 0, 0));
  second(plain, std::tuple(1, 2.5, 3));
  EXPECT_THAT(typed.get<float>(), ElementsAre(4, 5, 6, 4, 5, 6));
  EXPECT_THAT(plain.get<float>(), ElementsAre(5, 7.5, 9, 4, 5, 6));
  EXPECT_THAT(second(data, std::vector{0, 0, 1})[0].get<float>(), ElementsAre(4, 5, 7, 4, 5, 6));
  EXPECT_ERROR(kl::ArgumentError, second(typed, 1), "tuple of 3");
  EXPECT_ERROR(kl::ArgumentError, second(kl::load(data), std::tuple(0, 0, 0)), "last axis of 3");
}

TEST_P(Arguments, AMisalignedViewReachesAVectorParameter) {
  const kl::Kernel turn = kernel(R"(KERNEL void turn(GLOBAL float4* v, GLOBAL float2* z) {
    const float4 was = v[INDEX(x)];
    v[INDEX(x)].x = was.w; v[INDEX(x)].w = was.x; z[0].y = 5;
  })",
                                 {.block = 1});
  const kl::Array line = kl::arange(9, {.dtype = kl::float32}), z = kl::load({std::complex<float>(1, 2)});
  turn(line.slice(Slice{1}).reshape({2, 4}), z);
  EXPECT_THAT(line.get<float>(), ElementsAre(0, 4, 2, 3, 1, 8, 6, 7, 5));
  EXPECT_EQ(z.item<std::complex<float>>(), std::complex<float>(1, 5));
}

TEST_P(Arguments, StructsGoByValueAndByPointer) {
  struct Pair {
    float weight;
    int count;
  };
  const kl::Kernel total = kernel(R"(typedef struct { float weight; int count; } Pair;
    KERNEL void total(GLOBAL float* out, Pair first, GLOBAL const Pair* rest) {
      out[0] = first.weight * first.count + rest[1].count;
    })")
                               .with({.threads = 1, .block = 1});
  EXPECT_THAT(total(std::vector{0.0F}, kl::Struct(Pair{1.5, 4}), kl::load({0, 0, 0, 7}))[0].get<float>(),
              ElementsAre(13));
  EXPECT_ERROR(kl::ArgumentError, total(std::vector{0.0F}, 1, kl::load({0, 0})), "Struct of 8 bytes");
  EXPECT_ERROR(kl::ArgumentError, total(std::vector{0.0F}, kl::Struct(Pair{}), kl::load({0})),
               "8 bytes each");
}

TEST_P(Arguments, AWriteDoesNotShowThroughALazyResult) {
  const kl::Array a = kl::load({1, 2}), b = a + 1, c = b * 2;
  copy()(a, kl::load({9, 9}), 2);
  copy()(b, b, 2);
  EXPECT_THAT(b.get<int>(), ElementsAre(2, 3));
  EXPECT_THAT(c.get<int>(), ElementsAre(4, 6));
}

TEST_P(Arguments, EmptyArraysLaunchNothing) {
  EXPECT_THAT(scale()(kl::load(std::vector<float>{}), 2, 0)[0].get<float>(), ElementsAre());
  EXPECT_THAT(scale()(std::vector<float>{}, 2, 0)[0].get<float>(), ElementsAre());
  EXPECT_EQ(kernels().launches, 0);
}

TEST_P(Arguments, ArraysWithNoHomeFollowTheKernel) {
  const kl::Kernel k = scale();
  for (const kl::Device other : kl::devices()) {
    if (other.info().language == device().info().language) continue;
    kl::set_default_device(other);
    const kl::Array loaded = kl::load({1.0F}), pending = kl::ones({1}, {.dtype = kl::float32}) + loaded;
    k(pending, 3, 1);
    k(loaded, 5, 1);
    EXPECT_EQ(loaded.device().info().language, device().info().language);
    EXPECT_EQ((loaded + pending).item<float>(), 11);
    EXPECT_ERROR(kl::ArgumentError, k(kl::load({1.0F}, {.device = other}), 1, 1), "CUDA C++", "OpenCL C",
                 "to()");
    EXPECT_ERROR(kl::ArgumentError, k.with({.device = device()})(kl::load({1.0F}, {.device = other}), 1, 1),
                 "to(");
  }
}

}  // namespace
