#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "kernlink/host_array.hpp"

namespace kernlink::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

struct NpyHeader {
  DType dtype = uint8;
  /// Whether the byte order is the opposite of this machine's.
  bool swapped = false;
  bool fortran_order = false;
  /// Not checked yet: it may be too large for an array.
  Shape shape;
  std::int64_t data_offset = 0;
};

/// Reads versions 1 to 3. Throws FileError, also for an element type that Kernlink lacks.
NpyHeader read_npy_header(const InputFile& file);
/// All that precedes the data of a row-major array in this machine's byte order. `type` is not a vector.
std::string npy_header(DType type, const Shape& shape);

}  // namespace kernlink::io
