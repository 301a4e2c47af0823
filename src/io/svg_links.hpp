#pragma once

#include <string>
#include <vector>

#include "io/input_file.hpp"

namespace kernlink::io {

/// The contents of the `data:` links that an SVG's drawing uses. Throws FileError if it uses a link to
/// another file, since it would come out without that part. Links in what is hidden or unused do not count.
std::vector<std::string> embedded_svg_parts(const InputFile& file, const std::string& text);

}  // namespace kernlink::io
