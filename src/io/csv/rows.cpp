// Splits text into rows of cells, and finds the separator.
#include <csv.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/csv/unicode.hpp"
#include "kernlink/detail/csv.hpp"

namespace kernlink::detail {
namespace {

constexpr std::size_t part_bytes = 1 << 16, max_cell_bytes = 1 << 20;

/// Gives a stream's text in pieces, each with the line end or the separator that ends it.
class Lines {
 public:
  Lines(std::FILE* stream, std::int64_t start, const std::string& encoding)
      : decoder_(moved_to(stream, start), encoding) {
    decode();
    has_byte_order_mark = text_.starts_with("\uFEFF");
    if (has_byte_order_mark) at_ = 3;
  }

  /// A long line is cut after a `separator`. The piece is empty at the end of the text.
  std::string_view next(char separator) {
    while (true) {
      const std::string_view rest(text_.c_str() + at_, std::strcspn(text_.c_str() + at_, "\r\n"));
      if (at_ + rest.size() < text_.size()) return take(rest.size() + 1);
      if (!has_more_) return {};
      const std::size_t cut = rest.size() >= part_bytes ? rest.rfind(separator) : rest.npos;
      if (cut != rest.npos) return take(cut + 1);
      if (rest.size() > max_cell_bytes)
        fail<FileError>("line {} has a row or a cell past the limit of 1 MiB", next_line_);
      decode();
    }
  }

  std::string_view ahead() const { return std::string_view(text_).substr(at_); }

  /// The line of the last piece.
  std::int64_t line = 0;
  bool has_byte_order_mark = false;

 private:
  static std::FILE* moved_to(std::FILE* stream, std::int64_t offset) {
    if (fseeko(stream, offset, SEEK_SET) != 0) throw FileError("it is not a regular file");
    return stream;
  }

  void decode() {
    text_.erase(0, std::exchange(at_, 0));
    has_more_ = decoder_.append_to(text_);
    if (!has_more_) text_ += '\n';
  }

  std::string_view take(std::size_t length) {
    const std::string_view piece = std::string_view(text_).substr(std::exchange(at_, at_ + length), length);
    line = next_line_;
    if (piece.back() == '\0')
      fail<FileError>("it is not text, since line {} has a zero byte; save it as CSV UTF-8", line);
    const bool completes_crlf = std::exchange(last_, piece.back()) == '\r' && piece == "\n";
    if ((last_ == '\r' || last_ == '\n') && !completes_crlf) ++next_line_;
    return piece;
  }

