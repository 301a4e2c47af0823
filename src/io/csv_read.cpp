// Tables of numbers, as people and spreadsheets save them.
#include <csv.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <exception>
#include <optional>
#include <ranges>

#include "base/text.hpp"
#include "io/formats.hpp"

namespace kernlink::io {
namespace {

/// Numbers and separators are ASCII in every encoding, so UTF-16 only needs narrowing.
std::string narrowed(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) return text.substr(3);
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return text;
  const std::size_t low = text[0] == '\xFF' ? 0 : 1;
  std::string narrow;
  for (std::size_t at = 2; at + 1 < text.size(); at += 2)
    narrow += text[at + 1 - low] == 0 ? text[at + low] : '?';
  return narrow;
}

/// Without its end or its comment. A spreadsheet's `#N/A` is no comment, and `""` is pandas' empty cell in
/// one column.
std::string_view content_of(std::string_view line) {
  line = line.substr(0, line.find_last_not_of('\r') + 1);
  if (line == R"("")") return "nan";
  const std::size_t mark = line.find('#');
  if (mark == line.npos || (mark > 0 && line[mark - 1] != ' ')) return line;
  const std::string_view rest = line.substr(mark + 1);
  const bool is_error =
      rest.size() > 1 && rest[0] >= 'A' && rest[0] <= 'Z' && (rest[1] < 'a' || rest[1] > 'z');
  return is_error || rest.starts_with("##") ? line : line.substr(0, mark);
}

/// The last line with a digit is data, while those at the top may be titles with any punctuation.
char separator_of(std::span<const std::string_view> lines) {
  const auto last = std::find_if(lines.rbegin(), lines.rend(),
                                 [](std::string_view line) { return std::ranges::any_of(line, is_digit); });
  for (const char candidate : {';', '\t', '|', ',', ' '}) {
    if (last != lines.rend() &&
        (candidate == ' ' ? trimmed(*last) : *last).find(candidate) != std::string_view::npos)
      return candidate;
  }
  return ',';
}

class Splitter {
 public:
  explicit Splitter(char separator) : separator_(separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  const std::vector<std::string>& cells_of(std::string_view line) {
    // An exception must not cross libcsv's C frames.
    const auto add = [](void* text, std::size_t size, void* splitter) noexcept {
      Splitter& self = *static_cast<Splitter*>(splitter);
      if (self.error_) return;
      try {
        self.cells_.emplace_back(trimmed(trimmed_quotes({static_cast<char*>(text), size})));
      } catch (...) {
        self.error_ = std::current_exception();
      }
    };
    cells_.clear();
    // Unless it is told to be strict, it stops early only for lack of memory.
    if (csv_parse(&parser_, line.data(), line.size(), add, nullptr, this) != line.size())
      throw std::bad_alloc();
    csv_fini(&parser_, add, nullptr, this);
    if (error_) std::rethrow_exception(error_);
    if (separator_ == ' ') std::erase(cells_, "");
    return cells_;
  }

 private:
  /// A blank before the opening quote hides it from the parser.
  static std::string_view trimmed_quotes(std::string_view cell) {
    cell = trimmed(cell);
    return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"' ? cell.substr(1, cell.size() - 2)
                                                                         : cell;
  }

  const char separator_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::exception_ptr error_;
};

struct Cell {
  double real;
  std::optional<std::int64_t> whole = {};
};

/// None for text. An empty cell is NaN.
std::optional<Cell> number_in(std::string text) {
  if (text.empty()) return Cell{NAN};
  std::ranges::replace(text, ',', '.');
  const char *first = text.data() + (text[0] == '+' ? 1 : 0), *end = text.data() + text.size();
  Cell cell{};
  if (const auto [stop, code] = std::from_chars(first, end, cell.real); stop != end || code != std::errc())
    return {};
  std::int64_t whole = 0;
  if (const auto [stop, code] = std::from_chars(first, end, whole); stop == end && code == std::errc())
    cell.whole = whole;
  return cell;
}

/// What people and spreadsheets write in place of a number.
bool marks_no_value(const std::string& text) {
  const std::string word = lowercase(text);
  return word == "n/a" || word == "#n/a" || word == "null" || text == "NA" || text == "None" ||
         (text.starts_with('#') && (text.ends_with('!') || text.ends_with('?')));
}

/// What the numbers with one mark in them show of it.
struct Mark {
  std::string example;
  bool is_decimal = false;

  void note(const std::string& text, char mark) {
    const std::size_t at = text.find(mark), first = text.find_first_not_of("+-");
    if (at == text.npos) return;
    if (!is_decimal) example = text;
    is_decimal = is_decimal || text.size() - at != 4 || at == first || at > first + 3 || text[first] == '0' ||
                 text.find_first_of("eE") != text.npos;
  }
  bool is_seen() const { return !example.empty(); }
};

class Table {
 public:
  Table(const InputFile& file, char separator) : file_(file), separator_(separator) {}

