// Fails each call of the device seam in turn.
#include <numeric>

#include "base/settings.hpp"
#include "queue/context.hpp"
#include "reliability/failing_backend.hpp"
#include "support/devices.hpp"

namespace {

constexpr int length = 1024;

/// Work on 0, 1, 2 and so on, which are on the device alone, and element `i` of its result.
struct Work {
  std::string name;
  std::function<kl::HostArray(const kl::Array&)> run;
  std::function<double(int)> expected;
  std::optional<std::int64_t> limit = {};
};

class Injection : public support::DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    const std::string name = device().name();
    kl::Discovery all = name == "cpu" ? kl::discover_cpu()
                        : runs_cuda() ? kl::discover_cuda()
                                      : kl::discover_opencl();
    auto own = std::make_unique<FailingBackend>(std::move(
        *std::ranges::find_if(all.backends, [&](const auto& each) { return each->info().name == name; })));
    backend = own.get();
    kl::set_default_device((new kl::Context(std::move(own)))->device());
  }
  void TearDown() override {
    kl::set_default_device(device());
    DeviceTest::TearDown();
  }

  /// With a failure in the call that has this number. Returns whether there was one anywhere.
  bool attempt(const Work& work, std::int64_t call) {
    Failures& failures = backend->failures;
    const auto before = failures.injected;
    std::vector<float> values(length);
    std::iota(values.begin(), values.end(), 0.0F);
    {
      const kl::Array input = kl::load(values);
      input *= 1;
      const kl::Array pending = input + 1;
      kl::set_memory_limit(work.limit);
      failures.countdown = call, failures.armed = true;
      try {
        const std::vector<double> result = work.run(input).get<double>();
        for (int index = 0; index < std::ssize(result); ++index)
          EXPECT_NEAR(result[index], work.expected(index), 0.01) << index;
      } catch (const kl::DeviceError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("injected"));
      }
      failures.armed = false;
      kl::set_memory_limit({});
      EXPECT_EQ(input.get<float>(), values);
      EXPECT_EQ(pending.get<float>().back(), length);
    }
    kl::synchronize(kl::default_device());
    kl::Context::of(kl::default_device()).DeviceMemory::trim();
    EXPECT_EQ(kl::memory_stats().live_bytes, 0);
    EXPECT_EQ(backend->blocks, 0);
    return failures.injected != before;
  }

  FailingBackend* backend = nullptr;
};
ON_EACH_DEVICE(Injection);

TEST_P(Injection, TheErrorIsClearNothingLeaksAndDataStaysRight) {
  const kl::Kernel twice = kernel(
      "KERNEL void twice(GLOBAL float* out, GLOBAL const float* in) { out[INDEX(x)] = 2 * in[INDEX(x)]; }",
      {.block = 64});
  const auto doubled = [](int i) { return 2.0 * i; };
  const auto same = [](int i) { return 1.0 * i; };
  const auto total = [](int) { return length * (length - 1) / 2.0; };
  std::vector<Work> works{
      {"an expression", [](const kl::Array& a) { return (a + a).get(); }, doubled},
      {"a kernel on host data", [&](const kl::Array& a) { return twice(a.get(), a)[0].host(); }, doubled},
      {"a spill", [](const kl::Array& a) { return (kl::load(a.get()).copy_to_device() + a).get(); }, doubled,
       12 * length},
      {"pieces", [](const kl::Array& a) { return (a + a).get(); }, doubled, 6 * length},
      {"a queue",
       [](const kl::Array& a) {
         const kl::StreamScope scope((kl::Queue()));
         return kl::get_async(a + a).get();
       },
       doubled},
      {"a transform", [](const kl::Array& a) { return kl::real(kl::inverse_fourier(kl::fourier(a))).get(); },
       same},
      {"a product",
       [](const kl::Array& a) {
         return kl::dot(a.reshape({32, 32}), kl::eye(32, {.dtype = kl::float32})).get();
       },
       same},
      {"a texture", [](const kl::Array& a) { return kl::Texture(a).sample(a + 0.5).get(); }, same}};
  if (kl::settings::variable("KERNLINK_TEST_FULL")) {
    works.insert(
        works.end(),
        {{"a sum in pieces", [](const kl::Array& a) { return kl::sum(a).get(); }, total, 3 * length},
         {"a sort", [](const kl::Array& a) { return kl::sort(kl::flip(a)).get(); }, same},
         {"a scan", [](const kl::Array& a) { return kl::cumsum(a).get(); },
          [](int i) { return i * (i + 1) / 2.0; }},
         {"a filter", [](const kl::Array& a) { return kl::image::dilate(a, 2).get(); },
          [](int i) { return std::min(i + 2.0, length - 1.0); }},
         {"a solve",
          [](const kl::Array& a) {
            return kl::linalg::solve(kl::eye(32, {.dtype = kl::float32}) / 2, a.reshape({32, 32})).get();
          },
          doubled},
         {"prices",
          [](const kl::Array& a) {
            return kl::finance::price("european", "call",
                                      {.spot = a + 1, .strike = 1, .expiry = 0, .rate = 0, .volatility = 0.2})
                .at("value")
                .get();
          },
          same}});
  }
  for (const Work& work : works) {
    SCOPED_TRACE(work.name);
    for (int round = 0; attempt(work, -1); ++round) ASSERT_LT(round, 100);
    for (std::int64_t call = 0; attempt(work, call); ++call)
      ASSERT_FALSE(HasFailure()) << "with a failure in call " << call;
  }
  for (const char* call :
       {"allocate", "upload", "download", "compile", "load", "launch", "wait", "record", "plan_fft",
        "run_fft", "open_dense", "run_dense", "texture_support", "make_texture", "copy_texture"})
    EXPECT_GT(backend->failures.injected[call], 0) << call;
}

}  // namespace
