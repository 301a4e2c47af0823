#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernlink/array.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

/// Named columns of one length. In Python it is a `dict`, which `pandas.DataFrame` takes.
struct Table {
  std::vector<std::pair<std::string, Array>> columns;
  /// What its lengths are in, such as "µm", or "px" for pixels. It is empty if that is not known.
  std::string unit = {};

  std::int64_t rows() const { return columns.empty() ? 0 : columns[0].second.size(); }
  /// Throws ArgumentError, which lists the columns, if none has that name.
  const Array& operator[](std::string_view name) const;
  /// A line of names, and then a line for each row. The last column is the unit. Text that a spreadsheet
  /// would take for a formula gets an apostrophe in front.
  std::string csv() const;
};

}  // namespace kernlink
#pragma GCC visibility pop
