#include "book_reader.hpp"

#include <algorithm>
#include <cmath>

#include "kernlink/create.hpp"
#include "kernlink/detail/book.hpp"
#include "literals.hpp"

namespace cli {
namespace {

constexpr auto text_arguments = std::to_array<std::string_view>({"contract", "type", "method"});

/// Reads the cells of one column.
class TermReader {
 public:
  TermReader(std::string_view term, std::string_view heading, const NumberStyle& numbers,
             const DateStyle& dates, std::optional<std::chrono::sys_days> today)
      : is_time_(term == "expiry" || term == "first_fixing"),
        most_bare_(term.ends_with("volatility")                                     ? 3
                   : term == "rate" || term == "dividend" || term == "foreign_rate" ? std::nextafter(1.0, 0.0)
                                                                                    : INFINITY),
        takes_percent_(most_bare_ < INFINITY || term == "correlation"),
        in_percent_(heading.find('%') != heading.npos),
        numbers_(numbers),
        dates_(dates),
        today_(today) {}

  /// Throws BadCell.
  double operator()(std::string_view cell) const {
    cell = trimmed(cell);
    if (cell.empty()) return NAN;
    if (const auto date = is_time_ ? dates_.read(cell) : std::nullopt) {
      if (!today_) throw BadCell{"which is a date, and so needs --today"};
      if (*date < *today_) throw BadCell{"which is before --today"};
      return static_cast<double>((*date - *today_).count()) / 365;
    }
    const auto number = numbers_.read(cell);
    if (!number) {
      const std::string word = in_lower_case(cell);
      if (word == "nan" || word == "na" || word == "n/a" || word == "-") return NAN;
      throw BadCell{is_time_ ? "which is neither years nor a date" : "which is not a number"};
    }
    if ((number->percent || in_percent_) && !takes_percent_) throw BadCell{"but cannot be a percentage"};
    if (number->currency && (takes_percent_ || is_time_))
      throw BadCell{is_time_ ? "but is a time" : "but is a rate, not an amount"};
    if (number->percent) return number->value;
    if (in_percent_) return number->value / 100;
    if (std::abs(number->value) > most_bare_) {
      throw BadCell{fmt::format("which would be {:g}%; write {:g}% or {:g}", 100 * number->value,
                                number->value, number->value / 100)};
    }
    if (is_time_ && number->value > 100) throw BadCell{"but it is in years, or a date such as 2030-06-21"};
    return number->value;
  }

 private:
  const bool is_time_;
  /// Beyond this, a number with no percent sign has more likely lost it.
  const double most_bare_;
  const bool takes_percent_, in_percent_;
  const NumberStyle& numbers_;
  const DateStyle& dates_;
  const std::optional<std::chrono::sys_days> today_;
};

std::optional<std::chrono::sys_days> today_of(const PriceOptions& options, const DateStyle& dates) {
  if (!options.today) return {};
  try {
    if (const auto date = dates.read(*options.today)) return date;
  } catch (const BadCell& bad) {
    wrong_usage("--today is `{}`, {}", *options.today, bad.problem);
  }
  wrong_usage("--today takes a date such as 2030-06-21, not `{}`", *options.today);
}

std::vector<std::string_view> arguments_of(const Sheet& sheet, const std::string& path) {
  std::vector<std::string_view> arguments;
  for (std::size_t column = 0; column < sheet.cells_in(0); ++column) {
    const std::string_view name = argument_named(sheet.cell(0, column));
    if (const auto first = std::ranges::find(arguments, name); !name.empty() && first != arguments.end())
      throw kl::FileError(fmt::format("{}: columns {} and {} are both `{}`", path,
                                      first - arguments.begin() + 1, column + 1, name));
    arguments.push_back(name);
  }
  for (const std::string_view needed : {"contract", "type", "spot", "expiry", "rate", "volatility"}) {
    if (std::ranges::count(arguments, needed) == 0)
      throw kl::FileError(
          fmt::format("{}: the header, at line {}, has no column `{}`", path, sheet.line_of(0), needed));
  }
  return arguments;
}

}  // namespace

std::string_view argument_named(std::string_view heading) {
  const auto squeezed = [](std::string_view text) {
    std::string letters = in_lower_case(text);
    std::erase_if(
        letters, [](char c) { return std::string_view(" \t\r\n_-%()[]").find(c) != std::string_view::npos; });
    return letters;
  };
  const std::string letters = squeezed(heading.substr(0, 100));
  for (const std::string_view name : text_arguments) {
    if (name == letters) return name;
  }
  for (const auto& [name, member] : kl::detail::named_terms()) {
    if (squeezed(name) == letters) return name;
  }
  return {};
}

SheetBook::SheetBook(const PriceOptions& options)
    : sheet(options.book, [](std::string_view cell) { return !argument_named(cell).empty(); }),
      arguments(arguments_of(sheet, options.book)),
      numbers(sheet.separator() == ';') {
  DateStyle dates(options.dates ? std::optional(*options.dates == "day-first") : std::nullopt);
  const auto today = today_of(options, dates);
  // Every row may end in a separator. One that is longer than the rest has had a cell split.
  std::size_t usual = sheet.rows() > 2 ? SIZE_MAX : 0;
  for (std::size_t row = 1; row < sheet.rows(); ++row) usual = std::min(usual, sheet.cells_in(row));
  for (std::size_t row = 1; row < sheet.rows(); ++row) {
    for (std::size_t column = 0; column < sheet.cells_in(row); ++column) {
      const std::string_view cell = sheet.cell(row, column);
      if (column >= arguments.size() && (column >= usual || !trimmed(cell).empty()))
        faults.try_emplace(row, column,
                           "is past the header's last column; a comma within a cell needs quotes");
      if (column >= arguments.size() || arguments[column].empty()) continue;
      numbers.learn(cell);
      if (arguments[column] == "expiry" || arguments[column] == "first_fixing") dates.learn(cell);
    }
  }

  // The user's own columns count only where the terms leave the decimal mark open.
  for (std::size_t row = 1; row < sheet.rows() && !numbers.has_learned(); ++row) {
    for (std::size_t column = 0; column < arguments.size(); ++column) numbers.learn(sheet.cell(row, column));
  }

  const auto count = static_cast<std::int64_t>(sheet.rows()) - 1;
  for (std::size_t column = 0; column < arguments.size(); ++column) {
    const std::string_view name = arguments[column];
    if (std::ranges::count(text_arguments, name) > 0) {
      std::vector<std::string> names(count);
      for (std::size_t row = 1; row < sheet.rows(); ++row) names[row - 1] = trimmed(sheet.cell(row, column));
      (name == "contract" ? contract : name == "type" ? type : terms.method) = std::move(names);
    } else if (!name.empty()) {
      const TermReader read(name, sheet.cell(0, column), numbers, dates, today);
      kl::HostArray values(kl::float64, {count});
      const std::span<double> each = values.values<double>();
      for (std::size_t row = 1; row < sheet.rows(); ++row) {
        try {
          each[row - 1] = read(sheet.cell(row, column));
        } catch (const BadCell& bad) {
          each[row - 1] = NAN;
          faults.try_emplace(row, column,
                             fmt::format("`{}` is `{}`, {}", name,
                                         trimmed(sheet.cell(row, column)).substr(0, 60), bad.problem));
        }
      }
      terms.*std::ranges::find(kl::detail::named_terms(), name, &kl::detail::NamedTerm::name)->member =
          kl::load(std::move(values));
    }
  }
  for (const auto& [row, fault] : faults) contract.values[row - 1].clear();
}

}  // namespace cli
