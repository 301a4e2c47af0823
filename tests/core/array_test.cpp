#include <numeric>
#include <sstream>

#include "support/devices.hpp"

namespace {

using kl::Slice;
using kl::Status;
using testing::ElementsAre;
using testing::Pair;

class Arrays : public support::DeviceTest {};
ON_EACH_DEVICE(Arrays);

std::pair<Status, Status> statuses(const kl::Array& array) {
  return {array.info().host_status, array.info().device_status};
}

kl::Array two_by_three() { return kl::load({1, 2, 3, 4, 5, 6}).reshape({2, 3}); }

TEST_P(Arrays, LoadingUploadsNothing) {
  const kl::ArrayInfo info = kl::load(std::vector<std::int64_t>{1, 2, 3}).info();
  EXPECT_EQ(info.dtype, kl::int64);
  EXPECT_EQ(info.nbytes, 24);
  EXPECT_THAT(info.shape, ElementsAre(3));
  EXPECT_EQ(to_string(info.host_status), "synchronized");
  EXPECT_EQ(to_string(info.device_status), "uninitialized");
  EXPECT_EQ(info.residence, "device_host");
  EXPECT_EQ(info.sharing, "cloned");
  EXPECT_EQ(info.device, device());
  EXPECT_EQ(memory().uploads, 0);
  EXPECT_EQ(memory().live_bytes, 0);
}

TEST_P(Arrays, LoadingTakesItsOwnCopy) {
  std::vector<float> data{1, 2};
  const kl::Array array = kl::load(data);
  data[0] = 9;
  kl::HostArray own = array.get();
  own.values<float>()[1] = 9;
  EXPECT_THAT(array.get<float>(), ElementsAre(1, 2));
}

template <class Host>
concept LendsItsValues = requires(Host host) { std::forward<Host>(host).template values<int>(); };

TEST_P(Arrays, TemporariesLeaveNothingDangling) {
  static_assert(LendsItsValues<kl::HostArray&> && !LendsItsValues<kl::HostArray>);
  static_assert(std::is_assignable_v<kl::Array&, kl::Array> && !std::is_assignable_v<kl::Array, kl::Array>);
  std::ostringstream text;
  for (const std::int64_t extent : two_by_three().shape()) text << extent << ' ';
  text << two_by_three().slice(std::size_t{1}, 0).item() << ' ' << Status::stale << ' '
       << kl::arange(1, 3, {.dtype = kl::int8}).dtype();
  EXPECT_EQ(text.str(), "2 3 4 stale int8");
}

TEST_P(Arrays, RealFollowsThePrecision) {
  const std::vector<double> data{1, 2, 3};
  EXPECT_EQ(kl::load(data, {.dtype = "real"}).dtype(), device().info().float64 ? kl::float64 : kl::float32);
  EXPECT_EQ(kl::load(data, {.dtype = "Real", .precision = kl::Precision::single}).dtype(), kl::float32);
  EXPECT_EQ(kl::load(data, {.precision = kl::Precision::single}).dtype(), kl::float32);
  EXPECT_EQ(kl::allocate("complex", {1}, {.precision = kl::Precision::single}).dtype(), kl::complex64);
  EXPECT_EQ(kl::allocate("Real[3]", {1}, {.precision = kl::Precision::double_}).dtype(),
            kl::DType("float64x3"));
  EXPECT_ERROR(kl::ArgumentError, kl::load({300}, {.dtype = kl::uint8}), "load", "uint8", "300");
}

TEST_P(Arrays, DataMovesOnlyWhenItsSideIsNeeded) {
  const kl::Kernel fill =
      kernel("KERNEL void fill(GLOBAL int* a) { if (INDEX(x) < 4) a[INDEX(x)] = INDEX(x); }");
  const kl::Array allocated = kl::allocate(kl::int32, {4});
  EXPECT_THAT(statuses(allocated), Pair(Status::uninitialized, Status::uninitialized));
  fill(allocated);
  EXPECT_THAT(statuses(allocated), Pair(Status::uninitialized, Status::synchronized));
  EXPECT_THAT(allocated.get<int>(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(statuses(allocated), Pair(Status::synchronized, Status::synchronized));
  allocated.get();
  EXPECT_EQ(memory().uploads, 0);
  EXPECT_EQ(memory().downloads, 1);

  const kl::Array loaded = kl::load({5, 5, 5, 5, 5});
  EXPECT_THAT(statuses(loaded.copy_to_device()), Pair(Status::synchronized, Status::synchronized));
  fill(loaded);
  fill(loaded);
  EXPECT_THAT(statuses(loaded), Pair(Status::stale, Status::synchronized));
  EXPECT_THAT(statuses(loaded.copy_to_host()), Pair(Status::synchronized, Status::synchronized));
  EXPECT_THAT(loaded.get<int>(), ElementsAre(0, 1, 2, 3, 5));
  EXPECT_EQ(memory().uploads, 1);
  EXPECT_EQ(memory().downloads, 2);
}

TEST_P(Arrays, EveryTypeAndWidthSurvivesTheDevice) {
  std::vector<int> values(32);
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = static_cast<int>(index % 3 == 0);
  for (int kind = 0; kind <= static_cast<int>(kl::DType::Kind::complex128); ++kind) {
    const kl::DType scalar = static_cast<kl::DType::Kind>(kind);
    if (!device().info().float64 && (scalar == kl::float64 || scalar == kl::complex128)) continue;
    for (const int width : {1, 2, 3, 4, 8, 16}) {
      if (width > 1 && (scalar == kl::bool_ || scalar.is_complex())) break;
      const kl::Shape shape = width > 1 ? kl::Shape{2, width} : kl::Shape{2};
      const std::vector<int> data(values.begin(), values.begin() + 2L * width);
      const kl::Array array = kl::load({data, shape}, {.dtype = scalar.vector(width), .device = device()});
      EXPECT_THAT(array.shape(), ElementsAre(2));
      EXPECT_EQ(array.nbytes(), 2 * scalar.size() * width);
      const kl::HostArray back = array.clone().get();
      EXPECT_EQ(back.shape(), shape);
      EXPECT_EQ(back.dtype(), scalar);
      EXPECT_EQ(back.get<int>(), data) << array.dtype();
    }
  }
  EXPECT_ERROR(kl::ArgumentError, kl::load({1, 2, 3, 4}, {.dtype = "int32x3"}), "last axis of 3", "(4)");
}

TEST_P(Arrays, BadShapesAllocateNothing) {
  EXPECT_ERROR(kl::ArgumentError, kl::allocate(kl::uint8, {1LL << 32, 1LL << 32}), "too large");
  EXPECT_ERROR(kl::ArgumentError, kl::zeros({1LL << 32, 1LL << 32}), "too large");
  EXPECT_ERROR(kl::ArgumentError, kl::zeros({-1, -1}), "negative");
  EXPECT_ERROR(kl::ArgumentError, kl::allocate(kl::uint8, {-1, -1}), "negative");
  EXPECT_ERROR(kl::ArgumentError, kl::allocate(kl::uint8, {3, 0}), "zero");
  EXPECT_ERROR(kl::ArgumentError, kl::zeros({1LL << 31, 1}) + kl::zeros({1LL << 31}), "too large");
  EXPECT_ERROR(kl::OutOfMemory, kl::allocate(kl::uint8, {1LL << 50}).copy_to_device(), "1.0 PiB");
  EXPECT_EQ(memory().peak_bytes, kl::memory_stats().live_bytes);
}

TEST_P(Arrays, ReadingWhatWasNeverWrittenNamesZeros) {
  const kl::Array array = kl::allocate(kl::float32, {3});
  EXPECT_ERROR(kl::ArgumentError, array.get(), "zeros");
  EXPECT_ERROR(kl::ArgumentError, array + 1, "add", "zeros");
  EXPECT_ERROR(kl::ArgumentError, kl::sum(array), "zeros");
  EXPECT_ERROR(kl::ArgumentError, array.copy_to_device().clone(), "zeros");
  EXPECT_ERROR(kl::ArgumentError, kl::Array().shape(), "holds nothing");
}

TEST_P(Arrays, UnloadingFreesNowAndKeepsResults) {
  const kl::Array array = two_by_three().copy_to_device(), row = array.slice(0);
  const kl::Array pending = array + 1;
  array.unload();
  array.unload();
  EXPECT_THAT(pending.get<int>(), ElementsAre(2, 3, 4, 5, 6, 7));
  pending.unload();
  EXPECT_EQ(memory().live_bytes, 0);
  EXPECT_ERROR(kl::ArgumentError, array.get(), "unloaded");
  EXPECT_ERROR(kl::ArgumentError, row + 1, "unloaded");
  EXPECT_ERROR(kl::ArgumentError, array.info(), "unloaded");
}

TEST_P(Arrays, HandlesShareAndClonesDoNot) {
  const kl::Array first = kl::load({1, 2});
  const std::vector<kl::Array> others{first, first.clone(), first.copy_to_device().clone()};
  first.assign(7);
  EXPECT_THAT(others[0].get<int>(), ElementsAre(7, 7));
  EXPECT_THAT(others[1].get<int>(), ElementsAre(1, 2));
  EXPECT_THAT(others[2].get<int>(), ElementsAre(1, 2));
  EXPECT_EQ(others[0].info().id, first.info().id);
  EXPECT_NE(others[1].info().id, first.info().id);
}

TEST_P(Arrays, ViewsFollowPython) {
  for (const bool on_device : {false, true}) {
    const kl::Array a = on_device ? two_by_three() + 0 : two_by_three();
    EXPECT_THAT(a.slice(-1).get<int>(), ElementsAre(4, 5, 6));
    EXPECT_THAT(a.slice(Slice{}, 1).get<int>(), ElementsAre(2, 5));
    EXPECT_THAT(a.slice(Slice{}, Slice{-100, 100, 2}).get<int>(), ElementsAre(1, 3, 4, 6));
    EXPECT_THAT(a.slice(1, Slice{2, 0, -1}).get<int>(), ElementsAre(6, 5));
    EXPECT_THAT(a.slice(Slice{1, 1}).shape(), ElementsAre(0, 3));
    EXPECT_THAT(a.slice(0, Slice{.step = INT64_MIN}).get<int>(), ElementsAre(3));
    EXPECT_EQ(a.slice(1, 2).item<int>(), 6);
    EXPECT_THAT(kl::flip(a).get<int>(), ElementsAre(6, 5, 4, 3, 2, 1));
    EXPECT_THAT(kl::transpose(a).reshape({-1}).get<int>(), ElementsAre(1, 4, 2, 5, 3, 6));
  }
  const kl::Array a = two_by_three();
  EXPECT_ERROR(kl::ArgumentError, a.slice(2), "index 2", "(2, 3)");
  EXPECT_ERROR(kl::ArgumentError, a.slice(0, 0, 0), "too many");
  EXPECT_ERROR(kl::ArgumentError, a.slice(Slice{.step = 0}), "step");
  EXPECT_ERROR(kl::ArgumentError, a.reshape({4, -1}), "6 elements");
  EXPECT_ERROR(kl::ArgumentError, kl::transpose(a, {0, 0}), "twice");
  EXPECT_ERROR(kl::ArgumentError, a.item(), "one number");
}

TEST_P(Arrays, GetFillsASpanOfTheRightSize) {
  std::array<double, 6> out{};
  two_by_three().get(out);
  EXPECT_THAT(out, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_ERROR(kl::ArgumentError, two_by_three().get(std::span(out).first(5)), "6 values", "room for 5");
  EXPECT_ERROR(kl::ArgumentError, kl::load({1.5F}).item<int>(), "int32", "1.5");
  EXPECT_THAT(kl::load(std::vector<bool>{true, false}).get<bool>(), ElementsAre(true, false));
}

TEST_P(Arrays, ImagesKeepTheirProperties) {
  kl::HostArray picture(kl::uint8, {150, 150, 3},
                        kl::ImageProperties{.channel_axis = true, .color_space = kl::ColorSpace::rgb});
  std::ranges::fill(picture.values<std::uint8_t>(), 51);
  const kl::Array image = kl::load(picture);
  EXPECT_EQ(image.info().nbytes, 67500);
  EXPECT_EQ(image.info().image, picture.image());
  EXPECT_EQ(image.slice(Slice{0, 9}, Slice{0, 9}).copy_to_device().clone().image(), picture.image());
  EXPECT_EQ(image.slice(Slice{}, Slice{}, 0).image(),
            kl::ImageProperties{.color_space = kl::ColorSpace::gray});
  EXPECT_EQ(image.slice(Slice{}, 0).image(), std::nullopt);

  const kl::Array floats = kl::load(picture, {.dtype = kl::float32}),
                  wide = kl::load(picture, {.dtype = kl::int32});
  EXPECT_EQ(floats.slice(0, 0, 0).item<float>(), 0.2F);
  EXPECT_EQ(floats.image().value().range, 1);
  EXPECT_EQ(wide.slice(0, 0, 0).item<int>(), 51);
  EXPECT_EQ(wide.image().value().range, 255);
  EXPECT_EQ((image + 1).image(), std::nullopt);
  EXPECT_EQ(image.astype(kl::float32).slice(0, 0, 0).item<float>(), 51);
  EXPECT_EQ(kl::as_image(wide * 2, {.range = 510}).image().value().range, 510);
  EXPECT_ERROR(kl::ArgumentError, kl::as_image(kl::zeros({5})), "height x width", "(5)");
}

TEST_P(Arrays, MixingDevicesNamesTo) {
  for (const kl::Device other : kl::devices()) {
    if (other == device()) continue;
    const kl::Array here = kl::load({1, 2}, {.device = device()}),
                    there = kl::load({3, 4}, {.device = other});
    EXPECT_ERROR(kl::ArgumentError, here + there, "to(", device().name(), other.name());
    EXPECT_ERROR(kl::ArgumentError, here.assign(there), "to(");
    EXPECT_THAT((here + (there * 2).to(device())).get<int>(), ElementsAre(7, 10));
    EXPECT_EQ(here.to(device()).info().id, here.info().id);
    EXPECT_EQ((there + kl::load({1, 1})).device(), other);
  }
}

TEST_P(Arrays, TheDefaultDeviceCanChangeAtAnyTime) {
  const kl::Array before = kl::load({1, 2}).copy_to_device(), unplaced = kl::load({1, 2});
  for (const kl::Device other : kl::devices()) {
    kl::set_default_device(other);
    EXPECT_EQ(unplaced.device(), other);
    EXPECT_EQ((before * 2).device(), device());
    EXPECT_EQ(kl::sum(kl::load({1, 2})).device(), other);
  }
}

TEST_P(Arrays, AnExpressionOutlivesItsInputsGoingTwoWays) {
  for (const kl::Device other : kl::devices()) {
    const kl::Array a = kl::load({1, 2}), b = kl::load({10, 20}), total = a + b;
    a.copy_to_device();
    kl::evaluate(b + kl::load({0, 0}, {.device = other}));
    EXPECT_THAT(total.get<int>(), ElementsAre(11, 22));
  }
}

}  // namespace
