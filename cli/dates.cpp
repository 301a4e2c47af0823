#include "dates.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "literals.hpp"

namespace cli {
namespace {

bool is_figure(char c) { return c >= '0' && c <= '9'; }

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
    throw kl::FileError("whose year could be at either end; write it in full, or give --dates");
  std::optional<bool> day_first = own ? own : chosen_;
  if (!day_first && (first > 12 || second > 12 || first == second)) day_first = first > 12;
  if (!day_first && day_first_ != month_first_) day_first = day_first_;
  if (!day_first && dotted) day_first = true;
  if (!day_first)
    throw kl::FileError("whose day and month could be either; give --dates day-first or --dates month-first");
  const std::chrono::year_month_day date{std::chrono::year(year),
                                         std::chrono::month(*day_first ? second : first),
                                         std::chrono::day(*day_first ? first : second)};
  if (!date.ok() || year > 9999 || first > 31 || second > 31) throw kl::FileError("which is no date");
  return date;
}

}  // namespace cli
