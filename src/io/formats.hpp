#pragma once

#include <filesystem>

#include "io/input_file.hpp"
#include "kernlink/io.hpp"

// A reader is given a file that starts with its format's signature. A writer checks its data before it
// touches the disk.
namespace kernlink::io {

HostArray read_png(const InputFile& file);
HostArray read_jpeg(const InputFile& file);
/// A view of the file's data, which is not read until it is used.
Array map_npy(const InputFile& file, std::optional<Device> device);
HostArray read_npy(const InputFile& file);
HostArray read_tiff(const InputFile& file);
HostArray read_pnm(const InputFile& file);
HostArray read_csv(const InputFile& file);
HostArray read_svg(const InputFile& file);

using Writer = void(const std::filesystem::path& path, const HostView& data, const WriteOptions& options);
Writer write_png;
Writer write_jpeg;
Writer write_npy;
Writer write_tiff;
Writer write_pnm;
Writer write_csv;

/// Whether it starts as a TIFF does.
bool is_tiff(const InputFile& file);
/// Whether its extension does.
bool names_a_format(const std::filesystem::path& path);
/// Throws ArgumentError for an extension that names no format.
Writer& writer_for(const std::filesystem::path& path);

}  // namespace kernlink::io
