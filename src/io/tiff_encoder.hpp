#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/tiff_directory.hpp"

namespace kernlink::io {

/// The value of the Compression tag for one of `WriteOptions`' names. Throws ArgumentError for another name.
int tiff_compression_code(std::string_view name);

/// Each of `strips`, which are whole rows of `row_bytes`, compressed as a page with these fields says. It
/// uses all cores. Throws FileError.
std::vector<std::string> compressed_strips(const std::vector<std::span<const std::uint8_t>>& strips,
                                           std::int64_t row_bytes, const TiffFields& fields);

}  // namespace kernlink::io