  void add(std::size_t line, const std::vector<std::string>& texts) {
    const auto is_filled = [](const std::string& text) { return !text.empty(); };
    const std::size_t begin = std::ranges::find_if(texts, is_filled) - texts.begin();
    const std::size_t end = texts.rend() - std::find_if(texts.rbegin(), texts.rend(), is_filled);
    if (end == 0) return;
    row_.clear();
    for (const std::string& text : texts) row_.push_back(number_in(text));
    if (const auto text = std::ranges::find(row_, false, &std::optional<Cell>::has_value);
        text != row_.end()) {
      const std::string problem =
          fmt::format("line {}, column {}: `{}` is not a number", line, text - row_.begin() + 1,
                      texts[text - row_.begin()].substr(0, 40));
      if (stride_ > 0) file_.refuse("{}", problem);
      // Above the data, a line of words is a title or a header. One with numbers too may be data with a slip
      // in it, and so may one that only says that values are missing.
      const auto is_numeric = [](const std::string& each) { return is_digit(each[0]) || number_in(each); };
      auto filled = std::views::filter(texts, is_filled);
      if (std::ranges::any_of(filled, is_numeric) || std::ranges::all_of(filled, marks_no_value)) {
        suspects_.emplace_back(end, problem);
      } else {
        suspects_.clear();
        lone_heading_ = texts.size() == 1 ? line : 0;
      }
      return;
    }
    if (stride_ == 0) start(line, texts, end);
    if (end > stride_ || texts.size() < end_)
      file_.refuse("line {} has {} cells, but those before it have {}", line, std::min(end, texts.size()),
                   end_);
    if (end > fewest_cells_)
      file_.refuse("line {} has {} cells, but one before it has {}", line, end, fewest_cells_);
    fewest_cells_ = std::min(fewest_cells_, texts.size());
    begin_ = std::min(begin_, begin);
    end_ = std::max(end_, end);
    row_.resize(stride_, Cell{NAN});
    for (const auto& cell : row_) cells_.push_back(*cell);
    for (const std::string& text : texts) note_marks(text);
  }

  HostArray finish() const {
    if (stride_ == 0)
      file_.refuse("{}", suspects_.empty() ? "it has no line of numbers" : suspects_.front().second);
    if (comma_.is_seen() && (point_.is_seen() || (separator_ != ';' && !comma_.is_decimal))) {
      file_.refuse(
          "the comma in `{}` may mark decimals or thousands; save the numbers with no thousands separator",
          comma_.example);
    }
    if (separator_ == ';' && point_.is_seen() && !point_.is_decimal) {
      file_.refuse(
          "the point in `{}` may mark decimals or thousands; save the numbers with no thousands separator, "
          "or with commas between the cells",
          point_.example);
    }
    const auto rows = static_cast<std::int64_t>(cells_.size() / stride_),
               columns = static_cast<std::int64_t>(end_ - begin_);
    const auto cell = [&](std::int64_t index) {
      return cells_[index / columns * stride_ + begin_ + index % columns];
    };
    const bool whole = std::ranges::all_of(std::views::iota(std::int64_t{0}, rows * columns),
                                           [&](auto index) { return cell(index).whole.has_value(); });
    if (lone_heading_ > 0 && separator_ == ',' && stride_ == 2 && columns == 2 && whole) {
      file_.refuse(
          "line {} has one heading above pairs of whole numbers, so their commas may mark decimals; "
          "save it with decimal points, or with a heading for each column",
          lone_heading_);
    }
    HostArray table(whole ? int64 : float64, columns > 1 ? Shape{rows, columns} : Shape{rows});
    for (std::int64_t index = 0; index < table.size(); ++index) {
      if (whole) static_cast<std::int64_t*>(table.data())[index] = *cell(index).whole;
      if (!whole) static_cast<double*>(table.data())[index] = cell(index).real;
    }
    return table;
  }

 private:
  void start(std::size_t line, const std::vector<std::string>& texts, std::size_t end) {
    for (const auto& [cells, problem] : suspects_) {
      if (cells >= end) file_.refuse("{}", problem);
    }
    if (texts.size() > 1 && texts[0].empty() && texts[1] == "0" && (texts.size() == 2 || texts[2] == "1")) {
      file_.refuse(
          "line {} looks like a header of column numbers, above rows that start with theirs; save it without "
          "them",
          line);
    }
    if (lone_heading_ + 1 != line) lone_heading_ = 0;
    stride_ = texts.size();
  }

  void note_marks(const std::string& text) {
    comma_.note(text, ',');
    point_.note(text, '.');
  }

  const InputFile& file_;
  const char separator_;
  std::vector<std::optional<Cell>> row_;
  std::vector<Cell> cells_;
  std::vector<std::pair<std::size_t, std::string>> suspects_;
  /// The cells kept for each row, and the columns in which any row has something.
  std::size_t stride_ = 0, begin_ = SIZE_MAX, end_ = 0, fewest_cells_ = SIZE_MAX;
  /// The line of a heading that is alone, and right above the numbers.
  std::size_t lone_heading_ = 0;
  Mark comma_, point_;
};

}  // namespace

HostArray read_csv(const InputFile& file) {
  constexpr std::int64_t max_file_bytes = std::int64_t{1} << 30;
  if (file.size() > max_file_bytes) file.refuse("it is longer than the limit of 1 GiB; .npy holds any size");
  const std::string text = narrowed(file.bytes(0, file.size()));
  if (text.find('\0') != text.npos) file.refuse("it is not text; a spreadsheet must be saved as CSV");
  std::vector<std::string_view> lines = split(text, text.find('\n') != text.npos ? '\n' : '\r');
  for (std::string_view& line : lines) line = content_of(line);
  const char separator = separator_of(lines);
  Splitter splitter(separator);
  Table table(file, separator);
  for (std::size_t index = 0; index < lines.size(); ++index)
    table.add(index + 1, splitter.cells_of(lines[index]));
  return table.finish();
}

}  // namespace kernlink::io
