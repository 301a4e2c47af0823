// Tells a table's numbers from the titles and headers above them. A row that may be data is never skipped.
#include "io/csv/layout.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/csv/unicode.hpp"

namespace kernlink::io {
namespace {

using detail::CsvRow;
using detail::NumberStyle;

enum class CellKind {
  /// Such as `time` or `x1`.
  word,
  /// Such as `Channel 1` or `about 5`.
  numbered_word,
  /// Such as `n/a` or `#DIV/0!`.
  missing,
  /// Such as `8.5 kg`, `<0.1` or `USD 1200`.
  nearly_number,
  number
};

bool is_letter(char c) { return is_name_character(c) && !is_digit(c) && c != '_'; }

CellKind kind_of_cell(std::string_view cell) {
  if (NumberStyle::is_number(cell)) return CellKind::number;
  const std::string form = detail::ascii_form(cell);
  const bool is_error = form.starts_with('#') && form.find(' ') == form.npos;
  if (is_error || among(form, "NA na ND nd None NaT") ||
      among(lowercase(form),
            "n/a n.a. n.d. <na> null nil missing error bdl lod loq true false - -- ? . * $-")) {
    return CellKind::missing;
  }
  const auto digit = std::ranges::find_if(form, is_digit);
  if (digit == form.end()) return CellKind::word;

  // A word in an encoding that is not the file's has a `?` for each byte.
  const std::string_view prefix(form.begin(), digit);
  const auto letters = std::ranges::count_if(prefix, is_letter);
  const bool has_currency = (letters <= 3 && prefix.find('$') != prefix.npos) ||
                            is_currency_code(prefix.substr(0, prefix.find_last_not_of(" -") + 1));
  if (has_currency || (letters == 0 && std::ranges::count(prefix, '?') <= 2)) return CellKind::nearly_number;
  const bool is_suffix = std::ranges::count_if(form, is_digit) == 1 && !prefix.ends_with(' ');
  return is_suffix ? CellKind::word : CellKind::numbered_word;
}

/// Whether some comma of the line could lie within a number.
bool could_join_cells(std::string_view line) {
  const std::vector<std::string_view> cells = split(line, ',');
  return std::ranges::adjacent_find(cells, [](std::string_view left, std::string_view right) {
           return NumberStyle::is_number({left.data(), right.data() + right.size()});
         }) != cells.end();
}

/// Whether the line has an amount such as `$1,200` that its commas would cut up.
bool could_join_an_amount(std::string_view line) {
  const std::vector<std::string_view> cells = split(line, ',');
  return std::ranges::adjacent_find(cells, [](std::string_view left, std::string_view right) {
           return detail::ascii_form(left).find('$') != std::string::npos &&
                  is_digit(right.empty() ? ' ' : right[0]) &&
                  NumberStyle::is_number({left.data(), right.data() + right.size()});
         }) != cells.end();
}

struct RowSummary {
  std::int64_t line = 0;
  /// How many cells it has, how many of them are filled, and the columns that those span.
  std::size_t cells = 0, filled = 0, begin = SIZE_MAX, end = 0;
  /// The rest is known only down to the first row of numbers.
  std::array<std::size_t, 5> kinds = {};
  bool starts_with_word = false;
  /// Whether its last word is a number with decimals, as in `about 8.5`.
  bool ends_with_fraction = false;
  /// Whether a blank follows a comma, as in prose such as `Amount, EUR`.
  bool has_prose_comma = false;
  /// What is wrong with it as a row of numbers.
  std::string problem = {};

  std::size_t count(CellKind kind) const { return kinds[static_cast<int>(kind)]; }
};

class Survey {
 public:
  explicit Survey(const detail::CsvFile& file) : file_(file) {}

  void add(const CsvRow& part) {
    if (part.first_column == 0) row_ = {.line = part.line};
    for (const std::string_view cell : part.cells) {
      const std::size_t column = row_.cells++;
      if (cell.empty()) continue;
      ++row_.filled;
      row_.begin = std::min(row_.begin, column);
      row_.end = column + 1;
      layout_.style.learn(cell);
      if (layout_.rows == 0) classify(cell, column);
    }
    if (layout_.rows == 0 && part.first_column == 0) {
      check_for_column_numbers(part);
      row_.has_prose_comma = part.text.find(", ") != part.text.npos && part.text.find('"') == part.text.npos;
    }
    if (!part.ends_row) return;
    if (row_.problem.empty()) {
      add_number_row(part);
    } else {
      add_text_row();
    }
  }

