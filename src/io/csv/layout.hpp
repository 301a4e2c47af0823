#pragma once

#include "kernlink/detail/csv.hpp"

namespace kernlink::io {

/// Where a file's numbers are, below its titles and headers.
struct TableLayout {
  std::int64_t first_line = 0, rows = 0;
  std::size_t begin_column = SIZE_MAX, end_column = 0;
  detail::NumberStyle style;
};

/// Reads the file once. Throws FileError where it is no table, or could be two different ones.
TableLayout layout_of(const detail::CsvFile& file);

/// The words for a cell that should be a number and is not.
std::string not_a_number(std::int64_t line, std::size_t column, std::string_view cell);

/// Watches a table's lines for whether each could as well be one number, as `1,234.5` could.
struct OneColumnTest {
  void add(std::string_view line, char separator);

  bool all_are_numbers = true;
  /// Whether some line is more than integers as programs write them, which are taken to be cells.
  bool some_is_formatted = false;
  /// Whether some part of a line has a leading zero, as `034` has.
  bool some_is_padded = false;
};

}  // namespace kernlink::io