  io::TextDecoder decoder_;
  std::string text_;
  std::size_t at_ = 0;
  std::int64_t next_line_ = 1;
  char last_ = '\0';
  bool has_more_ = true;
};

/// Splits pieces of text into cells.
class Cells {
 public:
  explicit Cells(char separator) : separator_(separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;
  ~Cells() { csv_free(&parser_); }

  /// Says whether `cells` is complete. It is not if `end` lies within quotes, and the next piece then adds to
  /// it.
  bool split(std::string_view text, char end, std::int64_t line) {
    cells.clear();
    if (is_open || text.find('"') != text.npos) {
      split_quoted(text, end, line);
    } else {
      // With no quotes there is nothing to copy, which is several times as fast.
      for (std::size_t at = 0, stop = 0; at <= text.size(); at = stop + 1) {
        stop = std::min(text.find(separator_, at), text.size());
        std::string_view cell(text.data() + at, stop - at);
        while (cell.starts_with(' ') || cell.starts_with('\t')) cell.remove_prefix(1);
        while (cell.ends_with(' ') || cell.ends_with('\t')) cell.remove_suffix(1);
        cells.push_back(cell);
      }
    }
    if (separator_ == ' ') std::erase(cells, "");
    return !is_open;
  }

  std::vector<std::string_view> cells;
  bool is_open = false;

 private:
  void split_quoted(std::string_view text, char end, std::int64_t line) {
    if (!is_open) copies_.clear();
    // A quote that never closes takes in the lines up to the next quote, and that is not strictly CSV.
    csv_set_opts(&parser_, is_open ? CSV_STRICT : 0);
    feed(text, line);
    const std::size_t before_end = copies_.size();
    feed({&end, 1}, line);
    is_open = copies_.size() == before_end;
    if (!is_open) cells.assign(copies_.begin(), copies_.end());
  }

  void feed(std::string_view text, std::int64_t line) {
    // An exception must not cross libcsv's C frames.
    const auto add = [](void* cell, std::size_t size, void* owner) noexcept {
      Cells& self = *static_cast<Cells*>(owner);
      try {
        self.copies_.emplace_back(static_cast<char*>(cell), size);
      } catch (...) {
        self.error_ = std::current_exception();
      }
    };
    const std::size_t taken = csv_parse(&parser_, text.data(), text.size(), add, nullptr, this);
    if (error_) std::rethrow_exception(error_);
    if (csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
    if (taken < text.size()) fail<FileError>("a quote in the row at line {} never closes", line);
    if (csv_get_buffer_size(&parser_) > max_cell_bytes)
      fail<FileError>("a quote in the row at line {} never closes within the limit of 1 MiB", line);
  }

  const char separator_;
  csv_parser parser_{};
  std::vector<std::string> copies_;
  std::exception_ptr error_;
};

/// Where a comment starts, if one does. A spreadsheet's `#N/A` or `#ЗНАЧ!` is none, nor is `Sample #1`.
std::size_t comment_in(std::string_view text) {
  const std::size_t mark = text.find('#');
  if (mark == text.npos) return mark;
  const std::string_view before = text.substr(0, mark), after = text.substr(mark + 1);
  const bool follows_numbers = before.ends_with(' ') && std::ranges::any_of(before, is_digit);
  if (!trimmed(before).empty() && !follows_numbers) return text.npos;
  const bool has_capitals =
      after.size() > 1 && after[0] >= 'A' && after[0] <= 'Z' && (after[1] < 'a' || after[1] > 'z');
  const bool has_other_script = !after.empty() && static_cast<unsigned char>(after[0]) >= 128;
  return has_capitals || has_other_script || after.starts_with("##") ? text.npos : mark;
}

}  // namespace

CsvFile::CsvFile(std::FILE* stream, Options options, std::string_view separators,
                 const std::function<Fit(const CsvRow&)>& fit)
    : stream_(stream), options_(std::move(options)), start_(ftello(stream)), separator_(separators[0]) {
  if (fseeko(stream, 0, SEEK_END) == 0) bytes_ = ftello(stream) - start_;
  if (bytes_ > max_bytes) throw FileError("it is longer than the limit of 1 GiB");

  const Lines lines(stream_, start_, options_.encoding);
  has_byte_order_mark_ = lines.has_byte_order_mark;
  const std::string_view first = lines.ahead();
  states_separator_ = first.size() > 5 && lowercase(first.substr(0, 4)) == "sep=" &&
                      separators.find(first[4]) != separators.npos && (first[5] == '\r' || first[5] == '\n');
  if (states_separator_) {
    separator_ = first[4];
    return;
  }

  // Only a file with very long titles or headers needs the larger sample.
  Fit best = Fit::none;
  for (const std::size_t sample_bytes : {part_bytes, 64 * part_bytes}) {
    for (const char candidate : separators) {
      std::size_t seen = 0;
      try {
        read(candidate, [&](const CsvRow& row) {
          const Fit found = fit(row);
          if (found > best) separator_ = candidate;
          best = std::max(best, found);
          seen += row.text.size() + 1;
          return best < Fit::certainly && seen < sample_bytes;
        });
      } catch (const FileError&) {
        // The wrong separator leaves quotes open. A fault of the file itself comes again when that is read.
      }
      if (best == Fit::certainly) return;
    }
    if (best >= Fit::well) return;
  }
}

void CsvFile::read(char separator, const std::function<bool(const CsvRow&)>& visit) const {
  const char cut_at = options_.long_rows_in_parts ? separator : '\n';
  Lines lines(stream_, start_, options_.encoding);
  if (states_separator_) lines.next('\n');
  Cells splitter(separator);
  CsvRow row{.ends_row = true};
  for (std::string_view piece; !(piece = lines.next(cut_at)).empty();) {
    if (row.ends_row && !splitter.is_open) row = {.line = lines.line, .first_column = 0};
    row.text = piece.substr(0, piece.size() - 1);
    row.ends_row = piece.back() != separator;
    const std::size_t comment =
        options_.has_comments && !splitter.is_open ? comment_in(row.text) : piece.npos;
    std::string before_comment;
    if (comment != piece.npos) {
      row.text = before_comment = row.text.substr(0, comment);
      while (piece.back() == separator) piece = lines.next(cut_at);
      row.ends_row = true;
    }
    if (!splitter.split(row.text, piece.back(), row.line)) continue;
    row.cells = splitter.cells;

    // pandas writes an empty cell as `""` where it is the only one in its row.
    const auto is_blank = [](std::string_view cell) { return trimmed(cell).empty(); };
    const bool is_empty = row.first_column == 0 && row.ends_row && std::ranges::all_of(row.cells, is_blank);
    if ((!is_empty || row.text == R"("")") && !visit(row)) return;
    row.first_column += row.cells.size();
  }
  if (splitter.is_open) fail<FileError>("a quote in the row at line {} never closes", row.line);
}

}  // namespace kernlink::detail
