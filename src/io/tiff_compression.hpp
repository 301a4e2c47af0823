#pragma once

#include <string>

namespace kernlink::io {

struct TiffCompression {
  std::string name;
  /// The most bytes of pixels that one byte of the file may give.
  double max_ratio;

  /// From the value of the Compression tag.
  static TiffCompression of(int code);
};

/// Whether it is one of the compressions for faxes and scanned documents.
bool is_fax_compression(int code);

}  // namespace kernlink::io
