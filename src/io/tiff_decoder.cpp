#include "io/tiff_decoder.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/shape.hpp"
#include "base/thread_pool.hpp"
#include "io/byte_order.hpp"
#include "io/raster.hpp"
#include "io/tiff_compression.hpp"
#include "io/tiff_library.hpp"

namespace kernlink::io {
namespace {

int keep_first_error(TIFF* /*tiff*/, void* first, const char* /*module*/, const char* format,
                     va_list arguments) {
  std::array<char, 256> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  if (auto& kept = *static_cast<std::string*>(first); kept.empty()) kept = message.data();
  return 1;
}

/// The fax and JPEG decoders only warn where their data ends early, and make up the missing pixels.
int keep_grave_warning(TIFF* tiff, void* first, const char* module, const char* format, va_list arguments) {
  std::string warning;
  keep_first_error(tiff, &warning, module, format, arguments);
  const bool is_grave =
      warning.find("remature") != warning.npos || warning.starts_with("Improper JPEG strip");
  if (auto& kept = *static_cast<std::string*>(first); is_grave && kept.empty()) kept = warning;
  return 1;
}

/// Writes `count` samples of `bits` each as values of `size` bytes, `step` values apart.
void place_samples(const std::uint8_t* from, std::int64_t count, int bits, std::int64_t size,
                   std::int64_t step, std::uint8_t* to) {
  if (bits == size * 8 && step == 1) {
    std::memcpy(to, from, count * size);
    return;
  }
  for (std::int64_t index = 0; index < count; ++index, to += step * size) {
    if (bits == size * 8) {
      std::memcpy(to, from + index * size, size);
      continue;
    }
    std::uint16_t value = 0;
    for (std::int64_t bit = index * bits; bit < (index + 1) * bits; ++bit)
      value = value << 1 | (from[bit / 8] >> (7 - bit % 8) & 1);
    if (size == 1) *to = value;
    if (size == 2) std::memcpy(to, &value, 2);
  }
}

}  // namespace

void require_tiff_codec(const InputFile& file, int compression) {
  if (libtiff().TIFFIsCODECConfigured(compression) != 0) return;
  file.refuse(
      "its compression, {} (TIFF's code {}), is not supported by libtiff; save it uncompressed, or with LZW "
      "or "
      "Deflate",
      TiffCompression::of(compression).name, compression);
}

TiffDecoder::TiffDecoder(const InputFile& file) : file_(file), tiff_(nullptr, libtiff().TIFFCleanup) {
  const Libtiff& api = libtiff();
  TIFFOpenOptions* options = api.TIFFOpenOptionsAlloc();
  api.TIFFOpenOptionsSetErrorHandlerExtR(options, keep_first_error, &error_);
  api.TIFFOpenOptionsSetWarningHandlerExtR(options, keep_grave_warning, &error_);
  // Each decoder has its own place in the file, so that several can read at once.
  const auto read = [](thandle_t handle, void* out, tmsize_t count) {
    auto& self = *static_cast<TiffDecoder*>(handle);
    tmsize_t done = 0;
    for (ssize_t got = 1; done < count && got > 0; done += std::max<ssize_t>(got, 0)) {
      got = TEMP_FAILURE_RETRY(pread(fileno(self.file_.stream()), static_cast<char*>(out) + done,
                                     count - done, static_cast<off_t>(self.position_ + done)));
    }
    self.position_ += done;
    return done;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int from) {
    auto& self = *static_cast<TiffDecoder*>(handle);
    if (from == SEEK_END) offset += self.file_.size();
    return self.position_ = from == SEEK_CUR ? self.position_ + offset : offset;
  };
  const auto size = [](thandle_t handle) -> toff_t {
    return static_cast<TiffDecoder*>(handle)->file_.size();
  };
  // The file is not mapped, and its strips are not cut into smaller ones. It is never written.
  tiff_.reset(api.TIFFClientOpenExt(
      "the file", "rmc", this, read, read, seek, [](thandle_t /*handle*/) { return 0; }, size, nullptr,
      nullptr, options));
  api.TIFFOpenOptionsFree(options);
  require(tiff_ != nullptr);
  error_.clear();
}

void TiffDecoder::go_to(std::int64_t directory) {
  if (directory < directory_) {
    require(libtiff().TIFFSetDirectory(tiff_.get(), 0) != 0);
    directory_ = 0;
  }
  for (; directory_ < directory; ++directory_) require(libtiff().TIFFReadDirectory(tiff_.get()) != 0);
  // What libtiff has said of fields that it then did without does no harm.
  error_.clear();
}

template <class T>
T TiffDecoder::field(std::uint32_t tag, T otherwise) const {
  libtiff().TIFFGetFieldDefaulted(tiff_.get(), tag, &otherwise);
  return otherwise;
}

void TiffDecoder::require(bool holds) const {
  if (holds) return;
  const int compression = tiff_ ? field<std::uint16_t>(TIFFTAG_COMPRESSION) : COMPRESSION_NONE;
  const std::string cause = error_.empty() ? "a part is missing" : error_;
  if (compression <= COMPRESSION_NONE) file_.refuse("its TIFF data is damaged or truncated ({})", cause);
  file_.refuse(
      "its TIFF data is damaged or truncated, or has a kind of {} compression that is not supported ({})",
      TiffCompression::of(compression).name, cause);
}

TiffPage TiffDecoder::page() const {
  std::uint16_t extras = 0, *kinds = nullptr;
  libtiff().TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const int samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const TiffPage page{
      .width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
      .height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
      .samples = samples,
      .bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE),
      .format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
      .photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
      .orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT),
      .planar = samples > 1 && field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
      .extras = extras,
      .last_extra = extras > 0 ? kinds[extras - 1] : EXTRASAMPLE_UNSPECIFIED};
  require(page.width > 0 && page.height > 0 && page.samples > 0 && page.bits > 0);
  check_pixel_count(file_, page.width, page.height);
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1)
    file_.refuse("it is a volume in one page, which is not supported; save it as pages");
  return page;
}

