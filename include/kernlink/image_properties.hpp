#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace kernlink {

enum class ColorSpace { gray, rgb };

/// One axis of an image, other than its channel axis.
struct ImageAxis {
  /// 'Y' is the height, 'X' the width, 'Z' depth, 'T' time, 'C' channels that are whole planes, and 'I' pages
  /// of no known meaning. A file may bring other capital letters.
  char name = 'I';
  /// The distance between neighbours in `unit`, or 0 if it is not known.
  double spacing = 0;
  /// As the file spells it, such as "µm", "um", "inch" or "s". Empty if the file names none.
  std::string unit = {};

  friend bool operator==(const ImageAxis&, const ImageAxis&) = default;
};

/// What a format says that only its own reader and writer need to understand, as bytes by name.
using ImageNotes = std::map<std::string, std::string>;

struct ImageChannel {
  std::string name = {};
  /// How it is displayed, and the like.
  ImageNotes notes = {};

  friend bool operator==(const ImageChannel&, const ImageChannel&) = default;
};

/// What a file holds beside its pixels, and gets back when the image is written.
struct ImageMetadata {
  std::string icc_profile = {};
  /// As in a JPEG, from "Exif\0\0" on.
  std::string exif = {};
  /// One for each measured channel, or none.
  std::vector<ImageChannel> channels = {};
  ImageNotes notes = {};

  friend bool operator==(const ImageMetadata&, const ImageMetadata&) = default;
};

/// What makes an array an image. By default that is a picture of [pages x] height x width [x channels].
struct ImageProperties {
  /// Whether it has axes beside its height, width and channel axis.
  bool page_axis = false;
  /// Whether the last axis holds a pixel's channels. False for plain gray, and for a vector type, whose
  /// components are the channels.
  bool channel_axis = false;
  ColorSpace color_space = ColorSpace::gray;
  /// Whether the last channel is opacity.
  bool alpha = false;
  /// Bits per sample in the file that it came from, and in the one that it is written to.
  int depth = 8;
  /// The value of white.
  double range = 255;
  /// Whether that file's samples are signed integers.
  bool signed_samples = false;
  /// Whether the values are measurements, which are never rescaled. Otherwise it is a picture, whose values
  /// are shares of `range`.
  bool counts = false;
  /// Every axis but the channel axis, slowest first, with 'Y' before 'X'. Empty stands for "YX", or "IYX"
  /// with a page axis, of unknown spacing. `all_axes` fills that in.
  std::vector<ImageAxis> axes = {};
  /// Null if there is none. It is shared because every view of the image has a copy of these properties.
  std::shared_ptr<const ImageMetadata> metadata = {};

  /// One for each axis of the array. A channel axis is 'C' if it holds measured channels, and 'S' if it holds
  /// the samples of a colour or an alpha.
  std::vector<ImageAxis> all_axes() const;
  /// Their names, such as "ZCYX".
  std::string axis_names() const;

  /// Compares the metadata by its contents.
  bool operator==(const ImageProperties& other) const;
};

}  // namespace kernlink
#pragma GCC visibility pop
