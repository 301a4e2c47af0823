#include <fmt/format.h>

#include "base/convert.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/csv/layout.hpp"
#include "io/formats.hpp"

namespace kernlink::io {

void write_csv(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const std::string operation = "cannot write " + path.string();
  const HostView own = *reinterpreted(data, data.dtype().component(), operation);
  const DType type = options.dtype ? options.dtype->component() : own.dtype();
  if (own.shape().size() > 2 || own.size() == 0 || type.is_complex() || type.kind() == DType::Kind::real) {
    fail("{}: CSV holds rows and columns of real numbers, not {} of shape {}; .npy holds any array",
         operation, type.name(), shape_text(own.shape()));
  }
  HostArray values(type, own.shape());
  convert(own.data(), own.dtype(), values.data(), type, own.size(),
          {.operation = operation, .round = options.clip, .clip = options.clip});
  const std::int64_t columns = own.shape().size() == 2 ? own.shape()[1] : 1;
  const auto text_at = [&](std::int64_t index) {
    return cell_text(static_cast<const std::byte*>(values.data()) + index * type.size(), type);
  };
  const char* separator = lowercase(path.extension().string()) == ".tsv" ? "\t" : ",";

  // A blank after each comma keeps rows such as `1,234.5` from looking like one number each.
  OneColumnTest test{.all_are_numbers = *separator == ',' && columns > 1};
  for (std::int64_t first = 0; test.all_are_numbers && first < values.size(); first += columns) {
    std::string line = text_at(first);
    for (std::int64_t column = 1; column < columns; ++column) line += ',' + text_at(first + column);
    test.add(line, ',');
  }
  if (test.all_are_numbers && test.some_is_formatted) separator = ", ";

  replace_file(path, Durability::synced, [&](std::FILE* stream) {
    for (std::int64_t index = 0; index < values.size(); ++index) {
      std::fputs(text_at(index).c_str(), stream);
      std::fputs((index + 1) % columns == 0 ? "\n" : separator, stream);
    }
  });
}

}  // namespace kernlink::io
