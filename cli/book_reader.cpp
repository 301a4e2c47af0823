#include "book_reader.hpp"

#include <algorithm>
#include <cmath>

#include "dates.hpp"
#include "kernlink/create.hpp"
#include "kernlink/detail/book.hpp"
#include "literals.hpp"

namespace cli {
namespace {

using kl::detail::NumberStyle;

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
        in_percent_(is_in_percent(heading)),
        numbers_(numbers),
        dates_(dates),
        today_(today) {}

  /// Throws FileError, with words that follow the cell's text.
  double operator()(std::string_view cell) const {
    cell = trimmed(cell);
    if (cell.empty()) return NAN;
    if (const auto date = is_time_ ? dates_.read(cell) : std::nullopt) {
      if (!today_) throw kl::FileError("which is a date, and so needs --today");
      if (*date < *today_) throw kl::FileError("which is before --today");
      return static_cast<double>((*date - *today_).count()) / 365;
    }
    const auto number = numbers_.read(cell);
    if (!number || !std::isfinite(number->value)) {
      const std::string word = in_lower_case(kl::detail::ascii_form(cell));
      if (word.empty() || word == "nan" || word == "na" || word == "n/a" || word == "-") return NAN;
      throw kl::FileError(is_time_ ? "which is neither years nor a date" : "which is not a number");
    }
    if ((number->is_percentage || in_percent_) && !takes_percent_)
      throw kl::FileError("but cannot be a percentage");
    if (number->has_currency && (takes_percent_ || is_time_))
      throw kl::FileError(is_time_ ? "but is a time" : "but is a rate, not an amount");
    if (number->is_percentage) return number->value;
    if (in_percent_) return number->value / 100;
    if (std::abs(number->value) > most_bare_) {
      throw kl::FileError(fmt::format("which would be {:g}%; write {:g}% or {:g}", 100 * number->value,
                                      number->value, number->value / 100));
    }
    if (is_time_ && number->value > 100)
      throw kl::FileError("but it is in years, or a date such as 2030-06-21");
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
  } catch (const kl::FileError& bad) {
    wrong_usage("--today is `{}`, {}", *options.today, bad.what());
  }
  wrong_usage("--today takes a date such as 2030-06-21, not `{}`", *options.today);
}

/// Whether a cell such as `050` is what a comma has cut from the cell before it.
bool ends_thousands(std::string_view before, std::string_view cell) {
  return cell.starts_with('0') && std::min(cell.find('.'), cell.size()) == 3 &&
         NumberStyle::is_number(fmt::format("{},{}", before, cell));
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

std::string letters_of(std::string_view heading) {
  std::string letters = in_lower_case(kl::detail::ascii_form(heading.substr(0, 100)));
  std::erase_if(letters,
                [](char c) { return std::string_view(" \t\r\n_-%()[]").find(c) != std::string_view::npos; });
  return letters;
}

bool is_in_percent(std::string_view heading) {
  return kl::detail::ascii_form(heading).find('%') != heading.npos;
}

std::string_view argument_named(std::string_view heading) {
  const std::string letters = letters_of(heading);
  if (letters == "dividendyield" || letters == "divyield") return "dividend";
  for (const std::string_view name : text_arguments) {
    if (name == letters) return name;
  }
  for (const auto& [name, member] : kl::detail::named_terms()) {
    if (letters_of(name) == letters) return name;
  }
  return {};
}

SheetBook::SheetBook(const PriceOptions& options)
    : sheet(options.book, options.encoding,
            [](std::string_view cell) { return !argument_named(cell).empty(); }),
      arguments(arguments_of(sheet, options.book)),
      numbers{.doubts_points = sheet.separator() == ';'} {
  DateStyle dates(options.dates ? std::optional(*options.dates == "day-first") : std::nullopt);
  const auto today = today_of(options, dates);
  // Every row may end in a separator. One that is longer than the rest has had a cell split.
  std::size_t usual = sheet.rows() > 2 ? SIZE_MAX : 0;
  for (std::size_t row = 1; row < sheet.rows(); ++row) usual = std::min(usual, sheet.cells_in(row));
  for (std::size_t row = 1; row < sheet.rows(); ++row) {
    for (std::size_t column = arguments.size(); column < sheet.cells_in(row); ++column) {
      if (column >= usual || !trimmed(sheet.cell(row, column)).empty())
        faults.try_emplace(row, column,
                           "is past the header's last column; a comma within a cell needs quotes");
    }
    for (std::size_t column = 0; column < arguments.size(); ++column) {
      if (arguments[column].empty()) continue;
      const std::string_view cell = sheet.cell(row, column);
      if (sheet.separator() == ',' && column > 0 && ends_thousands(sheet.cell(row, column - 1), cell))
        faults.try_emplace(row, column,
                           "looks like the end of the number before it; a comma within a cell needs quotes");
      numbers.learn(cell);
      if (arguments[column] == "expiry" || arguments[column] == "first_fixing") dates.learn(cell);
    }
  }

  // The user's own columns count only where the terms leave the decimal mark open.
  for (std::size_t row = 1; row < sheet.rows() && !numbers.saw_point && !numbers.saw_comma; ++row) {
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
        } catch (const kl::FileError& bad) {
          each[row - 1] = NAN;
          faults.try_emplace(row, column,
                             fmt::format("`{}` is `{}`, {}", name,
                                         trimmed(sheet.cell(row, column)).substr(0, 60), bad.what()));
        }
      }
      terms.*std::ranges::find(kl::detail::named_terms(), name, &kl::detail::NamedTerm::name)->member =
          kl::load(std::move(values));
    }
  }
  for (const auto& [row, fault] : faults) contract.values[row - 1].clear();
}

}  // namespace cli
