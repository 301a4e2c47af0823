#pragma once

#include <tiffio.h>

#include <memory>
#include <string>
#include <vector>

#include "io/input_file.hpp"

namespace kernlink::io {

/// What one page holds, in TIFF's codes. The pages of a stack agree in all of it.
struct TiffPage {
  std::int64_t width;
  std::int64_t height;
  /// In a pixel.
  int samples;
  int bits;
  int format;
  int photometric;
  int orientation;
  /// Whether each of several samples has a plane of its own.
  bool planar;
  /// How many samples are no part of the colour, and what the last of them is.
  int extras;
  int last_extra;

  friend bool operator==(const TiffPage&, const TiffPage&) = default;
};

/// Throws FileError, which names it, for a compression that libtiff cannot decode.
void require_tiff_codec(const InputFile& file, int compression);

/// Goes through a file's directories with libtiff, which is opened at first use. Every call may throw
/// FileError.
class TiffDecoder {
 public:
  explicit TiffDecoder(const InputFile& file);
  TiffDecoder(const TiffDecoder&) = delete;
  TiffDecoder& operator=(const TiffDecoder&) = delete;

  /// Makes a directory the current one. That is quick for the first, and for the next.
  void go_to(std::int64_t directory);

  TiffPage page() const;
  /// Red, green and blue for each value, or nothing.
  std::vector<std::uint16_t> colour_map(const TiffPage& page) const;
  /// The fewest bytes of the file that can hold the page. Refuses a page whose strips hold fewer.
  double least_bytes(const TiffPage& page) const;
  /// The bytes of the page's samples before compression.
  double page_bytes(const TiffPage& page) const { return tiles_of(page).page_bytes; }
  /// Where in the file the page's pixels start and end.
  std::pair<std::int64_t, std::int64_t> pixel_bounds() const;

  /// How many cores are worth starting for so many pages like this one.
  int useful_cores(const TiffPage& page, std::int64_t pages) const;
  /// The most that `read_samples` uses.
  int cores = 1;

  /// How `read_samples` lays a page out.
  struct Layout {
    /// The bytes of one sample.
    std::int64_t size;
    /// Whether the samples of a planar page stay in planes, rather than come together in pixels.
    bool keeps_planes = false;
  };
  /// Reads the page, or with a `follower` of 1 or more, one of those that have no directory.
  void read_samples(const TiffPage& page, const Layout& layout, std::int64_t follower, std::uint8_t* out);
  /// Has libtiff make 8-bit RGB of the page.
  void read_as_rgb(const TiffPage& page, std::uint8_t* out);

 private:
  /// A page's tiles. Strips are tiles as wide as the page.
  struct Tiles {
    bool tiled;
    std::int64_t width;
    std::int64_t height;
    std::int64_t row_bytes;
    /// Of the whole page, before compression.
    double page_bytes;
  };

  /// Every `count`th tile, from `index` on.
  struct Share {
    std::int64_t index;
    std::int64_t count;
  };

  void read_share(const TiffPage& page, const Layout& layout, std::int64_t follower, Share share,
                  std::uint8_t* out);
  template <class T>
  T field(std::uint32_t tag, T otherwise = 0) const;
  Tiles tiles_of(const TiffPage& page) const;
  std::uint32_t tile_count() const;
  void read_tile(const TiffPage& page, const Tiles& tiles, std::uint32_t tile, std::int64_t follower,
                 std::uint8_t* out, std::int64_t bytes);
  void require(bool holds) const;

  const InputFile& file_;
  /// libtiff's first error, or warning that it made pixels up.
  std::string error_;
  std::uint64_t position_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;
  std::int64_t directory_ = 0;
};

}  // namespace kernlink::io
