#include "sheet.hpp"

#include <csv.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "literals.hpp"

namespace cli {
namespace {

[[noreturn]] void refuse_sheet(const std::string& path, std::string_view cause) {
  throw kl::FileError(fmt::format("cannot read {}: {}", path, cause));
}

std::string bytes_of(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes, piece(1 << 20, '\0');
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(piece, 0, std::fread(piece.data(), 1, piece.size(), file.get()));
    if (bytes.size() > 1 << 30) refuse_sheet(path, "it is longer than the limit of 1 GiB");
  }
  if (!file || std::ferror(file.get()) != 0) refuse_sheet(path, std::generic_category().message(errno));
  return bytes;
}

std::string from_utf16(const std::string& path, std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  std::size_t left = bytes.size(), room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &left, &out, &room);
  iconv_close(converter);
  if (left > 0) refuse_sheet(path, "it starts as UTF-16, but does not go on so");
  return text.substr(0, text.size() - room);
}

/// A quote that never closes takes in lines up to the next one, which leaves a row that is not strictly CSV.
bool is_strict(std::string_view row, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT);
  csv_set_delim(&parser, separator);
  csv_set_space_func(&parser, [](unsigned char c) { return static_cast<int>(c == ' '); });
  const bool strict = csv_parse(&parser, row.data(), row.size(), nullptr, nullptr, nullptr) == row.size();
  csv_free(&parser);
  return strict;
}

}  // namespace

Sheet::Sheet(const std::string& path, const std::function<bool(std::string_view)>& is_heading) {
  std::string bytes = bytes_of(path);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    bytes = "\xEF\xBB\xBF" + from_utf16(path, std::move(bytes));
  marked_ = bytes.starts_with("\xEF\xBB\xBF");
  const std::string_view text = std::string_view(bytes).substr(marked_ ? 3 : 0);
  if (text.find('\0') != text.npos) refuse_sheet(path, "it is not text; a spreadsheet must be saved as CSV");
  for (const char candidate : {',', ';', '\t', '|'}) {
    separator_ = candidate;
    split(text.substr(0, 1 << 16));
    for (std::size_t row = 0; row < rows(); ++row) {
      int headings = 0;
      for (std::size_t column = 0; column < cells_in(row); ++column)
        headings += is_heading(cell(row, column)) ? 1 : 0;
      if (headings < 3) continue;
      if (const std::uint32_t line = split(text))
        refuse_sheet(path, fmt::format("a quote in the row at line {} never closes", line));
      rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(row));
      return;
    }
  }
  refuse_sheet(
      path,
      "no row names its columns; they are contract, type, spot, strike, expiry, rate, volatility and so on");
}

std::string_view Sheet::cell(std::size_t row, std::size_t column) const {
  if (column >= cells_in(row)) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(text_).substr(starts_[index], starts_[index + 1] - starts_[index]);
}

void Sheet::end_row() {
  const std::uint32_t first = rows_.back().first_cell;
  if (trimmed(std::string_view(text_).substr(starts_[first])).empty()) {
    text_.resize(starts_[first]);
    starts_.resize(first + 1);
    rows_.pop_back();
  }
  rows_.push_back({static_cast<std::uint32_t>(starts_.size() - 1), 0});
}

std::uint32_t Sheet::split(std::string_view text) {
  text_.clear();
  starts_ = {0};
  rows_ = {{0, 0}};
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator_);
  csv_set_space_func(&parser, [](unsigned char c) { return static_cast<int>(c == ' '); });
  const auto add_cell = [](void* cell, std::size_t size, void* sheet) noexcept {
    auto& self = *static_cast<Sheet*>(sheet);
    self.starts_.push_back(
        static_cast<std::uint32_t>(self.text_.append(static_cast<char*>(cell), size).size()));
  };
  const auto add_row = [](int /*end*/, void* sheet) noexcept { static_cast<Sheet*>(sheet)->end_row(); };
  const char end = text.find('\n') != text.npos ? '\n' : '\r';
  const char* start = text.data();
  std::uint32_t begun = 0;
  for (std::uint32_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find(end));
    if (begun == 0 && !trimmed(line).empty()) rows_.back().line = begun = number, start = line.data();
    csv_parse(&parser, line.data(), line.size(), add_cell, add_row, this);
    csv_parse(&parser, &end, 1, add_cell, add_row, this);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (rows_.back().line != 0) continue;
    if (begun != 0 && begun < number && !is_strict({start, line.data() + line.size()}, separator_)) break;
    begun = 0;
  }
  csv_free(&parser);
  return begun;
}

}  // namespace cli
