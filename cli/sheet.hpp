#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "errors.hpp"
#include "kernlink/detail/csv.hpp"

namespace cli {

/// The cells of a CSV file, as they were written, from its header down. Empty rows are left out.
class Sheet {
 public:
  /// The header is the first row in which `is_heading` holds for three cells, with any usual separator. `-`
  /// is standard input. Throws FileError.
  Sheet(const std::string& path, const std::string& encoding,
        const std::function<bool(std::string_view)>& is_heading);

  char separator() const { return separator_; }
  /// Row 0 is the header.
  std::size_t rows() const { return rows_.size() - 1; }
  std::size_t cells_in(std::size_t row) const { return rows_[row + 1].first_cell - rows_[row].first_cell; }
  /// Empty past the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const;
  std::int64_t line_of(std::size_t row) const { return rows_[row].line; }
  /// Whether a spreadsheet needs the mark to know that a copy of these cells is UTF-8.
  bool needs_byte_order_mark() const { return marked_; }

 private:
  struct Row {
    std::uint32_t first_cell, line;
  };
  void add(const kl::detail::CsvRow& row, bool must_be_unicode);

  char separator_ = ',';
  bool marked_ = false;
  /// All the cells, and where each starts. This and `rows_` have one entry more, for what comes next.
  std::string text_;
  std::deque<std::uint32_t> starts_{0};
  std::vector<Row> rows_{{0, 0}};
};

}  // namespace cli
