#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "errors.hpp"

namespace cli {

/// The cells of a CSV file, as they were written, from its header down. Empty rows are left out.
class Sheet {
 public:
  /// The header is the first row in which `is_heading` holds for three cells, with any usual separator. `-`
  /// is standard input. Throws FileError.
  Sheet(const std::string& path, const std::function<bool(std::string_view)>& is_heading);

  char separator() const { return separator_; }
  /// Row 0 is the header.
  std::size_t rows() const { return rows_.size() - 1; }
  std::size_t cells_in(std::size_t row) const { return rows_[row + 1].first_cell - rows_[row].first_cell; }
  /// Empty past the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const;
  std::int64_t line_of(std::size_t row) const { return rows_[row].line; }
  bool had_byte_order_mark() const { return marked_; }

 private:
  struct Row {
    std::uint32_t first_cell, line;
  };
  /// Returns the line of a quote that never closes, or 0.
  std::uint32_t split(std::string_view text);
  void end_row();

  char separator_ = ',';
  bool marked_ = false;
  /// All the cells, and where each starts. This and `rows_` have one entry more, for what comes next.
  std::string text_;
  std::vector<std::uint32_t> starts_;
  std::vector<Row> rows_;
};

}  // namespace cli
