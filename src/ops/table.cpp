#include "kernlink/table.hpp"

#include <fmt/format.h>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "kernlink/detail/csv.hpp"

namespace kernlink {

const Array& Table::operator[](std::string_view name) const {
  std::vector<std::string> names;
  for (const auto& [own, column] : columns) {
    if (own == name) return column;
    names.push_back(own);
  }
  fail("the table has no column `{}`; it has {}", name, join(names, ", "));
}

std::string Table::csv() const {
  std::string text;
  std::vector<HostArray> values;
  for (const auto& [name, column] : columns) {
    if (column.shape() != Shape{rows()} || column.dtype().width() > 1)
      fail("the table has {} rows, but its column `{}` has shape {}", rows(), name,
           shape_text(column.shape()));
    text += detail::text_cell(name, "'") + ',';
    values.push_back(column.get());
  }
  constexpr std::int64_t rows_together = 4096;
  const std::string ending = detail::text_cell(unit, "'") + '\n';
  std::vector<std::string> parts(divided_up(rows(), rows_together));
  parallel_spans(rows(), rows_together, [&](std::int64_t begin, std::int64_t end) {
    std::string& part = parts[begin / rows_together];
    for (std::int64_t row = begin; row < end; ++row, part += ending) {
      for (const HostArray& column : values) {
        const DType type = column.dtype();
        part.append(cell_text(static_cast<const std::byte*>(column.data()) + row * type.size(), type)) += ',';
      }
    }
  });
  return text + "unit\n" + join(parts, "");
}

}  // namespace kernlink
