#pragma once

#include <array>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>

#include "io/display.hpp"
#include "io/tiff_decoder.hpp"
#include "io/tiff_directory.hpp"
#include "kernlink/host_array.hpp"

// TIFF itself knows only pages. ImageJ, OME, MetaMorph and tifffile each have a way to say what array the
// pages make, and each has a file here that reads it, and for all but MetaMorph's, writes it.
namespace kernlink::io {

/// The key of a note, "imagej" or "ome", that says how a stack was described, and will be again.
inline constexpr const char* tiff_layout_note = "tiff.layout";

/// A file that is being read.
struct TiffContents {
  const InputFile& file;
  /// That of the first page.
  const TiffDirectory& directory;
  std::string description;
  TiffPage page;
  /// The directories that are not thumbnails or masks.
  std::vector<std::int64_t> pages;
  /// The height and the width, with the spacing that the resolution gives.
  std::array<ImageAxis, 2> plane;
  /// What all directories and their values take in the file.
  double directory_bytes;
};

/// The array that a file's pages make.
struct TiffStack {
  /// Every axis but that of a pixel's samples.
  std::vector<ImageAxis> axes;
  Shape shape;
  /// The directory of each page in the array's order. Empty if that is the file's order.
  std::vector<std::int64_t> directories = {};
  /// Whether pages may follow the first with no directories of their own.
  bool may_have_one_directory = false;
  /// Whether `shape` takes in every sample, in the order in which they are stored. A last axis 'C' is then
  /// the channel axis.
  bool is_flat = false;
  /// Whether there is a channel axis even for one sample.
  bool has_channel_axis = false;
  /// Whether a pixel's samples are measured channels, though the page calls them RGB and alpha.
  bool has_measured_samples = false;
  /// Whether the samples are RGB, but counts rather than a picture.
  bool has_rgb_counts = false;
  /// The value of white, where the type does not imply it.
  std::optional<double> white = {};
  ImageMetadata metadata = {};

  /// One page, to which axes are then added.
  explicit TiffStack(const TiffContents& contents)
      : axes(contents.plane.begin(), contents.plane.end()),
        shape{contents.page.height, contents.page.width} {}
  /// How many such pages fill it. That is not a whole number if the stack is about other pages.
  double pages(const TiffPage& page) const;
  /// Adds an axis before all others, unless it would have one entry.
  void add_slower_axis(ImageAxis axis, std::int64_t extent) {
    if (extent == 1) return;
    axes.insert(axes.begin(), std::move(axis));
    shape.insert(shape.begin(), extent);
  }
};

// Each gives nothing for a file that is not of its kind, or whose description is about other pages, as when
// another program has copied it. Each throws FileError for a description that is damaged.
std::optional<TiffStack> read_ome_stack(const TiffContents& contents);
std::optional<TiffStack> read_imagej_stack(const TiffContents& contents);
std::optional<TiffStack> read_metamorph_stack(const TiffContents& contents);
std::optional<TiffStack> read_shaped_stack(const TiffContents& contents);

bool is_ome_description(std::string_view text);
bool is_imagej_description(std::string_view text);
bool is_shaped_description(std::string_view text);
/// Whether it is tifffile's, of an array that lists only its first page.
bool is_one_directory_description(std::string_view text);

/// An image that is being written.
struct TiffImage {
  ImageProperties image;
  /// Every axis but the channel axis. The last two are a page's rows and columns.
  std::vector<ImageAxis> axes;
  Shape shape;
  /// In a pixel.
  int samples;
  /// In the file.
  DType type;

  /// The extent of the axis of that name, or 1.
  std::int64_t extent_of(char name) const;
  /// The axis of that name, or one of unknown spacing.
  ImageAxis axis_named(char name) const;
  std::int64_t pages() const;
  /// One for each measured channel, or none.
  std::span<const ImageChannel> channels() const;
};

// Each gives the fields that the first page gains, or nothing if its kind cannot hold the image.
std::optional<TiffFields> ome_fields(const TiffImage& written);
std::optional<TiffFields> imagej_fields(const TiffImage& written);
/// It holds any image, and gives no field where the pages and their resolution say all.
TiffFields shaped_fields(const TiffImage& written);

/// What a description leaves unsaid, as a JSON object. `holds_spacing` tells the axes whose spacing it says.
nlohmann::json own_keys(const TiffImage& written, const std::function<bool(const ImageAxis&)>& holds_spacing);
/// Throws the JSON library's exception for keys of other types than those that `own_keys` gives.
void read_own_keys(const nlohmann::json& own, TiffStack& stack);
/// On one line, in ASCII.
std::string json_text(const nlohmann::json& value);

}  // namespace kernlink::io
