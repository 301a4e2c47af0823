#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/thread_pool.hpp"
#include "io/exif.hpp"
#include "io/formats.hpp"
#include "io/orientation.hpp"
#include "io/tiff_colours.hpp"
#include "io/tiff_missing_pages.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

/// The directories that are not thumbnails or masks.
struct TiffPageList {
  /// Each one's place among all directories.
  std::vector<std::int64_t> places;
  std::optional<TiffDirectory> first;
  /// What all directories and their values take in the file.
  double directory_bytes = 0;
};

/// Throws FileError unless the chain of directories is whole, and each page can be decoded.
TiffPageList list_pages(const InputFile& file) {
  TiffPageList pages;
  TiffDirectory directory(file);
  // Past 4 GB, what ImageJ writes for the next directory's offset is 0, or has overflowed.
  const bool has_one = !directory.is_big_tiff() && file.size() > UINT32_MAX &&
                       is_imagej_description(directory.text(TIFFTAG_IMAGEDESCRIPTION));
  std::set<std::int64_t> seen;
  std::int64_t entries = 0, text_bytes = 0;
  bool has_unlisted_pages = false;
  for (std::int64_t place = 0;; ++place) {
    // An entry takes 12 bytes, so more than this can only be directories that overlap.
    entries += std::ssize(directory.entries());
    if (!seen.insert(directory.offset()).second || entries > file.size() / 12)
      file.refuse("it is damaged: its directories lead back into each other");
    const auto code = [&](int tag, int otherwise) {
      return static_cast<int>(std::fmod(std::abs(directory.number(tag, otherwise)), 65536));
    };
    if ((code(TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
      require_tiff_codec(file, code(TIFFTAG_COMPRESSION, COMPRESSION_NONE));
      pages.places.push_back(place);
      if (!pages.first) pages.first = directory;
      // More text than the file has can only be pages that share a description.
      if (text_bytes <= file.size()) {
        const std::string description = directory.text(TIFFTAG_IMAGEDESCRIPTION);
        text_bytes += std::ssize(description);
        if (is_one_directory_description(description)) has_unlisted_pages = true;
      }
    }
    pages.directory_bytes += static_cast<double>(directory.size());
    if (directory.next() == 0 || has_one) break;
    directory = directory.at(directory.next());
  }
  if (!pages.first) file.refuse("it has only thumbnails");
  if (has_unlisted_pages && pages.places.size() > 1)
    file.refuse("it holds several arrays, and lists only the first page of one of them; save them apart");
  return pages;
}

/// What every page holds. Throws FileError unless they are alike, and the file is large enough for all.
TiffPage common_page(const InputFile& file, TiffDecoder& decoder, const std::vector<std::int64_t>& places) {
  decoder.go_to(places[0]);
  const TiffPage first = decoder.page();
  double least_bytes = 0;
  for (std::size_t index = 0; index < places.size(); ++index) {
    decoder.go_to(places[index]);
    if (const TiffPage page = decoder.page(); page != first) {
      file.refuse(
          "page {} differs from the first in size or type ({} x {} and {} x {}), so they make no stack",
          index + 1, page.width, page.height, first.width, first.height);
    }
    least_bytes += decoder.least_bytes(first);
    if (least_bytes > static_cast<double>(file.size())) {
      file.refuse("it is truncated or damaged: {} bytes cannot hold {} pages of {} x {} pixels", file.size(),
                  places.size(), first.width, first.height);
    }
  }
  decoder.go_to(places[0]);
  return first;
}

std::array<ImageAxis, 2> plane_of(const TiffDirectory& directory) {
  TiffFields fields;
  for (const int tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT}) {
    if (const auto field = directory.field(tag)) fields.emplace(tag, *field);
  }
  return Resolution::of(fields).value_or(Resolution{1, 1, Resolution::Unit::none}).axes();
}

/// The stack that the file describes. None if it describes none, one that would leave pages out, or the
/// larger one that it was made from.
std::optional<TiffStack> described_stack(const TiffContents& contents, TiffDecoder& decoder) {
  const auto listed = static_cast<double>(contents.pages.size());
  for (const auto read : {read_ome_stack, read_imagej_stack, read_metamorph_stack, read_shaped_stack}) {
    std::optional<TiffStack> stack = read(contents);
    if (!stack) continue;
    const double pages = stack->pages(contents.page);
    if (pages < listed || pages != std::floor(pages)) continue;
    if (pages == listed || !is_description_copied(contents, *stack, decoder)) return stack;
  }
  return {};
}

/// Adds what the first page's own tags say.
void add_page_metadata(const TiffContents& contents, TiffColours::Kind kind, bool is_described,
                       const std::vector<std::uint16_t>& colour_map, ImageMetadata& metadata) {
  if (kind != TiffColours::Kind::cmyk && kind != TiffColours::Kind::lab)
    metadata.icc_profile = contents.directory.field(TIFFTAG_ICCPROFILE).value_or(TiffField{}).bytes;
  Exif exif = Exif::of_page(contents.directory);
  // By these two, other programs recognise a stack's layout, which the file that we write will not have.
  if (is_described || contents.pages.size() > 1) {
    exif.main.erase(TIFFTAG_IMAGEDESCRIPTION);
    exif.main.erase(TIFFTAG_SOFTWARE);
  }
  metadata.exif = exif.encode();
  if (kind != TiffColours::Kind::counts) return;
  if (contents.page.photometric == PHOTOMETRIC_MINISWHITE) metadata.notes[display_note::inverted] = "yes";
  if (!colour_map.empty()) set_display(metadata, colour_map);
}

/// An image with no values yet.
HostArray blank_stack(const TiffStack& stack, const TiffColours& colours) {
  ImageProperties image = colours.properties();
  std::vector<ImageAxis> axes = stack.axes;
  Shape shape = stack.shape;
  if (stack.is_flat) {
    image.channel_axis = axes.back().name == 'C';
    if (image.channel_axis) axes.pop_back();
  } else if (image.channel_axis || stack.has_channel_axis) {
    image.channel_axis = true;
    shape.push_back(colours.channels());
  }
  if (stack.white && colours.type().is_floating()) image.range = *stack.white;
  if (stack.has_rgb_counts && colours.kind() == TiffColours::Kind::rgb) image.counts = true;
  set_axes(image, std::move(axes));
  set_metadata(image, stack.metadata);
  return {colours.type(), std::move(shape), image};
}

}  // namespace

