#include "io/tiff_encoder.hpp"

#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "io/tiff_compression.hpp"
#include "io/tiff_library.hpp"

namespace kernlink::io {
namespace {

/// libtiff encodes only into a file, so each strip is the start of one that is kept in memory.
std::string compressed_strip(std::span<const std::uint8_t> strip, std::int64_t row_bytes,
                             const TiffFields& fields) {
  const Libtiff& api = libtiff();
  std::string written;
  const auto append = [](thandle_t file, void* bytes, tmsize_t count) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), count);
    return count;
  };
  const auto end_of = [](thandle_t file) -> toff_t { return static_cast<std::string*>(file)->size(); };
  const auto seek = [](thandle_t file, toff_t /*offset*/, int /*from*/) -> toff_t {
    return static_cast<std::string*>(file)->size();
  };
  const auto read_nothing = [](thandle_t /*file*/, void* /*bytes*/, tmsize_t /*count*/) -> tmsize_t {
    return 0;
  };
  // In this mode libtiff would write a directory as it cleans up, were the file not made read-only first.
  const auto clean_up = [&](TIFF* tiff) { api.TIFFSetMode(tiff, 0), api.TIFFCleanup(tiff); };
  const std::unique_ptr<TIFF, decltype(clean_up)> tiff(
      api.TIFFClientOpenExt(
          "the strip", "wm", &written, read_nothing, append, seek, [](thandle_t /*file*/) { return 0; },
          end_of, nullptr, nullptr, nullptr),
      clean_up);
  bool is_done = tiff != nullptr;
  const auto set = [&](int tag, double value) {
    is_done = is_done && api.TIFFSetField(tiff.get(), tag, static_cast<std::uint32_t>(value)) != 0;
  };
  for (const int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLESPERPIXEL,
                        TIFFTAG_PLANARCONFIG, TIFFTAG_COMPRESSION, TIFFTAG_PREDICTOR}) {
    if (fields.contains(tag)) set(tag, fields.at(tag).number());
  }
  const std::int64_t rows = std::ssize(strip) / row_bytes;
  set(TIFFTAG_IMAGELENGTH, static_cast<double>(rows));
  // Encoding may change the bytes that it is given.
  std::vector<std::uint8_t> copy(strip.begin(), strip.end());
  const std::size_t header = written.size();
  if (!is_done || api.TIFFWriteEncodedStrip(tiff.get(), 0, copy.data(), std::ssize(copy)) < 0)
    fail<FileError>("libtiff could not compress the pixels");
  return written.substr(header);
}

}  // namespace

int tiff_compression_code(std::string_view name) {
  constexpr std::array codes{COMPRESSION_NONE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_LZW, COMPRESSION_ZSTD,
                             COMPRESSION_PACKBITS};
  const int code = codes.at(choice_of(name, {"none", "deflate", "lzw", "zstd", "packbits"}, "`compression`"));
  if (code != COMPRESSION_NONE && libtiff().TIFFIsCODECConfigured(code) == 0)
    fail("this libtiff was built without {} compression", TiffCompression::of(code).name);
  return code;
}

std::vector<std::string> compressed_strips(const std::vector<std::span<const std::uint8_t>>& strips,
                                           std::int64_t row_bytes, const TiffFields& fields) {
  std::vector<std::string> all(strips.size());
  parallel_for(std::ssize(strips),
               [&](std::int64_t index) { all[index] = compressed_strip(strips[index], row_bytes, fields); });
  return all;
}

}  // namespace kernlink::io
