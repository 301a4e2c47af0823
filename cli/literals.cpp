#include "literals.hpp"

#include <algorithm>
#include <charconv>

namespace cli {
namespace {

/// None unless all of `text` is one number that `T` holds.
template <class T, class... Base>
std::optional<T> whole(std::string_view text, Base... base) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return value;
}

/// `text` has lost its final `j`.
std::optional<kl::Scalar> parse_complex(std::string_view text) {
  if (const auto imaginary = whole<double>(text)) return std::complex<double>(0, *imaginary);
  for (std::size_t sign = 1; sign < text.size(); ++sign) {
    if (text[sign] != '+' && text[sign] != '-') continue;
    const auto real = whole<double>(text.substr(0, sign)), imaginary = whole<double>(text.substr(sign));
    if (real && imaginary) return std::complex<double>(*real, *imaginary);
  }
  return {};
}

class ListParser {
 public:
  explicit ListParser(std::string_view text) : rest_(text) {}

  List parse() {
    // The opening brackets give the rank, and the first list at each depth gives that extent.
    const std::string_view opening = rest_.substr(0, rest_.find_first_not_of("[ \t\r\n"));
    const auto rank = std::ranges::count(opening, '[');
    if (rank > max_rank) wrong_usage("a list is nested at most {} deep", max_rank);
    list_.shape.assign(rank, unknown);
    item(0);
    if (!trimmed(rest_).empty()) wrong_usage("`{}` follows the end of the list", trimmed(rest_));
    return std::move(list_);
  }

 private:
  static constexpr int max_rank = 32;
  static constexpr std::int64_t unknown = -1;

  bool take(char token) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void item(std::size_t depth) {
    const bool is_list = take('[');
    if (rest_.empty()) unclosed();
    if (is_list != (depth < list_.shape.size()))
      wrong_usage("a list holds either numbers or lists, not both");
    if (!is_list) return number();
    std::int64_t count = 0;
    while (!take(']')) {
      item(depth + 1);
      ++count;
      if (take(',') || rest_.starts_with(']')) continue;
      if (rest_.empty()) unclosed();
      wrong_usage("a comma is missing before `{}`", rest_.substr(0, 20));
    }
    std::int64_t& extent = list_.shape[depth];
    if (extent != unknown && extent != count) {
      wrong_usage("the rows of a list must have one length, but these have {} and {}", extent, count);
    }
    extent = count;
  }

  void number() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(",[] \t\r\n"));
    if (word.empty()) wrong_usage("a number is missing before `{}`", rest_.substr(0, 20));
    const auto value = parse_number(word);
    if (!value) wrong_usage("`{}` is not a number", word);
    list_.values.push_back(*value);
    rest_.remove_prefix(word.size());
  }

  [[noreturn]] static void unclosed() { wrong_usage("the list lacks its closing `]`"); }

  std::string_view rest_;
  List list_;
};

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<kl::Scalar> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text == "true" || text == "True") return true;
  if (text == "false" || text == "False") return false;
  if (text.starts_with("0x")) return whole<std::uint64_t>(text.substr(2), 16);
  if (text.ends_with('j')) return parse_complex(text.substr(0, text.size() - 1));
  if (const auto value = whole<std::int64_t>(text)) return value;
  if (const auto value = whole<std::uint64_t>(text)) return value;
  return whole<double>(text);
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  const auto count = whole<std::int64_t>(trimmed(text));
  return count >= 0 ? count : std::nullopt;
}

std::optional<kl::Shape> parse_extents(std::string_view text) {
  kl::Shape extents;
  while (true) {
    const std::size_t end = text.find_first_of("xX");
    const auto extent = parse_count(text.substr(0, end));
    if (!extent) return {};
    extents.push_back(*extent);
    if (end == std::string_view::npos) return extents;
    text.remove_prefix(end + 1);
  }
}

std::optional<Range> parse_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {};
  const auto first = whole<std::int64_t>(trimmed(text.substr(0, dots)));
  const auto last = whole<std::int64_t>(trimmed(text.substr(dots + 2)));
  if (!first || !last) return {};
  return Range{*first, *last};
}

List parse_list(std::string_view text) { return ListParser(text).parse(); }

}  // namespace cli