  TableLayout finish() {
    if (layout_.end_column == 0) throw FileError(suspect_ ? suspect_->problem : "it has no line of numbers");
    if (may_be_split_ && fewest_cells_ > 1 && (headings_ > 0 || one_column_.some_is_formatted))
      refuse_split();
    // Columns that blanks separate often have decimals, so there only a group such as `034` gives cause to
    // doubt.
    if (may_be_one_heading_ &&
        (file_.separator() == ',' ? under_prose_.some_is_formatted : under_prose_.some_is_padded)) {
      fail<FileError>(
          "line {} may be one heading, and each line below it one number; start the file with a line `sep=;` "
          "if it has one column, or else with one that names its separator, such as `sep=,`",
          heading_.line);
    }
    // An empty column at an edge is kept if it has a heading.
    const bool has_header = heading_.filled > 0 && heading_.filled == heading_.end - heading_.begin &&
                            heading_.begin <= layout_.begin_column && heading_.end >= layout_.end_column;
    if (has_header) {
      layout_.begin_column = heading_.begin;
      layout_.end_column = std::min(heading_.end, fewest_cells_);
    }
    layout_.style.doubts_points = file_.separator() == ';' && (fewest_cells_ > 1 || file_.states_separator());
    return layout_;
  }

 private:
  void classify(std::string_view cell, std::size_t column) {
    const CellKind kind = kind_of_cell(cell);
    ++row_.kinds[static_cast<int>(kind)];
    if (row_.filled == 1) row_.starts_with_word = kind <= CellKind::numbered_word;
    const std::string_view last_word = cell.substr(cell.rfind(' ') + 1);
    row_.ends_with_fraction = last_word.find_first_of(".,") != cell.npos && NumberStyle::is_number(last_word);
    if (kind != CellKind::number && row_.problem.empty())
      row_.problem = not_a_number(row_.line, column, cell);
  }

  /// Printed tables number their columns as (1), (2), and pandas from 0 where a frame has no names.
  static void check_for_column_numbers(const CsvRow& row) {
    const auto& cells = row.cells;
    if (cells.size() > 1 && cells[0] == "(1)" && cells[1] == "(2)") {
      fail<FileError>(
          "line {} may number the columns, or hold negative numbers; start it with `# `, or write them with "
          "a minus",
          row.line);
    }
    if (cells.size() > 1 && cells[0].empty() && cells[1] == "0" && (cells.size() == 2 || cells[2] == "1")) {
      fail<FileError>(
          "line {} looks like a header of column numbers, above rows that start with theirs; save it without "
          "them",
          row.line);
    }
  }

  /// A row of text is a heading, unless it may be data with a slip in it.
  void add_text_row() {
    layout_.style = {};
    const bool is_under_header = heading_.line + 1 == row_.line && heading_.filled >= row_.filled;
    const bool has_values = row_.count(CellKind::number) + row_.count(CellKind::nearly_number) > 0 ||
                            row_.count(CellKind::missing) == row_.filled;
    const bool has_digits = row_.count(CellKind::numbered_word) > 0;
    if (has_values || (has_digits && is_under_header) || (row_.filled == 1 && row_.ends_with_fraction)) {
      if (!has_values) row_.cells = row_.filled;
      if (has_values && is_under_header) row_.cells = std::max(row_.cells, heading_.filled);
      if (!suspect_ || row_.cells > suspect_->cells) suspect_ = row_;
      suspect_line_ = row_.line;
      return;
    }
    // What stands above a heading is a title or a setting, if it has a label, is shorter, or stands apart.
    const bool stands_apart = suspect_line_ + 1 < row_.line && heading_.line < suspect_line_;
    if (suspect_ && (suspect_->starts_with_word || suspect_->filled < row_.filled || stands_apart))
      suspect_.reset();
    heading_ = row_;
  }

  void start_numbers(const CsvRow& row) {
    if (suspect_ && suspect_->cells >= row_.end)
      fail<FileError>("{}; if that line is a title or a header, start it with `# `", suspect_->problem);
    layout_.first_line = row_.line;
    // Text that stands apart is a title, unless the numbers could have thousands marks.
    const bool could_be_thousands = !row.cells.empty() && row.cells.back().size() == 3;
    if (heading_.line + 1 == row_.line || could_be_thousands) headings_ = heading_.cells;
    const bool could_mark_numbers = file_.separator() == ',' || (file_.separator() == ' ' && headings_ <= 1);
    may_be_split_ = could_mark_numbers && !file_.states_separator() &&
                    heading_.cells < std::max<std::size_t>(row_.cells, 2);
    if (file_.states_separator()) return;
    if (file_.separator() == ',' && heading_.cells < row_.cells && !NumberStyle::is_number(row.text) &&
        could_join_an_amount(row.text)) {
      fail<FileError>(
          "the commas of line {} may mark thousands in its amounts; put quotes around those, or start the "
          "file with a line `sep=,`",
          row_.line);
    }
    // A title or a single heading may have as many words or commas as each number has parts.
    const bool is_prose = file_.separator() == ',' && heading_.has_prose_comma;
    may_be_one_heading_ =
        !may_be_split_ && row_.cells > 1 && heading_.filled > 0 && (is_prose || file_.separator() == ' ');
  }

