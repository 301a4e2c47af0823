#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>

#include "kernlink/texture.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

struct VolumeOptions {
  /// Pages, height and width. A raw file needs it, and any other is checked against it.
  Shape shape = {};
  /// A raw file's type, which is uint8 by default. Any other file is converted to it.
  std::optional<DType> dtype = {};
  /// The bytes before a raw file's voxels.
  std::int64_t offset = 0;
  bool big_endian = false;
  std::optional<Device> device = {};
};

/// Reads a `.npy` file or a TIFF of one or more pages, or else raw voxels, and uploads nothing. Channels are
/// a fourth axis. Throws FileError, also for a raw file whose size does not fit its shape.
/// @native
Array read_volume(const std::filesystem::path& path, const VolumeOptions& options = {});

/// The first page is on top. From an elevation of 90 and an azimuth of 0, pages lie as pictures do.
/// @python shape
struct RenderOptions {
  /// The picture's height and width.
  Shape shape = {512, 512};
  /// In degrees, around the axis of the pages.
  double azimuth = 30;
  /// In degrees, above the pages.
  double elevation = 20;
  /// At 1, the volume fits the picture from every side.
  double zoom = 1;
  /// The field of view in degrees. At 0 the rays are parallel.
  double fov = 30;
  /// A voxel's size along each axis. Zeros stand for the volume's own spacing, or cubes if it has none.
  std::array<double, 3> spacing = {0, 0, 0};
  /// The values at the two ends of `transfer`. By default the least and the greatest that are finite.
  std::optional<std::array<double, 2>> window = {};
  /// "gray", "bone" or "fire", or evenly spaced rows of red, green, blue and opacity, from 0 to white.
  std::variant<std::string, Array> transfer = "gray";
  /// The optical depth of the volume's longest side, where the opacity is 1.
  double density = 20;
  double brightness = 1;
  /// "composite", or "maximum" for the colour of the greatest value along each ray.
  std::string mode = "composite";
  /// The distance between samples, in voxels.
  double step = 1;
};

/// An 8-bit RGB picture of a volume of pages x height x width, on black. On a GPU, a texture with the linear
/// filter saves the copy that each picture of an array makes.
Array render_volume(const Array& volume, const RenderOptions& options = {});
Array render_volume(const Texture& volume, const RenderOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
