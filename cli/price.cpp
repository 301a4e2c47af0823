#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "literals.hpp"
#include "outputs.hpp"
#include "shared_pricing.hpp"

namespace cli {
namespace {

/// The sheet's own columns, and then the results.
class PricedSheet {
 public:
  PricedSheet(const SheetBook& book, std::vector<std::vector<double>> results, char separator)
      : book_(book), sheet_(book.sheet), separator_(separator), results_(std::move(results)) {
    for (std::size_t row = 0; row < sheet_.rows(); ++row) {
      for (std::size_t column = own_; column < sheet_.cells_in(row); ++column)
        own_ = sheet_.cell(row, column).empty() ? own_ : column + 1;
    }
    for (std::size_t column = 0; column < own_; ++column) add_key(sheet_.cell(0, column));
    for (const std::string& output : book.terms.outputs) add_key(output);
  }

  /// With the sheet's own decimal mark.
  std::string csv() const {
    std::string text = sheet_.needs_byte_order_mark() ? "\xEF\xBB\xBF" : "";
    for (std::size_t row = 0; row < sheet_.rows(); ++row) {
      for (std::size_t column = 0; column < own_; ++column) add_cell(text, sheet_.cell(row, column));
      for (std::size_t index = 0; index < results_.size(); ++index) {
        std::string cell = row == 0 ? keys_[own_ + index] : number_text(index, row, "");
        if (book_.numbers.has_decimal_comma()) std::ranges::replace(cell, '.', ',');
        add_quoted(text, cell);
      }
      text.back() = '\n';
    }
    return text;
  }

  /// A list of objects. The sheet's cells stay text.
  std::string json() const {
    std::vector<std::string> keys(keys_.size());
    for (std::size_t column = 0; column < keys.size(); ++column)
      keys[column] = json_text(keys_[column], 0) + ": ";
    std::string text = "[";
    for (std::size_t row = 1; row < sheet_.rows(); ++row) {
      text += row > 1 ? ",\n{" : "\n{";
      for (std::size_t column = 0; column < keys.size(); ++column) {
        text.append(column > 0 ? ", " : "").append(keys[column]);
        text += column < own_ ? json_text(sheet_.cell(row, column), row)
                              : number_text(column - own_, row, "null");
      }
      text += '}';
    }
    return text + "\n]\n";
  }

 private:
  void add_key(std::string_view name) {
    std::string key(name);
    for (int copy = 2; std::ranges::count(keys_, key) > 0; ++copy) key = fmt::format("{}_{}", name, copy);
    keys_.push_back(key);
  }

  std::string number_text(std::size_t index, std::size_t row, const char* none) const {
    return std::isfinite(results_[index][row - 1]) ? fmt::to_string(results_[index][row - 1]) : none;
  }

  std::string json_text(std::string_view cell, std::size_t row) const {
    if (std::ranges::all_of(cell, [](char c) { return c >= ' ' && c != '"' && c != '\\'; }))
      return fmt::format("\"{}\"", cell);
    try {
      return nlohmann::json(cell).dump();
    } catch (const nlohmann::json::type_error&) {
      throw kl::FileError(fmt::format("JSON needs UTF-8, which line {} is not; save the book as CSV UTF-8",
                                      sheet_.line_of(row)));
    }
  }

  /// An apostrophe keeps a spreadsheet from running text as a formula.
  void add_cell(std::string& text, std::string_view cell) const {
    const bool formula =
        cell.find_first_of("=+-@\t\r") == 0 && cell != "-" && !kl::detail::NumberStyle::is_number(cell);
    add_quoted(text, formula ? "'" + std::string(cell) : cell);
  }

  void add_quoted(std::string& text, std::string_view cell) const {
    const auto is_special = [&](char c) { return c == separator_ || c == '"' || c == '\n' || c == '\r'; };
    if (std::ranges::none_of(cell, is_special) && !cell.starts_with(' ') && !cell.ends_with(' ')) {
      text += cell;
    } else {
      text += '"';
      for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
      text += '"';
    }
    text += separator_;
  }

