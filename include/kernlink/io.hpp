#pragma once

#include <filesystem>
#include <optional>

#include "kernlink/create.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

struct ReadOptions {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
  /// Whether to map a `.npy` file rather than copy it. Writing the array never changes the file, which must
  /// stay as it is while the array lives.
  bool mmap = false;
};

/// Reads a PNG, JPEG, TIFF, PNM, SVG, CSV or `.npy` file, and uploads nothing. Another type is reached as by
/// `load`. Throws FileError for a file that is missing, damaged or too large.
Array read(const std::filesystem::path& path, const ReadOptions& options = {});
/// The same as host data, in the file's own type.
HostArray read_host(const std::filesystem::path& path);

struct WriteOptions {
  /// The type in the file. By default floats stay floats where the format has them, and an image otherwise
  /// goes back to its own depth. Only a picture is rescaled to it.
  std::optional<DType> dtype = {};
  /// Whether values that the file cannot hold are clipped rather than refused.
  bool clip = false;
  /// For JPEG, from 1 to 100.
  int quality = 95;
  /// For TIFF: "none", "deflate", "lzw", "zstd" or "packbits". None of them loses anything.
  std::string compression = "none";
};

/// Writes the format that the extension names. If it fails, a file that was there stays whole.
/// Throws ArgumentError for data that the format cannot hold, and FileError.
void write(const std::filesystem::path& path, const Array& array, const WriteOptions& options = {});
void write(const std::filesystem::path& path, const HostView& data, const WriteOptions& options = {});

namespace detail {
// For the command line and `kernlink::mpi` alone.
/// As safely as `write`. `fill` is given a new file that holds only the header, and where its data starts.
void write_npy_parts(const std::filesystem::path& path, DType type, Shape shape,
                     const std::function<void(const std::filesystem::path&, std::int64_t)>& fill);
/// Maps the file if it can be, and otherwise reads it.
Array map_or_read(const std::filesystem::path& path, std::optional<Device> device = {});
/// Gives `write` every value as nested lists, in parts, with each row after the first indented.
void print_values(const HostView& data, std::size_t indent,
                  const std::function<void(std::string_view)>& write);
void require_writable_format(const std::filesystem::path& path);
/// As safely as `write`.
void write_text(const std::filesystem::path& path, std::string_view text);
}  // namespace detail

}  // namespace kernlink
#pragma GCC visibility pop