  void add_number_row(const CsvRow& row) {
    if (layout_.rows == 0) start_numbers(row);
    if (row.first_column > 0) may_be_split_ = false;
    if (may_be_split_ && headings_ > 1) may_be_split_ = could_join_cells(row.text);
    if (may_be_split_ && headings_ <= 1) {
      one_column_.add(row.text, file_.separator());
      may_be_split_ = one_column_.all_are_numbers;
    }
    if (may_be_one_heading_) {
      under_prose_.add(row.text, file_.separator());
      may_be_one_heading_ = under_prose_.all_are_numbers;
    }
    if (row_.cells < layout_.end_column || row_.end > fewest_cells_) refuse_length(row);
    if (layout_.style.saw_comma && layout_.style.saw_point) {
      fail<FileError>(
          "by line {} it has both decimal points and decimal commas, so either may mark decimals or "
          "thousands; "
          "save all its numbers in one style",
          row_.line);
    }
    if (file_.separator() == ',' && !file_.states_separator()) check_for_blanks(row);
    ++layout_.rows;
    fewest_cells_ = std::min(fewest_cells_, row_.cells);
    layout_.begin_column = std::min(layout_.begin_column, row_.begin);
    layout_.end_column = std::max(layout_.end_column, row_.end);
  }

  /// `1,5 234,5` is two numbers with decimal commas, or three of which one is 5234.
  static void check_for_blanks(const CsvRow& row) {
    const std::string_view text = row.text;
    for (std::size_t at = text.find(' ', 1); at < text.size() - 1; at = text.find(' ', at + 1)) {
      if (is_digit(text[at - 1]) && is_digit(text[at + 1]) && text.find('"') == text.npos) {
        fail<FileError>(
            "line {} has both commas and blanks between digits; start the file with a line such as `sep=;` "
            "that names its separator",
            row.line);
      }
    }
  }

  [[noreturn]] void refuse_length(const CsvRow& row) const {
    if (row_.cells == 1 && !row.cells.empty() && !NumberStyle::is_number(row.cells[0]))
      throw FileError(not_a_number(row_.line, 0, row.cells[0]));
    const std::size_t before = row_.cells < layout_.end_column ? layout_.end_column : fewest_cells_;
    std::string_view advice;
    if (may_be_split_ && headings_ <= 1)
      advice = "; if each line is one number, start the file with a line `sep=;`";
    fail<FileError>("line {} has {} cells, but those before it have {}{}", row_.line, row_.cells, before,
                    advice);
  }

  [[noreturn]] void refuse_split() const {
    const std::string_view marks = file_.separator() == ',' ? "commas" : "blanks";
    if (headings_ > 1) {
      fail<FileError>(
          "line {} has {} headings above {} cells, so commas may mark decimals or thousands; put quotes "
          "around "
          "such numbers, or start the file with a line `sep=,`",
          heading_.line, headings_, fewest_cells_);
    }
    const std::string cause =
        headings_ == 1 ? fmt::format("line {} has one heading", heading_.line)
                       : fmt::format("from line {} on, each line could be one number", layout_.first_line);
    fail<FileError>(
        "{}, so the {} may mark decimals or thousands; start the file with a line `sep=;` if it has one "
        "column, "
        "or else give each column a heading",
        cause, marks);
  }

  const detail::CsvFile& file_;
  TableLayout layout_;
  /// The row being read, and the last that was a title or a header.
  RowSummary row_, heading_;
  /// The widest row above the numbers that may be data.
  std::optional<RowSummary> suspect_;
  /// The line of the last such row.
  std::int64_t suspect_line_ = 0;
  std::size_t fewest_cells_ = SIZE_MAX;
  /// How many cells the heading has that belongs to the numbers, or 0 if none does.
  std::size_t headings_ = 0;
  /// Whether, in every row so far, separators could lie within numbers.
  bool may_be_split_ = false;
  OneColumnTest one_column_;
  /// The same, where the heading seems to have a cell for each part of a line but may be prose.
  bool may_be_one_heading_ = false;
  OneColumnTest under_prose_;
};

}  // namespace

TableLayout layout_of(const detail::CsvFile& file) {
  Survey survey(file);
  file.read([&](const CsvRow& row) {
    survey.add(row);
    return true;
  });
  return survey.finish();
}

std::string not_a_number(std::int64_t line, std::size_t column, std::string_view cell) {
  const bool is_garbled = cell.find(detail::CsvFile::bad_character) != cell.npos;
  return fmt::format("line {}, column {}: `{:.40}` is not a number{}", line, column + 1, cell,
                     is_garbled ? ", and the file is not UTF-8" : "");
}

void OneColumnTest::add(std::string_view line, char separator) {
  line = trimmed(line);
  all_are_numbers = all_are_numbers && NumberStyle::is_number(line);
  for (const auto part : std::views::split(line, separator)) {
    const std::string_view cell(part.begin(), part.end());
    const bool is_padded = cell.starts_with("-0") || (cell.size() > 1 && cell[0] == '0');
    const auto is_plain = [](char c) { return is_digit(c) || c == 'e' || c == '+' || c == '-'; };
    if (cell.size() > 1 && cell[0] == '0' && is_digit(cell[1])) some_is_padded = true;
    if (is_padded || !std::ranges::all_of(cell, is_plain)) some_is_formatted = true;
  }
}

}  // namespace kernlink::io