HostArray read_tiff(const InputFile& file) {
  const TiffPageList listed = list_pages(file);
  const TiffDirectory& directory = *listed.first;
  TiffDecoder decoder(file);
  const TiffPage page = common_page(file, decoder, listed.places);
  const TiffContents contents{file,
                              directory,
                              directory.text(TIFFTAG_IMAGEDESCRIPTION),
                              page,
                              listed.places,
                              plane_of(directory),
                              listed.directory_bytes};

  const std::optional<TiffStack> described = described_stack(contents, decoder);
  TiffStack stack = described.value_or(TiffStack(contents));
  if (!described) stack.add_slower_axis({'I'}, std::ssize(listed.places));
  if (stack.directories.empty()) stack.directories = listed.places;
  const auto pages = static_cast<std::int64_t>(std::min(stack.pages(page), 0x1p62));
  const bool has_followers = pages > std::ssize(listed.places);
  if (has_followers) require_followers(contents, stack, decoder, pages);

  // The samples of a flat stack are so many numbers, whatever the page calls them.
  TiffPage meant = page;
  if (stack.is_flat || stack.has_measured_samples) {
    meant.photometric = PHOTOMETRIC_MINISBLACK;
    meant.last_extra = EXTRASAMPLE_UNSPECIFIED;
  }
  const std::vector<std::uint16_t> colour_map = decoder.colour_map(page);
  const TiffColours colours(file, directory, meant, colour_map, described.has_value());
  if (has_followers && colours.kind() == TiffColours::Kind::other)
    file.refuse("its kind of colour is not supported in a stack that lists only its first page");
  add_page_metadata(contents, colours.kind(), described.has_value(), colour_map, stack.metadata);
  HostArray image = blank_stack(stack, colours);

  // The pages are read in the file's order, since libtiff goes back only by starting again.
  std::vector<std::int64_t> order(pages);
  std::iota(order.begin(), order.end(), 0);
  if (!has_followers)
    std::ranges::sort(order, {}, [&](std::int64_t index) { return stack.directories[index]; });
  // Each core takes whole pages where there are enough, and otherwise a part of each.
  const int cores = decoder.useful_cores(page, pages);
  const std::int64_t shares = has_followers ? 1 : std::min<std::int64_t>(cores, pages);
  parallel_for(shares, [&](std::int64_t share) {
    std::optional<TiffDecoder> helper;
    TiffDecoder& own = share == 0 ? decoder : helper.emplace(file);
    own.cores = static_cast<int>(cores / shares);
    for (std::int64_t turn = share; turn < pages; turn += shares) {
      const std::int64_t index = order[turn], follower = has_followers ? index : 0;
      if (!has_followers) own.go_to(stack.directories[index]);
      if (own.page() != page) file.refuse("it changed while it was read");
      std::uint8_t* out = static_cast<std::uint8_t*>(image.data()) + index * (image.nbytes() / pages);
      if (stack.is_flat) {
        own.read_samples(page, {.size = image.dtype().size(), .keeps_planes = true}, follower, out);
      } else {
        colours.read(own, follower, out);
      }
    }
  });
  return upright(std::move(image), page.orientation);
}

}  // namespace kernlink::io
