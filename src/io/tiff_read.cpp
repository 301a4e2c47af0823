#include <algorithm>
#include <cstring>

#include "base/convert.hpp"
#include "io/formats.hpp"
#include "io/raster.hpp"
#include "io/tiff_file.hpp"
#include "kernlink/array.hpp"

namespace kernlink::io {
namespace {

/// What one page holds. The pages of a stack agree in all of it.
struct Page {
  std::int64_t width, height;
  int channels, bits, format, photometric, orientation;
  /// Of the last channel, as TIFF names them.
  int extra;

  /// Palettes, inks and the like are left to libtiff, which makes 8-bit RGB of them.
  bool is_plain() const { return photometric <= PHOTOMETRIC_RGB; }
  bool has_alpha() const {
    return is_plain() && channels == (photometric == PHOTOMETRIC_RGB ? 4 : 2) &&
           extra != EXTRASAMPLE_UNSPECIFIED;
  }
  friend bool operator==(const Page&, const Page&) = default;
};

class TiffReader {
 public:
  explicit TiffReader(const InputFile& file) : file_(file), tiff_(fileno(file.stream()), "rm") {
    require(tiff_.handle != nullptr);
  }

  /// Runs `visit` on each page that is not a thumbnail or a mask.
  template <class Visit>
  void each_page(const Visit& visit) {
    require(tiff_.api.TIFFSetDirectory(tiff_.handle, 0) != 0);
    do {
      if ((tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)
        visit(describe());
      tiff_.error.clear();
    } while (tiff_.api.TIFFReadDirectory(tiff_.handle) != 0);
    require(tiff_.error.empty());
  }

  /// How many pages ImageJ says there are. It lists only the first of a stack of 4 GB or more.
  std::int64_t claimed_pages() {
    require(tiff_.api.TIFFSetDirectory(tiff_.handle, 0) != 0);
    const std::string_view text = tiff_.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    const std::size_t at = text.find("\nimages=");
    return text.starts_with("ImageJ") && at != text.npos ? std::strtoll(&text[at + 8], nullptr, 10) : 0;
  }

  void read_colours(const Page& page, std::uint8_t* out) {
    if (std::array<char, 1024> cause{}; tiff_.api.TIFFRGBAImageOK(tiff_.handle, cause.data()) == 0) {
      file_.refuse("its kind of colour is not supported ({})", cause.data());
    }
    HostArray words(uint32, {page.height * page.width});
    // Asking for the page's own orientation leaves its rows as they are stored.
    const bool done =
        tiff_.api.TIFFReadRGBAImageOriented(tiff_.handle, page.width, page.height,
                                            words.values<std::uint32_t>().data(), page.orientation, 1) != 0;
    // libtiff finds only now that it has no routine for some depths.
    if (!done && tiff_.error.starts_with("Sorry"))
      file_.refuse("its kind of colour is not supported with {} bits a sample", page.bits);
    require(done);
    for (const std::uint32_t word : words.values<std::uint32_t>()) {
      for (const int shift : {0, 8, 16}) *out++ = word >> shift;
    }
  }

  /// Strips are tiles as wide as the page.
  void read_samples(const Page& page, std::int64_t size, std::uint8_t* out) {
    const bool tiled = tiff_.api.TIFFIsTiled(tiff_.handle) != 0;
    const std::int64_t width = tiled ? tiff_.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
    const std::int64_t height =
        tiled ? tiff_.field<std::uint32_t>(TIFFTAG_TILELENGTH)
              : std::min<std::int64_t>(tiff_.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height);
    require(width > 0 && height > 0 && width <= max_pixels);
    check_pixel_count(file_, width, height);
    const int planes =
        tiff_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page.channels : 1;
    const std::int64_t samples = page.channels / planes, row_bytes = (width * samples * page.bits + 7) / 8;
    HostArray buffer(uint8, {height, row_bytes});
    for (int plane = 0; plane < planes; ++plane) {
      for (std::int64_t top = 0; top < page.height; top += height) {
        for (std::int64_t left = 0; left < page.width; left += width) {
          const std::int64_t rows = std::min(height, page.height - top),
                             count = std::min(width, page.width - left) * samples;
          const auto got =
              tiled ? tiff_.api.TIFFReadEncodedTile(
                          tiff_.handle, tiff_.api.TIFFComputeTile(tiff_.handle, left, top, 0, plane),
                          buffer.data(), buffer.nbytes())
                    : tiff_.api.TIFFReadEncodedStrip(tiff_.handle,
                                                     tiff_.api.TIFFComputeStrip(tiff_.handle, top, plane),
                                                     buffer.data(), rows * row_bytes);
          require(got >= rows * row_bytes);
          for (std::int64_t row = 0; row < rows; ++row) {
            place(&buffer.values<std::uint8_t>()[row * row_bytes], count, page.bits, size, planes,
                  out + (((top + row) * page.width + left) * page.channels + plane) * size);
          }
        }
      }
    }
  }

 private:
  void require(bool holds) const {
    if (!holds)
      file_.refuse("its TIFF data is damaged or truncated ({})",
                   tiff_.error.empty() ? "a part is missing" : tiff_.error);
  }

  Page describe() {
    const auto small = [&](std::uint32_t tag, int otherwise = 0) {
      return int{tiff_.field<std::uint16_t>(tag, otherwise)};
    };
    std::uint16_t extras = 0, *kinds = nullptr;
    tiff_.api.TIFFGetFieldDefaulted(tiff_.handle, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    Page page{tiff_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
              tiff_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
              small(TIFFTAG_SAMPLESPERPIXEL),
              small(TIFFTAG_BITSPERSAMPLE),
              small(TIFFTAG_SAMPLEFORMAT),
              small(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
              small(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT),
              extras > 0 ? kinds[extras - 1] : EXTRASAMPLE_UNSPECIFIED};
    require(page.width > 0 && page.height > 0 && page.width <= max_pixels);
    check_pixel_count(file_, page.width, page.height);
    if (tiff_.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1)
      file_.refuse("it is a volume in one page, which is not supported; save it as pages");
    if (!page.is_plain() && extras > 0) file_.refuse("alpha is supported only with gray and RGB");
    const double bytes = static_cast<double>(page.width * page.height) * page.channels * page.bits / 8;
    if (page.is_plain() && small(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
        bytes > static_cast<double>(file_.size()))
      file_.refuse("it is truncated");
    return page;
  }

  /// Writes `count` samples of `bits` each as values of `size` bytes, `step` values apart.
  static void place(const std::uint8_t* from, std::int64_t count, int bits, std::int64_t size, int step,
                    std::uint8_t* to) {
    if (bits == size * 8 && step == 1) return static_cast<void>(std::memcpy(to, from, count * size));
    for (std::int64_t index = 0; index < count; ++index, to += step * size) {
      if (bits == size * 8) {
        std::memcpy(to, from + index * size, size);
        continue;
      }
      std::uint16_t value = 0;
      for (std::int64_t bit = index * bits; bit < (index + 1) * bits; ++bit)
        value = value << 1 | (from[bit / 8] >> (7 - bit % 8) & 1);
      if (size == 1) *to = value * 255 / ((1 << bits) - 1);
      if (size == 2) std::memcpy(to, &value, 2);
    }
  }

  const InputFile& file_;
  TiffFile tiff_;
};

DType sample_type_of(const InputFile& file, const Page& page) {
  if (!page.is_plain()) return uint8;
  const bool whole_bytes = page.bits == 8 || page.bits == 16 || page.bits == 32 || page.bits == 64;
  const bool is_unsigned = page.format == SAMPLEFORMAT_UINT || page.format == SAMPLEFORMAT_VOID;
  if (is_unsigned && page.bits <= 16) return page.bits > 8 ? uint16 : uint8;
  if (whole_bytes && (is_unsigned || page.format == SAMPLEFORMAT_INT))
    return fmt::format("{}int{}", is_unsigned ? "u" : "", page.bits);
  if (whole_bytes && page.format == SAMPLEFORMAT_IEEEFP && page.bits > 8)
    return fmt::format("float{}", page.bits);
  file.refuse("its samples, of {} bits in TIFF's format {}, are of no element type", page.bits, page.format);
}

/// Makes zero black in integers, and colours independent of their alpha.
void normalise(HostArray& image, const Page& page) {
  const bool inverted = page.photometric == PHOTOMETRIC_MINISWHITE && !image.dtype().is_floating();
  const bool multiplied = page.has_alpha() && page.extra == EXTRASAMPLE_ASSOCALPHA;
  if (!inverted && !multiplied) return;
  const double white = image.image()->range;
  const std::int64_t length = page.width * page.channels;
  std::vector<double> row(length);
  for (std::int64_t first = 0; first < image.size(); first += length) {
    void* stored = static_cast<std::byte*>(image.data()) + first * image.dtype().size();
    convert(stored, image.dtype(), row.data(), float64, length, {});
    for (std::int64_t index = 0; index < length; ++index) {
      const std::int64_t last = index - index % page.channels + page.channels - 1;
      if (page.has_alpha() && index == last) continue;
      if (multiplied && row[last] != 0) row[index] *= white / row[last];
      if (inverted) row[index] = white - row[index];
    }
    convert(row.data(), float64, stored, image.dtype(), length, {.round = true, .clip = true});
  }
}

HostArray upright(HostArray image, int orientation) {
  if (orientation <= ORIENTATION_TOPLEFT || orientation > ORIENTATION_LEFTBOT) return image;
  const int rows = image.image()->page_axis ? 1 : 0;
  const DType type = image.dtype();
  Array view = load(std::move(image), {.dtype = type});
  std::vector<int> order{0, 1, 2, 3};
  order.resize(view.ndim());
  if (orientation >= ORIENTATION_LEFTTOP) std::swap(order[rows], order[rows + 1]);
  view = transpose(view, order);
  if (orientation % 4 >= 2) view = flip(view, {rows + 1});
  if (orientation % 4 == 3 || orientation % 4 == 0) view = flip(view, {rows});
  return view.get();
}

}  // namespace

HostArray read_tiff(const InputFile& file) {
  TiffReader reader(file);
  std::optional<Page> first;
  std::int64_t pages = 0;
  reader.each_page([&](const Page& page) {
    ++pages;
    if (page == first.value_or(page)) return static_cast<void>(first = page);
    file.refuse("page {} differs from the first in size or type ({} x {} and {} x {}), so they make no stack",
                pages, page.width, page.height, first->width, first->height);
  });
  if (!first) file.refuse("it has only thumbnails");
  if (const std::int64_t claimed = reader.claimed_pages(); claimed > pages) {
    file.refuse("it lists {} of its {} images, as ImageJ's largest stacks do; save it as BigTIFF", pages,
                claimed);
  }
  const Page& page = *first;
  const DType type = sample_type_of(file, page);
  const int channels = page.is_plain() ? page.channels : 3, depth = page.is_plain() ? page.bits : 8;
  Shape shape{page.height, page.width};
  if (pages > 1) shape.insert(shape.begin(), pages);
  if (channels > 1) shape.push_back(channels);
  HostArray image(
      type, shape,
      ImageProperties{.page_axis = pages > 1,
                      .channel_axis = channels > 1,
                      .color_space = page.photometric >= PHOTOMETRIC_RGB ? ColorSpace::rgb : ColorSpace::gray,
                      .alpha = page.has_alpha(),
                      .depth = type == float16 ? 32 : depth,
                      .range = type == uint16 ? (1 << depth) - 1 : natural_range(type),
                      .signed_samples = type.is_signed_integer()});
  auto* out = static_cast<std::uint8_t*>(image.data());
  std::int64_t done = 0;
  reader.each_page([&](const Page& again) {
    if (again != page || done++ == pages) file.refuse("it changed while it was read");
    page.is_plain() ? reader.read_samples(page, type.size(), out) : reader.read_colours(page, out);
    out += image.nbytes() / pages;
  });
  normalise(image, page);
  return upright(std::move(image), page.orientation);
}

}  // namespace kernlink::io
