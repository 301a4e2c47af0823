#include "kernlink/volume.hpp"

#include "base/convert.hpp"
#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "io/byte_order.hpp"
#include "io/formats.hpp"
#include "kernlink/detail/operations.hpp"

namespace kernlink {
namespace {

HostArray read_raw(const io::InputFile& file, const VolumeOptions& options) {
  const DType type = options.dtype.value_or(uint8);
  if (type.kind() == DType::Kind::real || type.kind() == DType::Kind::complex)
    fail("read_volume: a raw file's `dtype` needs a width, as in float32, so it cannot be {}", type.name());
  const std::int64_t count = checked_size(options.shape, type), present = file.size() - options.offset;
  if (present != count * type.size()) {
    const std::int64_t each = present / count;
    const bool other_type = present % count == 0 && (each == 1 || each == 2 || each == 4 || each == 8);
    file.refuse("{} of shape {} takes {} bytes, but the file has {}{}{}", type.name(),
                shape_text(options.shape), count * type.size(), std::max<std::int64_t>(present, 0),
                options.offset > 0 ? " after the offset" : "",
                other_type ? fmt::format("; a `dtype` of {} bits would fit", each * 8)
                : present > count * type.size()
                    ? fmt::format("; if the rest is a header, give an `offset` of {}",
                                  file.size() - count * type.size())
                    : "");
  }
  HostArray voxels(type, options.shape);
  file.read(options.offset, voxels.data(), voxels.nbytes());
  io::decode_in_place(voxels, options.big_endian == little_endian);
  return voxels;
}

/// A TIFF's image as pages x height x width [x channels].
Array as_pages(const io::InputFile& file, Array stack) {
  const std::string names = stack.image()->axis_names();
  // Writers that are not told what a stack's only axis of pages is call it C.
  if (among(names, "CYX CYXS")) return stack;
  std::vector<int> order;
  for (int axis = 0; axis < stack.ndim(); ++axis) {
    if (std::string_view("YXCS").find(names[axis]) == std::string_view::npos) order.push_back(axis);
  }
  const std::size_t page_axes = order.size();
  for (const char name : std::string_view("YXCS")) {
    if (const std::size_t axis = names.find(name); axis != names.npos)
      order.push_back(static_cast<int>(axis));
  }
  if (page_axes > 1 || order.size() > page_axes + 3) {
    file.refuse("it has the axes {} of shape {}, which is more than a volume; `read` it, and pick one", names,
                shape_text(stack.shape()));
  }
  stack = transpose(stack, order);
  if (page_axes == 1) return stack;
  ImageProperties image = *stack.image();
  std::vector<ImageAxis> axes = axes_of(image);
  axes.insert(axes.begin(), {'I'});
  set_axes(image, std::move(axes));
  return detail::with_image(stack.slice(NewAxis{}), image);
}

}  // namespace

Array read_volume(const std::filesystem::path& path, const VolumeOptions& options) {
  const Shape& shape = options.shape;
  if (!shape.empty() && (shape.size() != 3 || std::ranges::min(shape) < 1))
    fail("read_volume: `shape` is the pages, height and width, each at least 1, not {}", shape_text(shape));
  if (options.offset < 0) fail("read_volume: `offset` is {}, which is negative", options.offset);
  const io::InputFile file(path);
  // Microscopes give their TIFFs other extensions, such as .stk. Raw voxels can start with any bytes.
  const bool is_tiff = io::is_tiff(file);
  if (!io::names_a_format(path) && !(is_tiff && shape.empty())) {
    if (shape.empty())
      fail("read_volume: {} is taken as raw voxels, {} bytes of them, so it needs a `shape`", path.string(),
           file.size());
    return load(read_raw(file, options), {.device = options.device});
  }
  if (options.offset != 0 || options.big_endian)
    fail("read_volume: {} has a header, so it takes no offset or byte order", path.string());
  Array voxels = read(path, {.dtype = options.dtype, .device = options.device});
  if (is_tiff) voxels = as_pages(file, voxels);
  const Shape& found = voxels.shape();
  if (!is_tiff && (voxels.image() || found.size() != 3)) {
    file.refuse("it holds {} of shape {}, not a volume", voxels.image() ? "one picture" : "an array",
                shape_text(found));
  }
  if (!shape.empty() && !std::equal(shape.begin(), shape.end(), found.begin()))
    file.refuse("its shape is {}, not {}", shape_text(found), shape_text(shape));
  return voxels;
}

}  // namespace kernlink
