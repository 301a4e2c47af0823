#include "io/formats.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/npy_header.hpp"

namespace kernlink {
namespace {

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  /// A text format has none, and goes by its extension.
  std::vector<std::string_view> signatures;
  HostArray (*read)(const io::InputFile&);
  io::Writer* write;
};

const std::vector<Format>& formats() {
  using namespace std::string_view_literals;
  static const auto* const all = new std::vector<Format>{
      {"PNG", {".png"}, {"\x89PNG\r\n\x1a\n"}, io::read_png, io::write_png},
      {"JPEG", {".jpg", ".jpeg"}, {"\xff\xd8\xff"}, io::read_jpeg, io::write_jpeg},
      {"NumPy", {".npy"}, {io::npy_signature}, io::read_npy, io::write_npy},
      {"TIFF",
       {".tif", ".tiff"},
       {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
       io::read_tiff,
       io::write_tiff},
      {"PNM",
       {".pnm", ".pbm", ".pgm", ".ppm"},
       {"P1", "P2", "P3", "P4", "P5", "P6"},
       io::read_pnm,
       io::write_pnm},
      {"CSV", {".csv", ".tsv"}, {}, io::read_csv, io::write_csv},
      {"SVG", {".svg", ".svgz"}, {}, io::read_svg, nullptr},
  };
  return *all;
}

const Format* named_by_extension(const std::filesystem::path& path) {
  const std::string extension = lowercase(path.extension().string());
  const auto found = std::ranges::find_if(
      formats(), [&](const Format& format) { return std::ranges::count(format.extensions, extension) > 0; });
  return found == formats().end() ? nullptr : &*found;
}

std::string extensions_text(bool writable) {
  std::vector<std::string> extensions;
  for (const Format& format : formats()) {
    if (!writable || format.write != nullptr)
      extensions.insert(extensions.end(), format.extensions.begin(), format.extensions.end());
  }
  return join(extensions, ", ");
}

/// Downloaded and renamed pictures often have the wrong extension, so the contents decide.
const Format& format_of(const io::InputFile& file, const Format* named) {
  if (file.size() == 0) file.refuse("it is empty");
  if (named != nullptr && named->signatures.empty()) return *named;
  const std::string start = file.bytes(0, 16);
  for (const Format& format : formats()) {
    for (const std::string_view signature : format.signatures) {
      if (signature.starts_with(start)) file.refuse("it is truncated");
      if (start.starts_with(signature)) return format;
    }
  }
  if (named != nullptr)
    file.refuse("it does not start as a {} file does, so it is damaged or in another format", named->name);
  file.refuse("its format is not known; the formats are {}", extensions_text(false));
}

}  // namespace

bool io::is_tiff(const InputFile& file) {
  return std::ranges::count(named_by_extension("a.tif")->signatures, file.bytes(0, 4)) > 0;
}

bool io::names_a_format(const std::filesystem::path& path) { return named_by_extension(path) != nullptr; }

io::Writer& io::writer_for(const std::filesystem::path& path) {
  const Format* format = named_by_extension(path);
  if (format == nullptr || format->write == nullptr) {
    fail("cannot write {}: the extension chooses the format, and must be one of {}", path.string(),
         extensions_text(true));
  }
  return *format->write;
}

void detail::require_writable_format(const std::filesystem::path& path) { io::writer_for(path); }

void detail::write_text(const std::filesystem::path& path, std::string_view text) {
  replace_file(path, Durability::synced,
               [&](std::FILE* stream) { std::fwrite(text.data(), 1, text.size(), stream); });
}

HostArray read_host(const std::filesystem::path& path) {
  const io::InputFile file(path);
  try {
    return format_of(file, named_by_extension(path)).read(file);
  } catch (const OutOfMemory& error) {
    file.refuse("it is too large: {}", error.what());
  }
}

void write(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  io::writer_for(path)(path, data, options);
}

}  // namespace kernlink
