#include <nanobind/stl/filesystem.h>

#include "host_data.hpp"

namespace binding {
namespace {

using MaybeType = const std::optional<TypeLike>&;
using MaybeDevice = const std::optional<DeviceLike>&;
using MaybePrecision = const std::optional<Precision>&;

kl::ArrayOptions options_of(MaybeType dtype, MaybeDevice device, MaybePrecision precision) {
  return {.dtype = type_of(dtype), .device = device_of(device), .precision = precision_of(precision)};
}

kl::Array load_data(const Data& data, MaybeType dtype, MaybeDevice device, MaybePrecision precision) {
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

nb::object load(const Data& data, MaybeType dtype, MaybeDevice device, MaybePrecision precision,
                const nb::kwargs& options) {
  if (nb::isinstance<nb::str>(data) || nb::hasattr(data, "__fspath__") || nb::hasattr(data, "readinto"))
    return python("_files", "load_file")(data, dtype, device, precision, **options);
  if (!options.empty()) refuse("load: {} is only for a file", shown(options.keys()[0]));
  return nb::cast(load_data(data, dtype, device, precision));
}

void write(const std::filesystem::path& path, const Data& data, MaybeType dtype, bool clip, int quality,
           const std::string& compression) {
  const kl::WriteOptions options{
      .dtype = type_of(dtype), .clip = clip, .quality = quality, .compression = compression};
  const auto taken = take(data, "write");
  unlocked([&] {
    const auto* array = std::get_if<kl::Array>(&taken);
    array != nullptr ? kl::write(path, *array, options)
                     : kl::write(path, std::get<HostInput>(taken).view, options);
  });
}

}  // namespace

void bind_creation(nb::module_& module) {
  const auto dtype = "dtype"_a = nb::none(), device = "device"_a = nb::none(),
             precision = "precision"_a = nb::none();

  module.def(
      "load", load, "data"_a.none(), dtype, nb::kw_only(), device, precision, "options"_a,
      "An Array with its own copy of a list, a NumPy array, a Pillow image, a Matplotlib figure or any\n"
      "library's array. A path is read as by NumPy's `load`. Nothing is uploaded until it is needed.\n\n"
      "A value that `dtype` cannot hold is an error. A picture of integers loaded as floats is scaled to a "
      "range of 1.");
  module.def(
      "_load_image",
      [](const Data& values, const TypeLike& type, nb::handle image) {
        const HostInput host(nb::make_tuple(python("_host", "as_numbers")(values, "load"), image));
        return unlocked([&, as = type_of(nb::handle(type))] { return kl::load(host.view, {.dtype = as}); });
      },
      "values"_a, "dtype"_a, "image"_a.none());
  module.def(
      "read",
      [](const std::filesystem::path& path, MaybeType type, MaybeDevice on, MaybePrecision width, bool mmap) {
        const kl::ReadOptions options{type_of(type), device_of(on), precision_of(width), mmap};
        return unlocked([&] { return kl::read(path, options); });
      },
      "path"_a, dtype, nb::kw_only(), device, precision, "mmap"_a = false,
      "Reads a picture or an array from a file, and uploads nothing.\n\n"
      "With `mmap`, a .npy file is mapped rather than copied. Writing the array never changes the file.");
  module.def("write", write, "path"_a, "data"_a.none(), dtype, nb::kw_only(), "clip"_a = false,
             "quality"_a = 95, "compression"_a = "none",
             "Writes the format that the extension names. If it fails, a file that was there stays whole.\n\n"
             "A value that the file cannot hold is an error, unless `clip`. `quality` is for JPEG, and "
             "`compression` for TIFF: 'none', 'deflate', 'lzw', 'zstd' or 'packbits'.");
}

}  // namespace binding
