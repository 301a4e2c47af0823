#include "cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "literals.hpp"

namespace cli {
namespace {

bool is_figure(char c) { return c >= '0' && c <= '9'; }

/// A cell without its currency, percent sign, and blanks or apostrophes between thousands.
struct Digits {
  explicit Digits(std::string_view cell) {
    cell = trimmed(cell);
    if (cell.find_first_not_of("0123456789.,-") == cell.npos) {
      text = cell;
      return;
    }
    if (cell.starts_with('(') && cell.ends_with(')')) text = "-", cell = cell.substr(1, cell.size() - 2);
    const auto skip = [&](std::string_view start) {
      return cell.starts_with(start) && (cell.remove_prefix(start.size()), true);
    };
    constexpr auto currencies = std::to_array<std::string_view>({"$", "€", "£", "¥", "\x80", "\xA3"});
    constexpr auto blanks = std::to_array<std::string_view>({" ", "\u00A0", "\u202F", "\xA0", "'", "’"});
    while (!cell.empty()) {
      const bool after_figure = !text.empty() && is_figure(text.back());
      const bool money = std::ranges::any_of(currencies, skip);
      currency = currency || money;
      if (money || std::ranges::any_of(blanks, skip)) {
        const std::size_t figures = std::ranges::find_if_not(cell, is_figure) - cell.begin();
        if (after_figure && figures > 0 && figures != 3) text += '?';
      } else if (cell == "%") {
        percent = skip("%");
      } else if (skip("−")) {
        text += '-';
      } else if (!text.empty() || !skip("+")) {
        text += cell[0];
        cell.remove_prefix(1);
      }
    }
  }

  /// Whether the whole part, which ends at `end`, is thousands with `mark` between them.
  bool is_grouped(char mark, std::size_t end) const {
    const std::string_view whole =
        std::string_view(text).substr(0, end).substr(text.starts_with('-') ? 1 : 0);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      if ((whole.size() - at) % 4 == 0 ? whole[at] != mark : !is_figure(whole[at])) return false;
    }
    return whole.size() > 4 && is_figure(whole[0]) && whole[0] != '0';
  }

  /// The decimal mark, where the cell itself tells, or else 0.
  char mark() const {
    const std::size_t last = text.find_last_of(".,");
    if (last == text.npos) return 0;
    if (!is_grouped(text[last], text.size())) return text[last];
    return text.find(text[last]) == last ? '\0' : text[last] == '.' ? ',' : '.';
  }

  std::optional<double> value(char decimal) const {
    std::string plain = text;
    const char other = decimal == '.' ? ',' : '.';
    const std::size_t end = std::min(text.find(decimal), text.size());
    if (is_grouped(other, end))
      plain.erase(std::remove(plain.begin(), plain.begin() + end, other), plain.begin() + end);
    if (plain.find(other) != plain.npos || !std::ranges::any_of(plain, is_figure)) return {};
    std::ranges::replace(plain, decimal, '.');
    // This rounds once, as a division would not.
    const bool shifts = percent && plain.find_first_of("eE") == plain.npos;
    if (shifts) plain += "e-2";
    double number = 0;
    const auto [stop, code] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    if (stop != plain.data() + plain.size() || code != std::errc()) return {};
    return percent && !shifts ? number / 100 : number;
  }

