#include "io/formats.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.hpp"
#include "io/npy_header.hpp"

namespace kernlink {
namespace {

struct Format {
  std::string_view name;
  std::string_view extension;
  std::string_view signature;
  HostArray (*read)(const io::InputFile&);
  io::Writer* write;
};

constexpr std::array<Format, 4> formats{{
    {"PNG", ".png", "\x89PNG\r\n\x1a\n", io::read_png, io::write_png},
    {"JPEG", ".jpg", "\xff\xd8\xff", io::read_jpeg, io::write_jpeg},
    {"JPEG", ".jpeg", "\xff\xd8\xff", io::read_jpeg, io::write_jpeg},
    {"NumPy", ".npy", io::npy_signature, io::read_npy, io::write_npy},
}};

const Format* named_by_extension(const std::filesystem::path& path) {
  const auto* found = std::ranges::find(formats, lowercase(path.extension().string()), &Format::extension);
  return found == formats.end() ? nullptr : found;
}

std::string extensions_text() {
  std::vector<std::string> extensions;
  extensions.reserve(formats.size());
  for (const Format& format : formats) extensions.emplace_back(format.extension);
  return join(extensions, ", ");
}

}  // namespace

io::Writer& io::writer_for(const std::filesystem::path& path) {
  const Format* format = named_by_extension(path);
  if (format == nullptr) {
    fail("cannot write {}: the extension chooses the format, and must be one of {}", path.string(),
         extensions_text());
  }
  return *format->write;
}

HostArray read_host(const std::filesystem::path& path) {
  const io::InputFile file(path);
  if (file.size() == 0) file.refuse("it is empty");
  // Downloaded and renamed pictures often have the wrong extension, so the contents decide.
  const std::string start = file.bytes(0, 16);
  for (const Format& format : formats) {
    if (format.signature.starts_with(start)) file.refuse("it is truncated");
    if (!start.starts_with(format.signature)) continue;
    try {
      return format.read(file);
    } catch (const OutOfMemory& error) {
      file.refuse("it is too large: {}", error.what());
    }
  }
  if (const Format* format = named_by_extension(path)) {
    file.refuse("it does not start as a {} file does, so it is damaged or in another format", format->name);
  }
  file.refuse("its format is not known; the formats are {}", extensions_text());
}

void write(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  io::writer_for(path)(path, data, options);
}

}  // namespace kernlink
