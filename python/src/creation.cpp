#include <nanobind/stl/filesystem.h>

#include "host_data.hpp"

namespace binding {
namespace {

using MaybeType = const std::optional<TypeLike>&;
using MaybeDevice = const std::optional<DeviceLike>&;
using MaybePrecision = const std::optional<Precision>&;

template <class Options = kl::ArrayOptions>
Options options_of(MaybeType dtype, MaybeDevice device, MaybePrecision precision) {
  return {.dtype = type_of(dtype), .device = device_of(device), .precision = precision_of(precision)};
}

kl::Array load(const Data& data, MaybeType dtype, MaybeDevice device, MaybePrecision precision) {
  kl::ArrayOptions options = options_of(dtype, device, precision);
  const auto taken = take(data, "load");
  return unlocked([&] {
    const auto* array = std::get_if<kl::Array>(&taken);
    if (array == nullptr) return kl::load(std::get<HostInput>(taken).view, options);
    const bool converts = options.dtype.value_or(array->dtype()) != array->dtype() || precision.has_value();
    if (!converts && (!options.device || options.device == array->device())) return array->clone();
    if (!options.device) options.device = array->device();
    if (!converts) return array->to(*options.device);
    return kl::load(array->get(), options);
  });
}

void write(const std::filesystem::path& path, const Data& data, MaybeType dtype, bool clip, int quality) {
  const kl::WriteOptions options{.dtype = type_of(dtype), .clip = clip, .quality = quality};
  const auto taken = take(data, "write");
  unlocked([&] {
    const auto* array = std::get_if<kl::Array>(&taken);
    array != nullptr ? kl::write(path, *array, options)
                     : kl::write(path, std::get<HostInput>(taken).view, options);
  });
}

kl::Array full(const Integers& shape, const Number& value, MaybeType dtype, MaybeDevice device,
               MaybePrecision precision) {
  kl::ArrayOptions options = options_of(dtype, device, precision);
  const kl::Scalar number = number_of(value, "full");
  if (!options.dtype && nb::hasattr(value, "dtype")) options.dtype = type_of(nb::getattr(value, "dtype"));
  return unlocked(
      [&, extents = integers_of(shape, "an extent")] { return kl::full(extents, number, options); });
}

kl::Array arange(const Number& start, const std::optional<Number>& stop, const Number& step, MaybeType dtype,
                 MaybeDevice device, MaybePrecision precision) {
  const kl::ArrayOptions options = options_of(dtype, device, precision);
  const kl::Scalar first = stop ? number_of(start, "arange") : 0,
                   end = number_of(stop ? *stop : start, "arange");
  return unlocked([&, by = number_of(step, "arange")] { return kl::arange(first, end, by, options); });
}

}  // namespace

void bind_creation(nb::module_& module) {
  const auto dtype = "dtype"_a = nb::none(), device = "device"_a = nb::none(),
             precision = "precision"_a = nb::none();

  module.def(
      "load", load, "data"_a.none(), dtype, nb::kw_only(), device, precision,
      "An Array with its own copy of a list, a NumPy array, a Pillow image, a Matplotlib figure or any\n"
      "library's array. Nothing is uploaded until it is needed.\n\n"
      "A value that `dtype` cannot hold is an error. An image loaded as floats is scaled to a range of 1.");
  module.def(
      "_load_image",
      [](const Data& values, const TypeLike& type, nb::handle image) {
        const HostInput host(nb::make_tuple(python("_host", "as_numbers")(values, "load"), image));
        return unlocked([&, as = type_of(nb::handle(type))] { return kl::load(host.view, {.dtype = as}); });
      },
      "values"_a, "dtype"_a, "image"_a.none());
  module.def(
      "allocate",
      [](const TypeLike& type, const Integers& shape, MaybeDevice on, MaybePrecision width) {
        const kl::AllocateOptions options{.device = device_of(on), .precision = precision_of(width)};
        const kl::Shape extents = integers_of(shape, "an extent");
        return unlocked([&, of = type_of(nb::handle(type))] { return kl::allocate(of, extents, options); });
      },
      "dtype"_a, "shape"_a, nb::kw_only(), device, precision,
      "An array with no values, for a kernel to write.");

  const auto filled = [](auto make) {
    return [make](const Integers& shape, MaybeType type, MaybeDevice on, MaybePrecision width) {
      const kl::Shape extents = integers_of(shape, "an extent");
      return unlocked([&, options = options_of(type, on, width)] { return make(extents, options); });
    };
  };
  module.def("zeros", filled(kl::zeros), "shape"_a, dtype, nb::kw_only(), device, precision,
             "An array of zeros, which takes no memory until it is needed.");
  module.def("ones", filled(kl::ones), "shape"_a, dtype, nb::kw_only(), device, precision,
             "An array of ones, which takes no memory until it is needed.");
  module.def("full", full, "shape"_a, "fill_value"_a, dtype, nb::kw_only(), device, precision,
             "An array of one value, which takes no memory until it is needed.");
  module.def("arange", arange, "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtype, nb::kw_only(), device,
             precision,
             "Evenly spaced values from `start` up to but not including `stop`, or from 0 up to `start`.");
  module.def(
      "linspace",
      [](double start, double stop, std::int64_t count, bool endpoint, MaybeType type, MaybeDevice on,
         MaybePrecision width) {
        auto options = options_of<kl::LinspaceOptions>(type, on, width);
        options.endpoint = endpoint;
        return unlocked([&] { return kl::linspace(start, stop, count, options); });
      },
      "start"_a, "stop"_a, "num"_a = 50, nb::kw_only(), "endpoint"_a = true, dtype, device, precision,
      "`num` evenly spaced values from `start` to `stop`.");
  module.def(
      "eye",
      [](std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, MaybeType type,
         MaybeDevice on, MaybePrecision width) {
        auto options = options_of<kl::EyeOptions>(type, on, width);
        options.columns = columns;
        options.k = k;
        return unlocked([&] { return kl::eye(rows, options); });
      },
      "rows"_a, "columns"_a = nb::none(), "k"_a = 0, dtype, nb::kw_only(), device, precision,
      "A matrix with ones on diagonal `k`, and zeros elsewhere.");

  module.def(
      "read",
      [](const std::filesystem::path& path, MaybeType type, MaybeDevice on, MaybePrecision width) {
        return unlocked([&, options = options_of(type, on, width)] { return kl::read(path, options); });
      },
      "path"_a, dtype, nb::kw_only(), device, precision,
      "Reads a picture or an array from a file, and uploads nothing.");
  module.def("write", write, "path"_a, "data"_a.none(), dtype, nb::kw_only(), "clip"_a = false,
             "quality"_a = 95,
             "Writes the format that the extension names. If it fails, a file that was there stays whole.\n\n"
             "A value that the file cannot hold is an error, unless `clip`. `quality` is for JPEG.");
  module.def(
      "as_image",
      [](const Data& data, std::optional<double> range) {
        return kl::as_image(Inputs("as_image").array(data), {.range = range});
      },
      "data"_a, "range"_a = nb::none(),
      "An Array with image properties. `range` is the value of white: by default 1, or an integer type's "
      "maximum.");
}

}  // namespace binding