  std::string text;
  bool percent = false, currency = false;
};

/// A year, and the month and day in an order that may be open.
struct DateParts {
  int year, first, second;
  std::optional<bool> day_first;
  bool dotted = false;
  /// Whether the year could as well be the first number.
  bool short_year = false;
};

std::optional<DateParts> parts_of(std::string_view cell) {
  cell = trimmed(cell);
  // A time of day is dropped.
  if (const std::size_t colon = cell.find(':'); colon != cell.npos)
    cell = cell.substr(0, cell.find_last_of(" T", colon));
  if (cell.size() < 6 || cell.size() > 40) return {};
  constexpr auto months =
      std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                       "august", "september", "october", "november", "december"});
  std::array<int, 3> numbers{};
  int count = 0, month = 0, marks = 0;
  for (std::size_t at = 0; at < cell.size();) {
    const auto run = [&](const auto& belongs) {
      const std::size_t start =
          std::exchange(at, std::find_if_not(cell.begin() + at, cell.end(), belongs) - cell.begin());
      return cell.substr(start, at - start);
    };
    if (const std::string_view figures = run(is_figure); !figures.empty()) {
      if (count == 3 || figures.size() > 8) return {};
      std::from_chars(figures.data(), figures.data() + figures.size(), numbers[count++]);
    } else if (const std::string word =
                   in_lower_case(run([](char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }));
               word.size() >= 3) {
      const auto* found = std::ranges::find_if(months, [&](auto name) { return name.starts_with(word); });
      if (found != months.end()) month = static_cast<int>(found - months.begin()) + 1;
    } else if (word.empty()) {
      marks += std::string_view("-/.").find(cell[at++]) != cell.npos ? 1 : 0;
    } else if (word.size() == 1) {
      return {};
    }
  }
  const auto [a, b, c] = numbers;
  const auto in_full = [](int year) { return year < 100 ? 2000 + year : year; };
  if (count == 1 && cell.size() == 8 && a > 19000000)
    return DateParts{a / 10000, a / 100 % 100, a % 100, false};
  if (count == 2 && month > 0)
    return a > 31 ? DateParts{a, month, b, false} : DateParts{in_full(b), month, a, false};
  if (count != 3 || month > 0 || marks != 2) return {};
  if (a > 31) return DateParts{a, b, c, false};
  return DateParts{in_full(c), a, b, {}, cell.find('.') != cell.npos, c <= 31 && cell.find('-') != cell.npos};
}

}  // namespace

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
  return lower;
}

bool NumberStyle::is_number(std::string_view cell) {
  return Digits(cell).value('.') || Digits(cell).value(',');
}

void NumberStyle::learn(std::string_view cell) {
  const char mark =
      cell.find(',') == cell.npos && (point_ || cell.find('.') == cell.npos) ? '\0' : Digits(cell).mark();
  if (mark != 0 && Digits(cell).value(mark)) (mark == ',' ? comma_ : point_) = true;
}

std::optional<NumberStyle::Number> NumberStyle::read(std::string_view cell) const {
  const Digits digits(cell);
  char mark = digits.mark();
  const char* const open = comma_ != point_ ? "" : comma_ || doubts_points_ ? ".," : ",";
  if (const std::size_t at = digits.text.find_first_of(open); mark == 0 && at != std::string::npos) {
    throw BadCell{
        fmt::format("whose {} may mark decimals or thousands; save it with no thousands separator, or with "
                    "another number of decimals",
                    digits.text[at] == ',' ? "comma" : "point")};
  }
  if (mark == 0) mark = has_decimal_comma() ? ',' : '.';
  const auto value = digits.value(mark);
  return value ? std::optional(Number{*value, digits.percent, digits.currency}) : std::nullopt;
}

void DateStyle::learn(std::string_view cell) {
  const auto parts = parts_of(cell);
  if (!parts || parts->day_first) return;
  day_first_ = day_first_ || (parts->first > 12 && parts->second <= 12);
  month_first_ = month_first_ || (parts->second > 12 && parts->first <= 12);
}

std::optional<std::chrono::sys_days> DateStyle::read(std::string_view cell) const {
  const auto parts = parts_of(cell);
  if (!parts) return {};
  const auto [year, first, second, own, dotted, short_year] = *parts;
  if (short_year && !chosen_)
    throw BadCell{"whose year could be at either end; write it in full, or give --dates"};
  std::optional<bool> day_first = own ? own : chosen_;
  if (!day_first && (first > 12 || second > 12 || first == second)) day_first = first > 12;
  if (!day_first && day_first_ != month_first_) day_first = day_first_;
  if (!day_first && dotted) day_first = true;
  if (!day_first)
    throw BadCell{"whose day and month could be either; give --dates day-first or --dates month-first"};
  const std::chrono::year_month_day date{std::chrono::year(year),
                                         std::chrono::month(*day_first ? second : first),
                                         std::chrono::day(*day_first ? first : second)};
  if (!date.ok() || year > 9999 || first > 31 || second > 31) throw BadCell{"which is no date"};
  return date;
}

}  // namespace cli
