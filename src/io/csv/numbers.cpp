// Numbers as spreadsheets write them, such as `-1.5e3`, `1 234,5`, `($1,200.00)` or `5 %`.
#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/detail/csv.hpp"

namespace kernlink::detail {
namespace {

/// A cell, taken apart into its digits and the signs around them.
class WrittenNumber {
 public:
  explicit WrittenNumber(std::string_view cell) : is_negative_(cell.starts_with('-')) {
    // Most cells have no more than a minus.
    digits_ = cell.substr(is_negative_ ? 1 : 0);
    if (std::ranges::all_of(digits_, [](char c) { return is_digit(c) || c == '.' || c == ','; })) return;

    digits_ = ascii_form(cell);
    const std::size_t begin = std::min(digits_.find_first_not_of("$+-( "), digits_.size());
    const std::size_t end = std::max(digits_.find_last_not_of("$-)% ") + 1, begin);
    std::string signs = digits_.substr(0, begin) + '0' + digits_.substr(end);
    digits_ = digits_.substr(begin, end - begin);
    std::erase(signs, ' ');
    has_currency = std::erase(signs, '$') > 0;
    is_percentage_ = std::erase(signs, '%') == 1;
    is_negative_ = signs == "-0" || signs == "0-" || signs == "(0)";
    if (!is_negative_ && signs != "0" && signs != "+0") digits_.clear();
  }

  /// The last point or comma, or 0 if it has neither.
  char last_mark() const {
    const std::size_t last = digits_.find_last_of(".,");
    return last != digits_.npos ? digits_[last] : '\0';
  }

  /// Gives nothing if it is no number with that decimal mark.
  std::optional<NumberStyle::Number> with_mark(char decimal) const {
    std::string plain = digits_;
    const std::size_t whole = std::min(plain.find(decimal), plain.size());
    if (const char mark = thousands_mark(whole); mark != '\0')
      plain.erase(std::remove(plain.begin(), plain.begin() + whole, mark), plain.begin() + whole);
    if (decimal == ',') {
      // A comma with no digit on one side more likely ends a cell.
      if (plain.find('.') != plain.npos || plain.starts_with(',') || plain.ends_with(',')) return {};
      std::ranges::replace(plain, ',', '.');
    }
    if (is_negative_) plain.insert(0, "-");
    // This rounds once, as a division would not.
    const bool shifts = is_percentage_ && plain.find_first_of("eE") == plain.npos;
    if (shifts) plain += "e-2";
    double value = 0;
    const auto [stop, code] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
    if (stop != plain.data() + plain.size() || code != std::errc()) return {};
    if (is_percentage_ && !shifts) value /= 100;
    return NumberStyle::Number{std::move(plain), value, is_percentage_, has_currency};
  }

  bool has_currency = false;

 private:
  /// The mark that divides the first `length` characters into thousands, or 0 if none does.
  char thousands_mark(std::size_t length) const {
    if (length < 5 || !is_digit(digits_[0]) || digits_[0] == '0') return '\0';
    const char mark = digits_[length - 4];
    if (std::string_view(".,' ").find(mark) == std::string_view::npos) return '\0';
    for (std::size_t at = 0; at < length; ++at) {
      const bool is_mark_due = (length - at) % 4 == 0;
      if (is_mark_due ? digits_[at] != mark : !is_digit(digits_[at])) return '\0';
    }
    return mark;
  }

  std::string digits_;
  bool is_negative_ = false, is_percentage_ = false;
};

}  // namespace

bool NumberStyle::is_number(std::string_view cell) {
  const WrittenNumber written(cell);
  return written.with_mark('.') || written.with_mark(',');
}

void NumberStyle::learn(std::string_view cell) {
  const bool may_be_news =
      (!saw_comma && cell.find(',') != cell.npos) || (!saw_point && cell.find('.') != cell.npos);
  if (!may_be_news) return;
  const WrittenNumber written(cell);
  const bool with_point = written.with_mark('.').has_value(), with_comma = written.with_mark(',').has_value();
  if (with_point && !with_comma) saw_point = true;
  if (with_comma && !with_point) saw_comma = true;
}

std::optional<NumberStyle::Number> NumberStyle::read(std::string_view cell) const {
  const WrittenNumber written(cell);
  // The file's own decimal mark settles what could be read both ways.
  const char likelier = has_decimal_comma() ? ',' : '.', other = has_decimal_comma() ? '.' : ',';
  std::optional<Number> number = written.with_mark(likelier);
  if (!number) return written.with_mark(other);
  const char mark = written.last_mark();
  const bool is_trusted_point = mark == '.' && has_decimal_point() && !written.has_currency;
  if (mark == '\0' || saw_point != saw_comma || is_trusted_point || !written.with_mark(other)) return number;
  fail<FileError>(
      "whose {} may mark decimals or thousands; save it with no thousands separator, or with another number "
      "of decimals",
      mark == ',' ? "comma" : "point");
}

}  // namespace kernlink::detail
