#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <iomanip>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

// The reader of tables, which `read` and `kernlink price` share. This header may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

/// A row of cells in UTF-8, or a part of a long row. Its views last until the next row is read.
struct CsvRow {
  std::int64_t line;
  /// The column of `cells[0]`, counted from 0.
  std::size_t first_column;
  std::span<const std::string_view> cells;
  bool ends_row;
  /// The last line, or part of a line, that the cells came from.
  std::string_view text;
};

/// Splits a file into rows, as often as it is asked to and in constant memory. Empty rows are left out.
/// Its functions throw FileError with the cause alone, and the caller adds the file's name.
class CsvFile {
 public:
  static constexpr std::int64_t max_bytes = std::int64_t{1} << 30;
  /// What stands in a cell for bytes that are no character in the file's encoding.
  static constexpr std::string_view bad_character = "\uFFFD";

  struct Options {
    /// By default it is UTF-8, or what a byte-order mark says.
    std::string encoding = {};
    bool has_comments = false;
    bool long_rows_in_parts = false;
  };
  /// How well a row suits its reader, and so the separator suits the file.
  enum class Fit { none, partly, well, certainly };

  /// Reads a regular file from the stream's position on. It takes the separator that a first line such as
  /// `sep=;` states, or else the first of `separators` that gives the best `fit` near the file's start.
  CsvFile(std::FILE* stream, Options options, std::string_view separators,
          const std::function<Fit(const CsvRow&)>& fit);

  /// Calls `visit` with each row until that returns false.
  void read(const std::function<bool(const CsvRow&)>& visit) const { read(separator_, visit); }

  std::int64_t bytes() const { return bytes_; }
  char separator() const { return separator_; }
  bool states_separator() const { return states_separator_; }
  bool has_byte_order_mark() const { return has_byte_order_mark_; }

 private:
  void read(char separator, const std::function<bool(const CsvRow&)>& visit) const;

  std::FILE* stream_;
  Options options_;
  std::int64_t start_, bytes_ = 0;
  char separator_;
  bool states_separator_ = false, has_byte_order_mark_ = false;
};

/// Numbers as spreadsheets write them. What one cell leaves open, the file's other cells may settle.
class NumberStyle {
 public:
  struct Number {
    /// The number as C would write it.
    std::string plain;
    double value;
    bool is_percentage, has_currency;
  };

  /// Whether it is a number with either decimal mark.
  static bool is_number(std::string_view cell);
  /// Notes the cell's decimal mark, if the cell shows which that is.
  void learn(std::string_view cell);
  /// Gives nothing for what is no number. Throws FileError where a mark could mean two things, with words
  /// that follow the cell's text.
  std::optional<Number> read(std::string_view cell) const;
  bool has_decimal_comma() const { return saw_comma && !saw_point; }
  /// Whether `1.250` is a little more than one.
  bool has_decimal_point() const { return !saw_comma && (saw_point || !doubts_points); }

  bool saw_point = false, saw_comma = false;
  /// Where decimal commas are likely, `1.250` is as open as `1,250` is.
  bool doubts_points = false;
};

/// Gives each digit, blank and dash of any script as its ASCII one, and each currency sign as `$`. Other
/// letters become `x`, and all else `?`. Blanks at the ends are dropped.
std::string ascii_form(std::string_view cell);

/// `text` as a cell, in quotes if it needs them. A spreadsheet would run one that starts like a formula, so
/// that gets `guard` in front.
inline std::string text_cell(const std::string& text, const std::string& guard) {
  std::string safe = text.find_first_of("=+-@\t\r ") == 0 ? guard + text : text;
  if (safe.find_first_of(",;\"\r\n\t") == safe.npos) return safe;
  std::ostringstream quoted;
  quoted << std::quoted(safe, '"', '"');
  return quoted.str();
}

}  // namespace kernlink::detail
#pragma GCC visibility pop