std::vector<std::uint16_t> TiffDecoder::colour_map(const TiffPage& page) const {
  std::array<std::uint16_t*, 3> parts{};
  if (page.photometric != PHOTOMETRIC_PALETTE || page.bits > 16 ||
      libtiff().TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_COLORMAP, parts.data(), &parts[1], &parts[2]) == 0)
    return {};
  std::vector<std::uint16_t> map;
  for (const std::uint16_t* part : parts) map.insert(map.end(), part, part + (1 << page.bits));
  return map;
}

TiffDecoder::Tiles TiffDecoder::tiles_of(const TiffPage& page) const {
  Tiles tiles{.tiled = libtiff().TIFFIsTiled(tiff_.get()) != 0, .width = page.width};
  if (tiles.tiled) {
    tiles.width = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    tiles.height = field<std::uint32_t>(TIFFTAG_TILELENGTH);
  } else {
    tiles.height = std::min<std::int64_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height);
  }
  require(tiles.width > 0 && tiles.height > 0);
  check_pixel_count(file_, tiles.width, tiles.height);
  const int planes = page.planar ? page.samples : 1;
  tiles.row_bytes = divided_up(tiles.width * (page.samples / planes) * page.bits, 8);
  const std::int64_t rows = tiles.tiled ? rounded_up(page.height, tiles.height) : page.height;
  tiles.page_bytes = static_cast<double>(tiles.row_bytes) * static_cast<double>(rows) *
                     static_cast<double>(divided_up(page.width, tiles.width) * planes);
  return tiles;
}

double TiffDecoder::least_bytes(const TiffPage& page) const {
  const Libtiff& api = libtiff();
  const Tiles tiles = tiles_of(page);
  const int compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  double least = tiles.page_bytes / TiffCompression::of(compression).max_ratio;
  // Subsampling leaves at least the luma.
  if (page.photometric == PHOTOMETRIC_YCBCR) least /= page.samples;
  // A fax spends at least a bit on each row.
  if (is_fax_compression(compression)) least = std::max(least, static_cast<double>(page.height) / 8);

  double held = 0;
  const auto size = static_cast<std::uint64_t>(file_.size());
  for (std::uint32_t tile = 0; tile < tile_count(); ++tile) {
    const std::uint64_t offset = api.TIFFGetStrileOffset(tiff_.get(), tile);
    const std::uint64_t bytes = api.TIFFGetStrileByteCount(tiff_.get(), tile);
    if (bytes == 0 || offset >= size) {
      held = 0;
      break;
    }
    held += static_cast<double>(std::min(bytes, size - offset));
  }
  if (held >= least) return least;
  const TiffCompression method = TiffCompression::of(compression);
  std::string limit;
  if (compression != COMPRESSION_NONE)
    limit = fmt::format(", as the limit for {} is {} bytes of pixels for each byte", method.name,
                        method.max_ratio);
  file_.refuse("it is truncated or damaged: its data cannot hold a page of {} x {} pixels{}", page.width,
               page.height, limit);
}

std::uint32_t TiffDecoder::tile_count() const {
  const Libtiff& api = libtiff();
  if (api.TIFFIsTiled(tiff_.get()) != 0) return api.TIFFNumberOfTiles(tiff_.get());
  return api.TIFFNumberOfStrips(tiff_.get());
}

std::pair<std::int64_t, std::int64_t> TiffDecoder::pixel_bounds() const {
  const Libtiff& api = libtiff();
  const auto size = static_cast<std::uint64_t>(file_.size());
  std::uint64_t start = size, end = 0;
  for (std::uint32_t tile = 0; tile < tile_count(); ++tile) {
    const std::uint64_t offset = std::min(api.TIFFGetStrileOffset(tiff_.get(), tile), size);
    start = std::min(start, offset);
    end = std::max(end, offset + std::min(api.TIFFGetStrileByteCount(tiff_.get(), tile), size - offset));
  }
  return {start, end};
}

