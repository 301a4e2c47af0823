#include <cmath>
#include <memory>

#include "base/shared_library.hpp"
#include "io/formats.hpp"
#include "io/inflate.hpp"
#include "io/raster.hpp"
#include "io/svg_links.hpp"

// The little that is needed of librsvg, GLib and cairo, whose headers would bring a hundred packages to the
// build.
extern "C" {
struct SvgError {
  std::uint32_t domain;
  int code;
  const char* message;
};
struct SvgLength {
  double length;
  int unit;
};
struct SvgBox {
  double x, y, width, height;
};
void* rsvg_handle_new_from_data(const char* data, std::size_t size, SvgError** error);
void rsvg_handle_set_dpi(void* handle, double dpi);
int rsvg_handle_get_intrinsic_size_in_pixels(void* handle, double* width, double* height);
void rsvg_handle_get_intrinsic_dimensions(void* handle, int* has_width, SvgLength* width, int* has_height,
                                          SvgLength* height, int* has_box, SvgBox* box);
int rsvg_handle_render_document(void* handle, void* cairo, const SvgBox* viewport, SvgError** error);
void g_object_unref(void* object);
void g_error_free(SvgError* error);
void* cairo_image_surface_create_for_data(void* pixels, int format, int width, int height, int row_bytes);
void cairo_surface_destroy(void* surface);
void* cairo_create(void* surface);
void cairo_destroy(void* cairo);
}

namespace kernlink::io {
namespace {

struct Rsvg {
  SharedLibrary library{{bundled_or_system("librsvg-2.so.2")}};

