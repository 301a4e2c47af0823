#include "array/view.hpp"
#include "base/convert.hpp"
#include "base/image_properties.hpp"
#include "io/formats.hpp"

namespace kernlink {
namespace {

/// A file's contents, ready to be loaded as `type`. `load` scales a picture of integers that becomes floats,
/// but a TIFF can also hold one of floats whose white is not 1.
HostArray read_for_type(const std::filesystem::path& path, std::optional<DType> type) {
  HostArray data = read_host(path);
  const bool wants_floats = type && !type->is_integer() && *type != bool_;
  if (!wants_floats || !is_picture(data.image()) || !data.dtype().is_floating() || data.image()->range == 1)
    return data;
  ImageProperties image = *data.image();
  const double white = std::exchange(image.range, 1);
  HostArray scaled(data.dtype(), data.shape(), image);
  convert(data.data(), data.dtype(), scaled.data(), data.dtype(), data.size(),
          {.operation = "read", .from_range = white});
  return scaled;
}

}  // namespace

Array read(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.mmap)
    return load(read_for_type(path, options.dtype), {options.dtype, options.device, options.precision});
  Array array = io::map_npy(io::InputFile(path), options.device);
  if (options.dtype.value_or(array.dtype()) != array.dtype() || options.precision != Precision::automatic) {
    fail(
        "read: {} holds {}, and a mapped file keeps its type; convert it with astype, which copies nothing "
        "ahead",
        path.string(), array.dtype().name());
  }
  return array;
}

Array detail::map_or_read(const std::filesystem::path& path, std::optional<Device> device) {
  try {
    return read(path, {.device = device, .mmap = true});
  } catch (const FileError&) {
    // This either works or says what is wrong.
    return read(path, {.device = device});
  }
}

void write(const std::filesystem::path& path, const Array& array, const WriteOptions& options) {
  // A wrong extension is reported before anything is computed or downloaded.
  io::Writer& writer = io::writer_for(path);
  const View& view = View::of(array, "write");
  evaluate(array);
  const auto [host, device] = view.storage->statuses();
  if (host != Status::synchronized || device == Status::synchronized || !view.contiguous ||
      view.dtype.width() > 1)
    return writer(path, array.get(), options);
  // What is only on the host may be too large to copy.
  const auto block = HostGate(*view.storage, "write").hold();
  writer(path, {block->data + view.byte_offset(), view.dtype, view.shape, view.image}, options);
}

}  // namespace kernlink
