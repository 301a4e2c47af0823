#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <system_error>

#include "array/view.hpp"
#include "base/convert.hpp"
#include "base/files.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "io/byte_order.hpp"
#include "io/formats.hpp"
#include "io/npy_header.hpp"
#include "kernlink/views.hpp"

namespace kernlink::io {
namespace {

/// The first axis is contiguous in `from` and the last in `to`, so those two are walked in tiles.
template <std::size_t size>
void copy_to_row_major(const std::byte* from, std::byte* to, const Shape& shape) {
  constexpr std::int64_t tile = 32;
  const std::int64_t rows = shape.front(), columns = shape.back();
  const std::int64_t planes = element_count(shape) / rows / columns;
  const std::int64_t bands = divided_up(rows, tile);
  const auto copy_band = [=, &shape](std::int64_t plane, std::int64_t top) {
    std::int64_t from_plane = 0;
    std::int64_t rest = plane;
    for (std::size_t axis = shape.size() - 2; axis > 0; --axis) {
      from_plane = from_plane * shape[axis] + rest % shape[axis];
      rest /= shape[axis];
    }
    for (std::int64_t left = 0; left < columns; left += tile) {
      for (std::int64_t row = top; row < std::min(top + tile, rows); ++row) {
        for (std::int64_t column = left; column < std::min(left + tile, columns); ++column) {
          std::memcpy(to + ((row * planes + plane) * columns + column) * size,
                      from + ((column * planes + from_plane) * rows + row) * size, size);
        }
      }
    }
  };
  parallel_spans(bands * planes, 1 + (1 << 13) / columns, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t task = begin; task < end; ++task) copy_band(task % planes, task / planes * tile);
  });
}

HostArray row_major(const HostArray& column_major) {
  HostArray result(column_major.dtype(), column_major.shape());
  const auto* from = static_cast<const std::byte*>(column_major.data());
  auto* to = static_cast<std::byte*>(result.data());
  switch (result.dtype().size()) {
    case 1: copy_to_row_major<1>(from, to, result.shape()); break;
    case 2: copy_to_row_major<2>(from, to, result.shape()); break;
    case 4: copy_to_row_major<4>(from, to, result.shape()); break;
    case 8: copy_to_row_major<8>(from, to, result.shape()); break;
    default: copy_to_row_major<16>(from, to, result.shape());
  }
  return result;
}

void check_length(const InputFile& file, const NpyHeader& header) {
  std::int64_t needed = 0;
  try {
    needed = checked_size(header.shape, header.dtype) * header.dtype.size();
  } catch (const ArgumentError& error) {
    file.refuse("{}", error.what());
  }
  const std::int64_t present = file.size() - header.data_offset;
  if (present != needed) {
    file.refuse("{}: {} of shape {} takes {} bytes, but {} follow the header",
                present < needed ? "it is truncated" : "it is damaged or holds more than one array",
                header.dtype.name(), shape_text(header.shape), needed, present);
  }
}

DType file_type(DType asked) {
  if (asked.kind() == DType::Kind::real) return float64;
  return asked.kind() == DType::Kind::complex ? complex128 : asked.component();
}

/// The components of `data` in another type, scaled as `load` scales a picture.
HostArray components_as(DType type, const std::filesystem::path& path, const HostView& data, bool clip) {
  const std::string operation = "cannot write " + path.string();
  Conversion conversion = conversion_for(data, type, operation);
  conversion.clip = clip;
  // Counts that a filter has made fractions of are rounded, as in the other formats.
  conversion.round = conversion.round || clip || (data.image() && data.image()->depth <= 16);
  HostArray result(type, {data.size() * data.dtype().width()});
  try {
    convert(data.data(), data.dtype(), result.data(), type, result.size(), conversion);
  } catch (const ArgumentError& error) {
    if (clip) throw;
    fail("{}; `clip` writes the nearest value that fits", error.what());
  }
  return result;
}

}  // namespace

HostArray read_npy(const InputFile& file) {
  const NpyHeader header = read_npy_header(file);
  check_length(file, header);
  HostArray array(header.dtype, header.shape);
  file.read(header.data_offset, array.data(), array.nbytes());
  decode_in_place(array, header.swapped);
  if (header.fortran_order && header.shape.size() > 1 && array.size() > 0) return row_major(array);
  return array;
}

Array map_npy(const InputFile& file, std::optional<Device> device) {
  if (file.bytes(0, std::ssize(npy_signature)) != npy_signature)
    file.refuse("only a .npy file can be mapped");
  NpyHeader header = read_npy_header(file);
  check_length(file, header);
  if (header.swapped)
    file.refuse("its byte order is not this machine's, so it cannot be mapped; read it without `mmap`");
  if (header.data_offset % 16 != 0)
    file.refuse("its data is not aligned, so it cannot be mapped; read it without `mmap`");
  void* start = mmap(nullptr, file.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     fileno(file.stream()), 0);
  if (start == MAP_FAILED) file.refuse("it cannot be mapped: {}", std::generic_category().message(errno));
  std::shared_ptr<void> mapping(start, [bytes = file.size()](void* pages) { munmap(pages, bytes); });
  auto block = std::make_shared<HostBlock>(static_cast<std::byte*>(start) + header.data_offset,
                                           file.size() - header.data_offset, std::move(mapping));
  if (header.fortran_order) std::ranges::reverse(header.shape);
  const Array array =
      View::over(std::make_shared<Storage>(std::move(block), home_on(device)), header.dtype, header.shape);
  return header.fortran_order ? transpose(array) : array;
}

void write_npy(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const DType type = file_type(options.dtype.value_or(data.dtype()));
  Shape shape = data.shape();
  if (data.dtype().width() > 1) shape.push_back(data.dtype().width());
  const std::string header = npy_header(type, shape);
  std::optional<HostArray> changed;
  if (type != data.dtype().component()) changed = components_as(type, path, data, options.clip);
  const HostView& values = changed ? changed->view() : data;
  // replace_file reports a stream that has failed.
  replace_file(path, Durability::synced, [&](std::FILE* stream) {
    std::fwrite(header.data(), 1, header.size(), stream);
    if (values.size() > 0) std::fwrite(values.data(), 1, values.nbytes(), stream);
  });
}

}  // namespace kernlink::io

void kernlink::detail::write_npy_parts(
    const std::filesystem::path& path, DType type, Shape shape,
    const std::function<void(const std::filesystem::path&, std::int64_t)>& fill) {
  if (&io::writer_for(path) != &io::write_npy)
    fail<FileError>("cannot write {}: only a .npy file can be written in parts", path.string());
  if (type.width() > 1) shape.push_back(type.width());
  const std::string header = io::npy_header(type.component(), shape);
  replace_file(path, Durability::synced, [&](std::FILE* file, const std::filesystem::path& partial) {
    std::fwrite(header.data(), 1, header.size(), file);
    std::fflush(file);
    fill(partial, std::ssize(header));
  });
}
