#include "io/tiff_compression.hpp"

#include <fmt/format.h>
#include <tiff.h>

#include "io/inflate.hpp"

namespace kernlink::io {

TiffCompression TiffCompression::of(int code) {
  // For a method that sets no bound of its own.
  constexpr double limit = 65536;
  if (is_fax_compression(code)) return {"CCITT fax", limit};
  switch (code) {
    case COMPRESSION_NONE: return {"none", 1};
    // Two bytes give a run of 128.
    case COMPRESSION_PACKBITS: return {"PackBits", 64};
    // A code of 12 bits stands for at most 4096 bytes.
    case COMPRESSION_LZW: return {"LZW", 2731};
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return {"Deflate", max_deflate_ratio};
    // A block of 64 samples takes at least a bit, and colour may be subsampled.
    case COMPRESSION_JPEG: return {"JPEG", 2048};
    case COMPRESSION_OJPEG: return {"old-style JPEG", limit};
    case 34892: return {"DNG's lossy JPEG", limit};
    case 33003:
    case 33004:
    case 33005:
    case 34712: return {"JPEG 2000", limit};
    case 22610:
    case 34934: return {"JPEG XR", limit};
    case 50002:
    case 52546: return {"JPEG XL", limit};
    case 34661: return {"JBIG", limit};
    case COMPRESSION_SGILOG:
    case COMPRESSION_SGILOG24: return {"SGILog", limit};
    case 34887: return {"LERC", limit};
    case 34925: return {"LZMA", limit};
    case 34926:
    case 50000: return {"Zstandard", limit};
    case 34927:
    case 50001: return {"WebP", limit};
    case 34933: return {"PNG", limit};
    case 48124: return {"Jetraw", limit};
    case 65000:
    case 65001:
    case 65002: return {"EER", limit};
    default: return {fmt::format("method {}", code), limit};
  }
}

bool is_fax_compression(int code) {
  return code == COMPRESSION_CCITTRLE || code == COMPRESSION_CCITTFAX3 || code == COMPRESSION_CCITTFAX4 ||
         code == COMPRESSION_CCITTRLEW;
}

}  // namespace kernlink::io
