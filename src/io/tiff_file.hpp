#pragma once

#include <tiffio.h>

#include <string>

#include "base/shared_library.hpp"

namespace kernlink::io {

/// With its codecs it would add a tenth to the start of every program, so it is opened at first use.
struct Libtiff {
  SharedLibrary library{{"libtiff.so.6"}};

  KERNLINK_IMPORT(TIFFOpenOptionsAlloc);
  KERNLINK_IMPORT(TIFFOpenOptionsFree);
  KERNLINK_IMPORT(TIFFOpenOptionsSetErrorHandlerExtR);
  KERNLINK_IMPORT(TIFFOpenOptionsSetWarningHandlerExtR);
  KERNLINK_IMPORT(TIFFFdOpenExt);
  KERNLINK_IMPORT(TIFFCleanup);
  KERNLINK_IMPORT(TIFFGetFieldDefaulted);
  KERNLINK_IMPORT(TIFFSetField);
  KERNLINK_IMPORT(TIFFReadDirectory);
  KERNLINK_IMPORT(TIFFSetDirectory);
  KERNLINK_IMPORT(TIFFWriteDirectory);
  KERNLINK_IMPORT(TIFFIsTiled);
  KERNLINK_IMPORT(TIFFComputeStrip);
  KERNLINK_IMPORT(TIFFComputeTile);
  KERNLINK_IMPORT(TIFFReadEncodedStrip);
  KERNLINK_IMPORT(TIFFReadEncodedTile);
  KERNLINK_IMPORT(TIFFRGBAImageOK);
  KERNLINK_IMPORT(TIFFReadRGBAImageOriented);
  KERNLINK_IMPORT(TIFFWriteRawStrip);
};

/// libtiff's state for a descriptor that someone else closes. It keeps the first error, and prints nothing.
class TiffFile {
 public:
  /// `handle` is null if that fails.
  TiffFile(int descriptor, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile();

  template <class T>
  T field(std::uint32_t tag, T otherwise = 0) const {
    api.TIFFGetFieldDefaulted(handle, tag, &otherwise);
    return otherwise;
  }

  const Libtiff& api;
  TIFF* handle = nullptr;
  std::string error;
};

}  // namespace kernlink::io
