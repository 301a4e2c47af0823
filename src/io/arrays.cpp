#include "io/formats.hpp"

namespace kernlink {

Array read(const std::filesystem::path& path, const ArrayOptions& options) {
  return load(read_host(path), options);
}

void write(const std::filesystem::path& path, const Array& array, const WriteOptions& options) {
  // A wrong extension is reported before anything is computed or downloaded.
  io::Writer& writer = io::writer_for(path);
  writer(path, array.get(), options);
}

}  // namespace kernlink
