#pragma once

#include <map>

#include "commands.hpp"
#include "kernlink/finance.hpp"
#include "sheet.hpp"

namespace cli {

/// The arguments of `finance::price` in a sheet, one element for each row under the header.
struct SheetBook {
  struct Fault {
    std::size_t column;
    std::string problem;
  };

  /// Throws FileError where the file as a whole cannot be priced.
  explicit SheetBook(const PriceOptions& options);

  const Sheet sheet;
  /// For each column, the argument that it is, or nothing.
  std::vector<std::string_view> arguments;
  kl::detail::NumberStyle numbers;
  kl::finance::Names contract = "", type = "";
  kl::finance::Terms terms;
  /// The first fault in each row that has one. Such a row has no contract, and so gets no price.
  std::map<std::size_t, Fault> faults;
};

/// A heading in lower case, without blanks, brackets and the like.
std::string letters_of(std::string_view heading);
bool is_in_percent(std::string_view heading);
/// The name of an argument of `finance::price`, however a heading spells it, or nothing.
std::string_view argument_named(std::string_view heading);

}  // namespace cli
