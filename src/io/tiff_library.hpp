#pragma once

#include <tiffio.h>

#include "base/shared_library.hpp"
#include "kernlink/error.hpp"

namespace kernlink::io {

/// With its codecs it would add a tenth to the start of every program, so it is opened at first use.
struct Libtiff {
  SharedLibrary library{{bundled_or_system("libtiff.so.6")}};

  KERNLINK_IMPORT(TIFFOpenOptionsAlloc);
  KERNLINK_IMPORT(TIFFOpenOptionsFree);
  KERNLINK_IMPORT(TIFFOpenOptionsSetErrorHandlerExtR);
  KERNLINK_IMPORT(TIFFOpenOptionsSetWarningHandlerExtR);
  KERNLINK_IMPORT(TIFFClientOpenExt);
  KERNLINK_IMPORT(TIFFCleanup);
  KERNLINK_IMPORT(TIFFIsCODECConfigured);
  KERNLINK_IMPORT(TIFFGetFieldDefaulted);
  KERNLINK_IMPORT(TIFFReadDirectory);
  KERNLINK_IMPORT(TIFFSetDirectory);
  KERNLINK_IMPORT(TIFFIsByteSwapped);
  KERNLINK_IMPORT(TIFFIsTiled);
  KERNLINK_IMPORT(TIFFNumberOfStrips);
  KERNLINK_IMPORT(TIFFNumberOfTiles);
  KERNLINK_IMPORT(TIFFGetStrileOffset);
  KERNLINK_IMPORT(TIFFGetStrileByteCount);
  KERNLINK_IMPORT(TIFFReadEncodedStrip);
  KERNLINK_IMPORT(TIFFReadEncodedTile);
  KERNLINK_IMPORT(TIFFSetField);
  KERNLINK_IMPORT(TIFFSetMode);
  KERNLINK_IMPORT(TIFFWriteEncodedStrip);
  KERNLINK_IMPORT(TIFFRGBAImageOK);
  KERNLINK_IMPORT(TIFFReadRGBAImageOriented);
};

inline const Libtiff& libtiff() { return opened<Libtiff, FileError>("libtiff", "libtiff6"); }

}  // namespace kernlink::io
