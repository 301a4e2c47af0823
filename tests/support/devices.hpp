#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace support {

/// The names of the devices found, or of those that run one language. KERNLINK_TEST_DEVICES, a
/// comma-separated list, narrows them.
std::vector<std::string> device_names(std::optional<kl::Language> language = {});

/// A test that runs once on each device, which is the default one meanwhile.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  kl::Device device() const { return GetParam(); }
  bool runs_cuda() const { return device().info().language == kl::Language::cuda; }
  /// What has been counted since the test began.
  kl::MemoryStats memory() const;
  kl::KernelStats kernels() const;

  /// A kernel in the device's language, from source that spells what differs as KERNEL, GLOBAL, CONSTANT,
  /// SHARED, BARRIER, INDEX(x), LANE(x), BLOCK(x) and BLOCKS(x). Its first line is line 1.
  kl::Kernel kernel(const std::string& source, kl::KernelOptions options = {}) const;

 private:
  kl::MemoryStats memory_before_;
  kl::KernelStats kernels_before_;
};

// The same, on each device that runs one language.
class CudaLanguageTest : public DeviceTest {};
class OpenclLanguageTest : public DeviceTest {};

/// "cuda_0".
std::string test_name(const testing::TestParamInfo<std::string>& info);

}  // namespace support

/// Runs the TEST_Ps of `Suite`, which derives from one of the fixtures above, on every device that suits it.
#define ON_EACH_DEVICE(Suite)                                                                           \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite);                                                 \
  INSTANTIATE_TEST_SUITE_P(                                                                             \
      , Suite,                                                                                          \
      testing::ValuesIn(support::device_names(                                                          \
          std::is_base_of_v<support::CudaLanguageTest, Suite>     ? std::optional(kl::Language::cuda)   \
          : std::is_base_of_v<support::OpenclLanguageTest, Suite> ? std::optional(kl::Language::opencl) \
                                                                  : std::nullopt)),                     \
      support::test_name)
