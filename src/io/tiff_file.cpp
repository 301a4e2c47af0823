#include "io/tiff_file.hpp"

#include <array>

namespace kernlink::io {

TiffFile::TiffFile(int descriptor, const char* mode)
    : api(opened<Libtiff, FileError>("libtiff", "libtiff6")) {
  const TIFFErrorHandlerExtR keep = [](TIFF*, void* first, const char*, const char* format,
                                       va_list arguments) {
    std::array<char, 256> message{};
    std::vsnprintf(message.data(), message.size(), format, arguments);
    if (auto* kept = static_cast<std::string*>(first); kept != nullptr && kept->empty())
      *kept = message.data();
    return 1;
  };
  TIFFOpenOptions* options = api.TIFFOpenOptionsAlloc();
  api.TIFFOpenOptionsSetErrorHandlerExtR(options, keep, &error);
  api.TIFFOpenOptionsSetWarningHandlerExtR(options, keep, nullptr);
  handle = api.TIFFFdOpenExt(descriptor, "the file", mode, options);
  api.TIFFOpenOptionsFree(options);
}

TiffFile::~TiffFile() {
  if (handle != nullptr) api.TIFFCleanup(handle);
}

}  // namespace kernlink::io
