// Reads a table of numbers in two passes: the first finds its shape, and the second fills the array. So
// nothing but the result grows with the file.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/csv/layout.hpp"
#include "io/formats.hpp"

namespace kernlink::io {
namespace {

detail::CsvFile::Fit fit_as_numbers(const detail::CsvRow& row) {
  using Fit = detail::CsvFile::Fit;
  const auto numbers = std::ranges::count_if(row.cells, detail::NumberStyle::is_number);
  if (numbers == 0) return Fit::none;
  if (numbers + std::ranges::count(row.cells, "") < std::ssize(row.cells)) return Fit::partly;
  return numbers > 1 ? Fit::certainly : Fit::well;
}

template <class T>
bool parse_plain(std::string_view text, T& value) {
  const auto [stop, code] = std::from_chars(text.data(), text.data() + text.size(), value);
  return code == std::errc() && stop == text.data() + text.size();
}

/// Says whether `T` holds the cell's number.
template <class T>
bool parse_cell(const detail::CsvRow& row, std::size_t column, const detail::NumberStyle& style, T& value) {
  const std::string_view cell = row.cells[column - row.first_column];
  if ((std::is_integral_v<T> || style.has_decimal_point()) && parse_plain(cell, value)) return true;
  std::optional<detail::NumberStyle::Number> number;
  try {
    number = style.read(cell);
  } catch (const FileError& doubt) {
    fail<FileError>("line {}, column {} is `{}`, {}", row.line, column + 1, cell, doubt.what());
  }
  if (!number && !detail::ascii_form(cell).empty()) throw FileError(not_a_number(row.line, column, cell));
  if constexpr (std::is_integral_v<T>) {
    return number && parse_plain(number->plain, value);
  } else {
    value = number ? number->value : NAN;
    return true;
  }
}

/// Gives nothing, as soon as it sees that, if `T` does not hold every number.
template <class T>
std::optional<HostArray> table_of(const detail::CsvFile& file, const TableLayout& layout) {
  const auto columns = static_cast<std::int64_t>(layout.end_column - layout.begin_column);
  HostArray table(dtype_of<T>, columns > 1 ? Shape{layout.rows, columns} : Shape{layout.rows});
  const std::span<T> values = table.values<T>();
  std::size_t count = 0;
  bool fits = true;
  file.read([&](const detail::CsvRow& row) {
    if (row.line < layout.first_line) return true;
    const std::size_t end = std::min(layout.end_column, row.first_column + row.cells.size());
    for (std::size_t column = std::max(layout.begin_column, row.first_column); fits && column < end;
         ++column) {
      if (count == values.size()) throw FileError("it changed while it was read");
      fits = parse_cell(row, column, layout.style, values[count++]);
    }
    return fits;
  });
  if (!fits) return {};
  if (count != values.size()) throw FileError("it changed while it was read");
  return table;
}

}  // namespace

HostArray read_csv(const InputFile& input) {
  try {
    const detail::CsvFile file(input.stream(), {.has_comments = true, .long_rows_in_parts = true}, ";\t|, ",
                               fit_as_numbers);
    const TableLayout layout = layout_of(file);
    if (auto table = table_of<std::int64_t>(file, layout)) return std::move(*table);
    if (auto table = table_of<std::uint64_t>(file, layout)) return std::move(*table);
    return table_of<double>(file, layout).value();
  } catch (const FileError& error) {
    input.refuse("{}", error.what());
  }
}

}  // namespace kernlink::io
