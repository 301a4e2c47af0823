// The contract of the seam, which every back end keeps.
#include <numeric>

#include "device/staging.hpp"
#include "queue/context.hpp"
#include "support/devices.hpp"

namespace {

class Seam : public support::DeviceTest {
 protected:
  kl::Backend& backend() { return kl::Context::of(device()).backend(); }
};
ON_EACH_DEVICE(Seam);

TEST_P(Seam, DescribesTheDevice) {
  const kl::DeviceInfo& info = device().info();
  EXPECT_EQ(info.name, GetParam());
  EXPECT_NE(info.model, "");
  EXPECT_NE(info.compiler, "");
  EXPECT_GE(info.compute_units, 1);
  EXPECT_GE(info.max_block_threads, 64);
  EXPECT_GE(info.shared_memory_bytes, 16384);
  EXPECT_GE(info.memory_bytes, info.max_allocation_bytes);
  EXPECT_GE(info.max_allocation_bytes, 128 << 20);
}

TEST_P(Seam, TransfersExactlyTheBytesAskedFor) {
  constexpr std::int64_t large = 16 << 20, margin = 3;
  for (const std::int64_t bytes :
       {std::int64_t{1}, std::int64_t{4097}, large - 1, large, large + 1, 3 * large + 5}) {
    std::vector<std::uint8_t> expected(bytes + 2 * margin, 7), data(bytes), back(expected.size());
    for (std::int64_t index = 0; index < bytes; ++index) data[index] = static_cast<std::uint8_t>(index % 251);
    const kl::Address block = backend().allocate(std::ssize(expected));
    ASSERT_NE(block, 0);
    backend().upload(block, 0, expected.data(), std::ssize(expected));
    backend().upload(block, margin, data.data(), bytes);
    std::ranges::copy(data, expected.begin() + margin);
    backend().download(back.data(), block, 0, std::ssize(back));
    EXPECT_TRUE(back == expected) << bytes;
    backend().download(back.data(), block, margin, bytes);
    EXPECT_TRUE(std::equal(data.begin(), data.end(), back.begin())) << bytes;
    backend().release(block, std::ssize(expected));
  }
}

TEST_P(Seam, SendsExactlyTheBytesAskedForToAnotherGpu) {
  if (!runs_cuda() || !device().info().gpu) GTEST_SKIP() << "only CUDA has a copy between GPUs";
  // Where there is one GPU, it is opened a second time.
  static kl::Backend* const peer = kl::discover_cuda().backends.back().release();
  ASSERT_TRUE(backend().reaches(*peer));
  constexpr std::int64_t count = 100'003, bytes = count * sizeof(int), skipped = 5 * sizeof(int);
  std::vector<int> data(count), expected(count, -1), back(count);
  std::iota(data.begin(), data.end(), 0);
  const kl::Address from = backend().allocate(bytes), to = peer->allocate(bytes);
  backend().upload(from, 0, data.data(), bytes);
  peer->upload(to, 0, expected.data(), bytes);
  peer->wait(kl::own_stream, false);
  backend().send(*peer, to, from, skipped, bytes - skipped);
  backend().wait(kl::own_stream, false);
  peer->download(back.data(), to, 0, bytes);
  std::iota(expected.begin(), expected.end() - 5, 5);
  EXPECT_TRUE(back == expected);
  backend().release(from, bytes);
  peer->release(to, bytes);
}

TEST_P(Seam, RunsLaunchesInOrder) {
  const kl::Kernel step =
      kernel("KERNEL void step_once(GLOBAL int* x, int digit) { x[0] = x[0] * 3 + digit; }", {.block = 1});
  const kl::Array x = kl::load({0});
  int expected = 0;
  for (int index = 0; index < 15; ++index) {
    step(x, index % 3);
    expected = expected * 3 + index % 3;
  }
  EXPECT_EQ(x.item<int>(), expected);
}

TEST(Devices, HaveOneNameEach) {
  const std::vector<kl::Device> all = kl::devices();
  ASSERT_FALSE(all.empty());
  for (const kl::Device device : all) {
    EXPECT_EQ(kl::Device(device.name()), device);
    EXPECT_TRUE(kl::available(device.name()));
    EXPECT_EQ(testing::PrintToString(device), device.name());
  }
  EXPECT_TRUE(std::ranges::is_partitioned(all, [](kl::Device device) { return device.info().gpu; }));
  EXPECT_EQ(kl::Device(" CPU "), kl::Device("cpu"));
}

TEST(Devices, SayWhyOneIsAbsent) {
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0.0", "opencl:0", "cpu:0", ""}) {
    EXPECT_ERROR(kl::ArgumentError, kl::Device(name), "opencl:PLATFORM.DEVICE") << name;
  }
  EXPECT_FALSE(kl::available("cuda:99"));
  EXPECT_ERROR(kl::DeviceError, kl::Device("cuda:99"), "cuda:99");
  for (const kl::AbsentDevice& absent : kl::absent_devices()) {
    EXPECT_FALSE(kl::available(absent.name));
    EXPECT_ERROR(kl::DeviceError, kl::Device(absent.name), absent.reason);
  }
}

}  // namespace
