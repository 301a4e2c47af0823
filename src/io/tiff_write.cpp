// A file is its header, any EXIF, the first directory, all pixels, and then the other directories. ImageJ
// reads only the first directory of its stacks, and takes the other pages to follow with no gap.
#include <algorithm>
#include <numeric>

#include "base/convert.hpp"
#include "base/files.hpp"
#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "io/exif.hpp"
#include "io/formats.hpp"
#include "io/tiff_encoder.hpp"
#include "io/tiff_samples.hpp"
#include "io/tiff_stack.hpp"
#include "io/to_srgb.hpp"
#include "kernlink/array.hpp"
#include "kernlink/views.hpp"

namespace kernlink::io {
namespace {

/// A plain array holds counts. Three channels are RGB, and a fourth of 8 bits leaves them so, but none is
/// alpha.
ImageProperties plain_tiff_properties(const HostView& data, const std::string& operation) {
  const DType type = data.dtype();
  ImageProperties image = plain_image_properties(data.shape(), type, operation);
  if (image.alpha && type != uint8) image.color_space = ColorSpace::gray;
  image.alpha = false;
  image.counts = true;
  if (type != bool_) image.depth = static_cast<int>(type.size()) * 8;
  return image;
}

/// Whether the channel axis holds what a file of stacks had as whole planes.
bool has_channel_planes_last(const HostView& data) {
  const std::optional<ImageProperties>& image = data.image();
  return image && image->axis_names().ends_with("YXC") &&
         metadata_of(*image).notes.contains(tiff_layout_note) &&
         std::ssize(metadata_of(*image).channels) == data.shape().back();
}

HostArray with_channels_as_planes(const HostView& data) {
  std::vector<int> order(data.shape().size());
  std::iota(order.begin(), order.end(), 0);
  order.insert(order.end() - 3, order.back());
  order.pop_back();
  return transpose(load(data, {.dtype = data.dtype()}), order).get();
}

/// Pages that have no meaning at all get those of OME's names that tifffile gives them.
void name_pages_for_ome(std::vector<ImageAxis>& axes) {
  const std::string names = names_of(axes);
  if (!among(names, "IYX IIYX IIIYX")) return;
  const std::string_view known = std::array{"Z", "ZC", "TZC"}.at(names.size() - 3);
  for (std::size_t axis = 0; axis < known.size(); ++axis) axes[axis].name = known[axis];
}

/// The fields that every page has, but for where its strips lie.
TiffFields page_fields(const TiffImage& written, int bits) {
  const ImageProperties& image = written.image;
  const auto for_each_sample = [&](int value) {
    return TiffField::of(TIFF_SHORT, std::vector<std::uint16_t>(written.samples, value));
  };
  int format = SAMPLEFORMAT_UINT;
  if (written.type.is_signed_integer()) format = SAMPLEFORMAT_INT;
  if (written.type.is_floating()) format = SAMPLEFORMAT_IEEEFP;
  const bool rgb = image.color_space == ColorSpace::rgb && written.samples >= 3;
  int photometric = PHOTOMETRIC_MINISBLACK;
  if (is_displayed_inverted(image)) photometric = PHOTOMETRIC_MINISWHITE;
  if (rgb) photometric = PHOTOMETRIC_RGB;
  TiffFields fields{{TIFFTAG_IMAGEWIDTH, TiffField::of_long(written.shape.back())},
                    {TIFFTAG_IMAGELENGTH, TiffField::of_long(written.shape.end()[-2])},
                    {TIFFTAG_BITSPERSAMPLE, for_each_sample(bits)},
                    {TIFFTAG_COMPRESSION, TiffField::of_short(COMPRESSION_NONE)},
                    {TIFFTAG_SAMPLESPERPIXEL, TiffField::of_short(written.samples)},
                    {TIFFTAG_PLANARCONFIG, TiffField::of_short(PLANARCONFIG_CONTIG)},
                    {TIFFTAG_SAMPLEFORMAT, for_each_sample(format)}};

  std::vector<std::uint16_t> extras(written.samples - (rgb ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
  if (image.alpha && !extras.empty()) extras.back() = EXTRASAMPLE_UNASSALPHA;
  if (!extras.empty()) fields[TIFFTAG_EXTRASAMPLES] = TiffField::of(TIFF_SHORT, extras);
  if (written.channels().size() == 1 && written.samples == 1 && format == SAMPLEFORMAT_UINT && bits <= 16) {
    const TiffField table{TIFF_SHORT, std::string(note_of(written.channels()[0].notes, display_note::table))};
    if (table.count() == 3 << bits) {
      fields[TIFFTAG_COLORMAP] = table;
      photometric = PHOTOMETRIC_PALETTE;
    }
  }
  fields[TIFFTAG_PHOTOMETRIC] = TiffField::of_short(photometric);
  if (const auto resolution = Resolution::of(written.axes.end()[-2], written.axes.back()))
    fields.merge(resolution->fields());
  return fields;
}

class TiffWriter {
 public:
  /// `first` has the fields of the first page alone.
  TiffWriter(const TiffImage& written, TiffSamples& samples, TiffFields first, bool is_imagej,
             int compression)
      : samples_(samples),
        pages_(written.pages()),
        height_(written.shape.end()[-2]),
        row_length_(written.shape.back() * written.samples),
        row_bytes_(divided_up(row_length_ * samples.bits(), 8)),
        strip_rows_(std::clamp<std::int64_t>(
            (compression == COMPRESSION_NONE ? 1 << 20 : 1 << 18) / row_bytes_, 1, height_)),
        every_(page_fields(written, samples.bits())),
        first_(std::move(first)),
        exif_(Exif::of_image(written.image, written.shape.back(), height_)) {
    every_[TIFFTAG_ROWSPERSTRIP] = TiffField::of_long(strip_rows_);
    for (const int tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT}) {
      if (first_.contains(tag)) every_[tag] = first_.at(tag);
      exif_.main.erase(tag);
    }
    // A description that came as EXIF must not be taken for that of this file's stack.
    const std::string text = exif_.main[TIFFTAG_IMAGEDESCRIPTION].text();
    if (text.empty() || is_imagej_description(text) || is_ome_description(text) ||
        is_shaped_description(text))
      exif_.main.erase(TIFFTAG_IMAGEDESCRIPTION);
    first_.merge(exif_.main);
    const std::string& profile = metadata_of(written.image).icc_profile;
    if (is_profile_of(profile, every_.at(TIFFTAG_PHOTOMETRIC).number() == PHOTOMETRIC_RGB ? "RGB " : "GRAY"))
      first_[TIFFTAG_ICCPROFILE] = {TIFF_UNDEFINED, profile};

    if (compression != COMPRESSION_NONE) compress(compression, written.type);

    // The classic format's offsets have 32 bits. ImageJ has no other, and lists only a large stack's first
    // page.
    const std::int64_t start = std::ssize(head(0, 0));
    if (start + pixel_bytes() + pages_ * std::ssize(directory(0, 0, 0, 0)) >= UINT32_MAX) {
      lists_all_ = !is_imagej || !strips_.empty() || start + page_bytes() >= UINT32_MAX;
      big_tiff_ = lists_all_;
    }
  }

  void write(std::FILE* stream) {
    const auto put = [&](const auto& bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stream); };
    // No part's size depends on the offsets in it.
    const std::int64_t pixels_at = std::ssize(head(0, 0)), pixels_end = pixels_at + pixel_bytes();
    const std::int64_t directory_size = std::ssize(directory(0, 0, 0, 0));
    const auto offset_of = [&](std::int64_t page) -> std::int64_t {
      if (page == pages_ || !lists_all_) return 0;
      return rounded_up(pixels_end, 2) + (page - 1) * directory_size;
    };
    put(head(pixels_at, offset_of(1)));
    // Samples of whole bytes need no padding after a row, so they go as one long row.
    const std::int64_t rows = pages_ * height_, at_once = samples_.bits() % 8 == 0 ? rows : 1;
    for (const std::string& strip : strips_) put(strip);
    for (std::int64_t index = 0; strips_.empty() && index < rows / at_once; ++index)
      put(samples_.row(index, at_once * row_length_));
    if (offset_of(1) > pixels_end) std::fputc(0, stream);
    for (std::int64_t page = 1; offset_of(page) != 0; ++page)
      put(directory(page, pixels_at, offset_of(page), offset_of(page + 1)));
  }

 private:
  std::int64_t page_bytes() const { return height_ * row_bytes_; }
  std::int64_t pixel_bytes() const { return strips_.empty() ? pages_ * page_bytes() : strip_starts_.back(); }

  void compress(int compression, DType type) {
    const bool has_whole_bytes = samples_.bits() % 8 == 0;
    every_[TIFFTAG_COMPRESSION] = TiffField::of_short(compression);
    // Differences of neighbours compress better. Not every reader has them for wider samples.
    if (compression != COMPRESSION_PACKBITS && type.is_integer() && has_whole_bytes && samples_.bits() <= 16)
      every_[TIFFTAG_PREDICTOR] = TiffField::of_short(PREDICTOR_HORIZONTAL);
    std::vector<std::uint8_t> packed;
    for (std::int64_t row = 0; !has_whole_bytes && row < pages_ * height_; ++row)
      std::ranges::copy(samples_.row(row, row_length_), std::back_inserter(packed));
    const std::span<const std::uint8_t> all =
        has_whole_bytes ? samples_.row(0, pages_ * height_ * row_length_) : packed;
    std::vector<std::span<const std::uint8_t>> plain;
    for (std::int64_t page = 0; page < pages_; ++page) {
      for (std::int64_t top = 0; top < height_; top += strip_rows_)
        plain.push_back(all.subspan(page * page_bytes() + top * row_bytes_,
                                    std::min(strip_rows_, height_ - top) * row_bytes_));
    }
    strips_ = compressed_strips(plain, row_bytes_, every_);
    for (const std::string& strip : strips_)
      strip_starts_.push_back(strip_starts_.back() + std::ssize(strip));
  }

  TiffField offsets(const std::vector<std::int64_t>& values) const {
    if (big_tiff_) return TiffField::of(TIFF_LONG8, values);
    return TiffField::of(TIFF_LONG, std::vector<std::uint32_t>(values.begin(), values.end()));
  }

  /// A page's directory, with `fields` beside those of every page.
  std::string directory(std::int64_t page, std::int64_t pixels_at, std::int64_t offset, std::int64_t next,
                        TiffFields fields = {}) const {
    fields.insert(every_.begin(), every_.end());
    std::vector<std::int64_t> starts, sizes;
    for (std::int64_t top = 0; top < height_; top += strip_rows_) {
      if (strips_.empty()) {
        starts.push_back(pixels_at + page * page_bytes() + top * row_bytes_);
        sizes.push_back(std::min(strip_rows_, height_ - top) * row_bytes_);
      } else {
        const std::int64_t strip = page * divided_up(height_, strip_rows_) + top / strip_rows_;
        starts.push_back(pixels_at + strip_starts_[strip]);
        sizes.push_back(std::ssize(strips_[strip]));
      }
    }
    fields[TIFFTAG_STRIPOFFSETS] = offsets(starts);
    fields[TIFFTAG_STRIPBYTECOUNTS] = offsets(sizes);
    return encode_directory(fields, offset, next, big_tiff_);
  }

  /// All that comes before the pixels.
  std::string head(std::int64_t pixels_at, std::int64_t next) const {
    std::vector<std::uint16_t> signature{little_endian ? TIFF_LITTLEENDIAN : TIFF_BIGENDIAN,
                                         TIFF_VERSION_CLASSIC};
    if (big_tiff_) signature = {signature[0], TIFF_VERSION_BIG, sizeof(std::uint64_t), 0};
    const std::int64_t header_size = big_tiff_ ? 16 : 8;
    std::string linked;
    TiffFields fields = first_;
    for (const auto& [tag, own] : {std::pair(TIFFTAG_EXIFIFD, &exif_.photo), {TIFFTAG_GPSIFD, &exif_.gps}}) {
      if (own->empty()) continue;
      fields[tag] = offsets({header_size + std::ssize(linked)});
      linked += encode_directory(*own, header_size + std::ssize(linked), 0, big_tiff_);
    }
    const std::int64_t offset = header_size + std::ssize(linked);
    std::string bytes = TiffField::of(TIFF_SHORT, signature).bytes + offsets({offset}).bytes + linked +
                        directory(0, pixels_at, offset, next, fields);
    // Pixels that are aligned can be mapped.
    bytes.resize(rounded_up(std::ssize(bytes), 16));
    return bytes;
  }

  TiffSamples& samples_;
  const std::int64_t pages_;
  const std::int64_t height_;
  const std::int64_t row_length_;
  const std::int64_t row_bytes_;
  const std::int64_t strip_rows_;
  TiffFields every_;
  TiffFields first_;
  Exif exif_;
  /// If the pixels are compressed: the strips of all pages, and where each starts among them.
  std::vector<std::string> strips_;
  std::vector<std::int64_t> strip_starts_{0};
  bool big_tiff_ = false;
  bool lists_all_ = true;
};

}  // namespace

void write_tiff(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const std::string operation = "cannot write " + path.string();
  if (data.size() == 0) fail("{}: shape {} has no pixels", operation, shape_text(data.shape()));
  const HostView values = *reinterpreted(data, data.dtype().component(), operation);
  if (has_channel_planes_last(values)) return write_tiff(path, with_channels_as_planes(values), options);

  const ImageProperties image = values.image() ? *values.image() : plain_tiff_properties(values, operation);
  Shape shape = values.shape();
  const std::int64_t channels = image.channel_axis ? shape.back() : 1;
  if (image.channel_axis) shape.pop_back();
  if (std::max(shape.back(), shape.end()[-2]) > UINT32_MAX || channels > UINT16_MAX)
    fail("{}: TIFF holds at most {} pixels a side, and {} channels", operation, UINT32_MAX, UINT16_MAX);

  const bool is_named_ome = lowercase(path.stem().extension().string()) == ".ome";
  const std::string_view layout = is_named_ome ? "ome" : note_of(metadata_of(image).notes, tiff_layout_note);
  TiffSamples samples(values, image, options, layout.empty(), operation);
  TiffImage written{image, axes_of(image), shape, static_cast<int>(channels), samples.type()};
  written.image.range = samples.white();
  if (is_named_ome) name_pages_for_ome(written.axes);

  // A stack is described as it was, or else in the next way that can hold it.
  std::optional<TiffFields> description;
  if (layout == "imagej") description = imagej_fields(written);
  const bool is_imagej = description.has_value();
  if (!description && !layout.empty()) description = ome_fields(written);
  if (!description && is_named_ome) {
    fail(
        "{}: OME-TIFF holds T, Z and C, with at most one more axis after each, before Y and X, and no "
        "integers of 64 bits or float16, but this is {} with the axes {}; leave .ome out of the name",
        operation, written.type.name(), image.axis_names());
  }
  if (!description) description = shaped_fields(written);

  TiffWriter writer(written, samples, std::move(*description), is_imagej,
                    tiff_compression_code(options.compression));
  // replace_file reports a stream that has failed.
  replace_file(path, Durability::synced, [&](std::FILE* stream) { writer.write(stream); });
}

}  // namespace kernlink::io