  const SheetBook& book_;
  const Sheet& sheet_;
  const char separator_;
  std::size_t own_ = 0;
  /// The headings, made distinct.
  std::vector<std::string> keys_;
  std::vector<std::vector<double>> results_;
};

/// A term that may be left out.
struct DefaultTerm {
  std::string_view term, value;
  /// How the names of the contracts that have it start.
  std::vector<std::string_view> contracts;
};

std::size_t rows_defaulted(const SheetBook& book, const DefaultTerm& term) {
  const std::size_t column = std::ranges::find(book.arguments, term.term) - book.arguments.begin();
  std::size_t rows = 0;
  for (std::size_t row = 1; row < book.sheet.rows(); ++row) {
    const std::string_view cell = column < book.arguments.size() ? book.sheet.cell(row, column) : "";
    if (cell.find_first_of("0123456789") != cell.npos || book.faults.contains(row)) continue;
    const std::string contract = in_lower_case(std::string_view(book.contract.values[row - 1]).substr(0, 8));
    if (std::ranges::any_of(term.contracts, [&](auto start) { return contract.starts_with(start); })) ++rows;
  }
  return rows;
}

/// A default must not stand in for a column of numbers whose heading nearly names the term.
void refuse_near_name(const SheetBook& book, std::string_view term) {
  if (std::ranges::count(book.arguments, term) > 0) return;
  for (std::size_t column = 0; column < book.arguments.size(); ++column) {
    const std::string letters = letters_of(book.sheet.cell(0, column));
    const bool is_short_for_dividend =
        letters == "q" || letters == "yield" || (letters.starts_with("div") && !letters.starts_with("divis"));
    const bool is_near =
        letters.find(letters_of(term)) != letters.npos || (term == "dividend" && is_short_for_dividend);
    for (std::size_t row = 1; is_near && book.arguments[column].empty() && row < book.sheet.rows(); ++row) {
      if (!kl::detail::NumberStyle::is_number(book.sheet.cell(row, column))) continue;
      throw kl::FileError(
          fmt::format("column {0}, `{1}`, may be the term `{2}`; call it `{2}` if it is, or else add an "
                      "empty column of that name",
                      column + 1, book.sheet.cell(0, column), term));
    }
  }
}

void report_columns(const SheetBook& book) {
  std::vector<std::string> used, passed, defaulted;
  for (std::size_t column = 0; column < book.arguments.size(); ++column) {
    const std::string_view heading = book.sheet.cell(0, column);
    if (!book.arguments[column].empty())
      used.push_back(std::string(book.arguments[column]) + (is_in_percent(heading) ? " (in %)" : ""));
    if (book.arguments[column].empty() && !heading.empty()) passed.push_back(fmt::format("`{}`", heading));
  }
  for (const DefaultTerm& each :
       std::vector<DefaultTerm>{{"dividend", "0", {""}},
                                {"rebate", "0", {"barrier"}},
                                {"fixings", "continuous", {"asian", "barrier", "lookback"}},
                                {"extreme", "the spot", {"lookback"}},
                                {"first_fixing", "one spacing", {"asian", "barrier", "lookback", "bermudan"}},
                                {"average_so_far", "none", {"asian"}},
                                {"exchange_rate", "1", {""}},
                                {"correlation", "no quanto", {""}}}) {
    const std::size_t rows = rows_defaulted(book, each);
    if (rows == 0) continue;
    refuse_near_name(book, each.term);
    defaulted.push_back(fmt::format("{} = {} in {} row{}", each.term, each.value, rows, rows > 1 ? "s" : ""));
  }
  for (const auto& [label, names] :
       {std::pair("columns used", &used), {"defaulted", &defaulted}, {"passed through", &passed}})
    report(fmt::format("{}: {}{}", label, fmt::join(*names, ", "), names->empty() ? "none" : ""));
}

void report_faults(const SheetBook& book, const std::string& path) {
  for (const auto& [row, fault] : book.faults) {
    const std::string column =
        fault.column != std::string::npos ? fmt::format(", column {}", fault.column + 1) : "";
    report(fmt::format("{}, line {}{}: {}", path, book.sheet.line_of(row), column, fault.problem));
  }
  if (!book.faults.empty())
    report(fmt::format("{} of {} rows have no price", book.faults.size(), book.sheet.rows() - 1));
}

}  // namespace

int price(const PriceOptions& options, const std::vector<kl::Device>& devices) {
  const std::string extension = options.output ? extension_of(*options.output) : "";
  if (options.output && extension != ".csv" && extension != ".tsv" && extension != ".txt" &&
      extension != ".json")
    wrong_usage("-o takes a .csv or a .json file, not `{}`", *options.output);

  SheetBook book(options);
  book.terms.outputs.clear();
  for (const std::string& output : options.outputs)
    book.terms.outputs.push_back(in_lower_case(trimmed(output)));
  if (options.method) book.terms.method = *options.method;
  if (options.steps) book.terms.steps = *options.steps;
  if (options.paths) book.terms.paths = *options.paths;
  if (options.seed) book.terms.seed = *options.seed;
  for (const auto& [name, given] : {std::pair("method", options.method.has_value()),
                                    {"steps", options.steps.has_value()},
                                    {"paths", options.paths.has_value()},
                                    {"seed", options.seed.has_value()}}) {
    if (given && std::ranges::count(book.arguments, name) > 0)
      wrong_usage("`{0}` is a column, so --{0} cannot be given", name);
  }

  auto [results, bad] = price_book(book, devices);
  for (const auto& [element, term, problem] : bad) {
    const auto found = std::ranges::find(book.arguments, term);
    book.faults.try_emplace(
        element + 1, found != book.arguments.end() ? found - book.arguments.begin() : std::string::npos,
        fmt::format("`{}` {}", term, problem));
  }
  report_columns(book);
  report_faults(book, options.book);

  const PricedSheet priced(book, std::move(results), extension == ".tsv" ? '\t' : book.sheet.separator());
  const std::string text = options.json || extension == ".json" ? priced.json() : priced.csv();
  if (options.output) kl::detail::write_text(*options.output, text);
  if (!options.output) std::fwrite(text.data(), 1, text.size(), stdout);
  return book.faults.empty() ? 0 : failure_status;
}

}  // namespace cli