void TiffDecoder::read_tile(const TiffPage& page, const Tiles& tiles, std::uint32_t tile,
                            std::int64_t follower, std::uint8_t* out, std::int64_t bytes) {
  const Libtiff& api = libtiff();
  if (follower > 0) {
    const auto start = static_cast<std::int64_t>(api.TIFFGetStrileOffset(tiff_.get(), tile));
    file_.read(start + follower * static_cast<std::int64_t>(tiles.page_bytes), out, bytes);
    if (api.TIFFIsByteSwapped(tiff_.get()) != 0 && page.bits % 8 == 0) swap_words(out, bytes, page.bits / 8);
    return;
  }
  const auto read = tiles.tiled ? api.TIFFReadEncodedTile : api.TIFFReadEncodedStrip;
  require(read(tiff_.get(), tile, out, bytes) >= bytes && error_.empty());
}

void TiffDecoder::read_samples(const TiffPage& page, const Layout& layout, std::int64_t follower,
                               std::uint8_t* out) {
  const std::int64_t shares =
      std::min<std::int64_t>(useful_cores(page, 1), std::min<std::int64_t>(cores, tile_count()));
  parallel_for(shares, [&](std::int64_t share) {
    if (share == 0) return read_share(page, layout, follower, {share, shares}, out);
    TiffDecoder helper(file_);
    helper.go_to(directory_);
    if (helper.page() != page) file_.refuse("it changed while it was read");
    helper.read_share(page, layout, follower, {share, shares}, out);
  });
}

int TiffDecoder::useful_cores(const TiffPage& page, std::int64_t pages) const {
  if (field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) return 1;
  const double quarter_megabytes = page_bytes(page) * static_cast<double>(pages) / (1 << 18);
  return static_cast<int>(std::clamp<double>(quarter_megabytes, 1, core_count()));
}

void TiffDecoder::read_share(const TiffPage& page, const Layout& layout, std::int64_t follower, Share share,
                             std::uint8_t* out) {
  const Tiles tiles = tiles_of(page);
  const int planes = page.planar ? page.samples : 1;
  // These count samples of the result.
  const std::int64_t pixel_step = page.planar && layout.keeps_planes ? 1 : page.samples;
  const std::int64_t plane_step = layout.keeps_planes ? page.width * page.height : 1;
  const std::int64_t sample_step = page.planar ? pixel_step : 1;
  const bool is_laid_out = !tiles.tiled && sample_step == 1 && page.bits == layout.size * 8;
  HostArray buffer(uint8, {is_laid_out ? 0 : tiles.height, tiles.row_bytes});
  auto* decoded = static_cast<std::uint8_t*>(buffer.data());

  std::uint32_t tile = 0;
  for (int plane = 0; plane < planes; ++plane) {
    for (std::int64_t top = 0; top < page.height; top += tiles.height) {
      const std::int64_t rows = std::min(tiles.height, page.height - top);
      for (std::int64_t left = 0; left < page.width; left += tiles.width, ++tile) {
        if (tile % share.count != share.index) continue;
        std::uint8_t* corner =
            out + (plane * plane_step + (top * page.width + left) * pixel_step) * layout.size;
        const std::int64_t bytes = (tiles.tiled ? tiles.height : rows) * tiles.row_bytes;
        read_tile(page, tiles, tile, follower, is_laid_out ? corner : decoded, bytes);
        const std::int64_t count = std::min(tiles.width, page.width - left) * (page.samples / planes);
        for (std::int64_t row = 0; row < rows && !is_laid_out; ++row) {
          place_samples(decoded + row * tiles.row_bytes, count, page.bits, layout.size, sample_step,
                        corner + row * page.width * pixel_step * layout.size);
        }
      }
    }
  }
}

void TiffDecoder::read_as_rgb(const TiffPage& page, std::uint8_t* out) {
  const Libtiff& api = libtiff();
  if (std::array<char, 1024> cause{}; api.TIFFRGBAImageOK(tiff_.get(), cause.data()) == 0)
    file_.refuse("its kind of colour is not supported ({})", cause.data());
  HostArray words(uint32, {page.height * page.width});
  // Asking for the page's own orientation leaves its rows as they are stored.
  const bool done =
      api.TIFFReadRGBAImageOriented(tiff_.get(), page.width, page.height,
                                    words.values<std::uint32_t>().data(), page.orientation, 1) != 0;
  // libtiff finds only now that it has no routine for some depths.
  if (!done && error_.starts_with("Sorry"))
    file_.refuse("its kind of colour is not supported with {} bits a sample", page.bits);
  require(done && error_.empty());
  for (const std::uint32_t word : words.values<std::uint32_t>()) {
    for (const int shift : {0, 8, 16}) *out++ = word >> shift;
  }
}

}  // namespace kernlink::io
