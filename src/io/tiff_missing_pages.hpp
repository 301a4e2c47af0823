#pragma once

#include "io/tiff_stack.hpp"

// A file may list fewer pages than it describes because it is cut short, because the others follow the first
// with no directories, or because a program copied the description along with a part of the stack.
namespace kernlink::io {

/// Whether the file is whole, and `stack` is the larger one that it was made from.
bool is_description_copied(const TiffContents& contents, const TiffStack& stack, TiffDecoder& decoder);

/// Throws FileError unless the file lists one page, and all its `count` pages follow each other uncompressed.
void require_followers(const TiffContents& contents, const TiffStack& stack, TiffDecoder& decoder,
                       std::int64_t count);

}  // namespace kernlink::io
