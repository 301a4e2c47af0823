#include "io/tiff_missing_pages.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/tiff_compression.hpp"

namespace kernlink::io {
namespace {

/// Writers leave up to so many bytes between the parts of a file.
constexpr std::int64_t max_padding = 16;

int compression_of(const TiffContents& contents) {
  return static_cast<int>(contents.directory.number(TIFFTAG_COMPRESSION, COMPRESSION_NONE));
}

/// Whether so many pages are left by picking or projecting along some of the stack's axes.
bool is_left_by_dropping_axes(const TiffStack& stack, std::int64_t pages) {
  std::set<std::int64_t> counts{1};
  for (const std::int64_t extent : std::span(stack.shape).first(stack.shape.size() - 2)) {
    for (const std::int64_t count : std::set(counts)) {
      if (extent <= pages / count) counts.insert(count * extent);
    }
  }
  return counts.contains(pages);
}

/// Where the next part of the file starts after the first page's pixels, or else where the file ends.
std::int64_t end_of_room(const TiffContents& contents, std::int64_t pixels_start) {
  const TiffDirectory& directory = contents.directory;
  std::set parts{directory.offset()};
  // Past 4 GB, ImageJ's offset of the next directory may have overflowed.
  if (contents.file.size() <= UINT32_MAX) parts.insert(directory.next());
  for (const auto& [tag, entry] : directory.entries()) parts.insert(entry.offset);
  const auto next = parts.upper_bound(pixels_start);
  if (next == parts.end()) return contents.file.size();
  return std::min(*next, contents.file.size());
}

/// Whether the listed pages leave more of the file unaccounted for than padding would.
bool has_remains_of_pages(const TiffContents& contents, TiffDecoder& decoder) {
  double rest = static_cast<double>(contents.file.size()) - contents.directory_bytes;
  for (const std::int64_t place : contents.pages) {
    decoder.go_to(place);
    const auto [start, end] = decoder.pixel_bounds();
    rest -= static_cast<double>(end - start + 4 * max_padding);
  }
  decoder.go_to(contents.pages.front());
  return rest > 0;
}

}  // namespace

bool is_description_copied(const TiffContents& contents, const TiffStack& stack, TiffDecoder& decoder) {
  if (!is_left_by_dropping_axes(stack, std::ssize(contents.pages))) return false;
  if (contents.pages.size() > 1) return !has_remains_of_pages(contents, decoder);
  const auto [start, end] = decoder.pixel_bounds();
  const std::int64_t room_end = end_of_room(contents, start);
  if (room_end - end >= std::min(max_padding, end - start)) return false;
  const bool may_be_cut_here = stack.may_have_one_directory && room_end == contents.file.size() &&
                               compression_of(contents) == COMPRESSION_NONE;
  return !may_be_cut_here;
}

void require_followers(const TiffContents& contents, const TiffStack& stack, TiffDecoder& decoder,
                       std::int64_t count) {
  auto held = static_cast<double>(contents.pages.size());
  if (held == 1 && stack.may_have_one_directory) {
    if (const int compression = compression_of(contents); compression != COMPRESSION_NONE) {
      contents.file.refuse(
          "it lists 1 of its {} pages, and {} compression hides where the others are; save it uncompressed",
          count, TiffCompression::of(compression).name);
    }
    const std::int64_t start = decoder.pixel_bounds().first;
    held = std::floor(static_cast<double>(end_of_room(contents, start) - start) /
                      decoder.page_bytes(contents.page));
  }
  if (held >= static_cast<double>(count)) return;
  contents.file.refuse(
      "it is truncated: it holds {} of its {} pages; if it is whole, save it without the description of the "
      "stack that it came from",
      held, count);
}

}  // namespace kernlink::io