  KERNLINK_IMPORT(rsvg_handle_new_from_data);
  KERNLINK_IMPORT(rsvg_handle_set_dpi);
  KERNLINK_IMPORT(rsvg_handle_get_intrinsic_size_in_pixels);
  KERNLINK_IMPORT(rsvg_handle_get_intrinsic_dimensions);
  KERNLINK_IMPORT(rsvg_handle_render_document);
  KERNLINK_IMPORT(g_object_unref);
  KERNLINK_IMPORT(g_error_free);
  KERNLINK_IMPORT(cairo_image_surface_create_for_data);
  KERNLINK_IMPORT(cairo_surface_destroy);
  KERNLINK_IMPORT(cairo_create);
  KERNLINK_IMPORT(cairo_destroy);
};

using Held = std::unique_ptr<void, void (*)(void*)>;

constexpr std::int64_t max_svg_side = 32767;
constexpr std::int64_t max_svg_bytes = 256 << 20;

constexpr std::string_view gzip_signature = "\x1f\x8b";

/// The text of an SVG that may be compressed. Throws FileError if it inflates to more than `room` bytes.
std::string svg_text(const InputFile& file, std::string bytes, std::int64_t room) {
  if (!bytes.starts_with(gzip_signature)) return bytes;

  // The last four bytes give the length, from its lowest byte on, which saves counting it where they are
  // honest.
  std::int64_t claimed = 0;
  for (std::size_t back = 1; back <= 4 && back <= bytes.size(); ++back)
    claimed = claimed << 8 | static_cast<std::uint8_t>(bytes[bytes.size() - back]);
  Inflated text{Inflated::Outcome::too_long};
  if (claimed <= room || claimed > std::ssize(bytes) * max_deflate_ratio) text = inflated(bytes, room);
  if (text.outcome == Inflated::Outcome::too_long)
    file.refuse("it is damaged, or inflates to more than the limit of {} bytes", max_svg_bytes);
  if (text.outcome == Inflated::Outcome::damaged) file.refuse("its gzip data is damaged or truncated");
  if (text.bytes.starts_with(gzip_signature)) file.refuse("it is compressed twice");
  return std::move(text.bytes);
}

/// Throws FileError unless the drawing, with the SVGs that are embedded in it, uses no other file and is
/// within the limit. librsvg would inflate an embedded one to any length.
void check_svg_parts(const InputFile& file, const std::string& text) {
  std::int64_t room = max_svg_bytes - std::ssize(text);
  std::vector<std::string> parts = embedded_svg_parts(file, text);
  while (!parts.empty()) {
    std::string part = std::move(parts.back());
    parts.pop_back();
    if (!part.starts_with(gzip_signature) && part.find("<svg") == part.npos) continue;
    part = svg_text(file, std::move(part), room);
    room -= std::ssize(part);
    if (room < 0)
      file.refuse("with the drawings in it, it is longer than the limit of {} bytes", max_svg_bytes);
    std::ranges::move(embedded_svg_parts(file, part), std::back_inserter(parts));
  }
}

}  // namespace

HostArray read_svg(const InputFile& file) {
  if (file.size() > max_svg_bytes) file.refuse("it is longer than the limit of {} bytes", max_svg_bytes);
  // librsvg would inflate a compressed file to any length, so it never sees one.
  const std::string bytes = svg_text(file, file.bytes(0, file.size()), max_svg_bytes);
  check_svg_parts(file, bytes);
  const Rsvg& svg =
      opened<Rsvg, FileError>("librsvg, which draws SVG,", "librsvg2-2, or for the wheel libexpat1");
  SvgError* error = nullptr;
  const auto refuse = [&] {
    const std::unique_ptr<SvgError, void (*)(SvgError*)> owner(error, svg.g_error_free);
    file.refuse("its SVG cannot be drawn ({})", error != nullptr ? error->message : "no cause is given");
  };
  // Given bytes and no address, librsvg opens no other file that they name.
  const Held drawing(svg.rsvg_handle_new_from_data(bytes.data(), bytes.size(), &error), svg.g_object_unref);
  if (!drawing) refuse();
  svg.rsvg_handle_set_dpi(drawing.get(), 96);
  SvgBox box{};
  if (svg.rsvg_handle_get_intrinsic_size_in_pixels(drawing.get(), &box.width, &box.height) == 0) {
    SvgLength wide{}, high{};
    svg.rsvg_handle_get_intrinsic_dimensions(drawing.get(), nullptr, &wide, nullptr, &high, nullptr, &box);
    // One side that is given scales the viewBox. These are the pixels in each of librsvg's units, from
    // percent.
    constexpr std::array<double, 9> pixels{0, 1, 0, 0, 96, 96 / 2.54, 96 / 25.4, 96.0 / 72, 16};
    const auto length_of = [&](SvgLength side) {
      return side.unit < std::ssize(pixels) ? side.length * pixels[side.unit] : 0;
    };
    const double scale = std::max(length_of(wide) / box.width, length_of(high) / box.height);
    if (scale > 0) box = {0, 0, box.width * scale, box.height * scale};
  }
  box = {0, 0, std::ceil(box.width - 1e-3), std::ceil(box.height - 1e-3)};
  if (!(box.width >= 1 && box.height >= 1))
    file.refuse("it has no size; give it a width and height, or a viewBox");
  if (std::max(box.width, box.height) > max_svg_side) {
    file.refuse("it is too large: {} x {} pixels, and the limit is {} a side", box.width, box.height,
                max_svg_side);
  }

  const int width = static_cast<int>(box.width), height = static_cast<int>(box.height);
  HostArray image = blank_image(width, height, 4, picture_properties(4, 8));
  const std::span pixels(static_cast<std::uint32_t*>(image.data()), image.size() / 4);
  std::ranges::fill(pixels, 0);
  {
    const Held surface(svg.cairo_image_surface_create_for_data(pixels.data(), 0, width, height, 4 * width),
                       svg.cairo_surface_destroy);
    const Held cairo(svg.cairo_create(surface.get()), svg.cairo_destroy);
    if (svg.rsvg_handle_render_document(drawing.get(), cairo.get(), &box, &error) == 0) refuse();
  }
  // Cairo's pixels are words of alpha, red, green and blue, the last three multiplied by the first.
  for (std::uint32_t& pixel : pixels) {
    const std::uint32_t alpha = pixel >> 24;
    const auto colour = [&](int shift) {
      return static_cast<std::uint8_t>(alpha == 0 ? 0 : ((pixel >> shift & 255) * 255 + alpha / 2) / alpha);
    };
    pixel = std::bit_cast<std::uint32_t>(
        std::array{colour(16), colour(8), colour(0), static_cast<std::uint8_t>(alpha)});
  }
  return image;
}

}  // namespace kernlink::io
