#include "tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <kernlink/create.hpp>
#include <kernlink/detail/csv.hpp>
#include <set>

namespace cli {

/// The guard leaves it the same file.
std::string csv_cell(const std::filesystem::path& path) { return kl::detail::text_cell(path.native(), "./"); }

std::string joined_csv(const std::vector<Item>& items, const std::vector<std::optional<kl::Table>>& tables) {
  std::vector<std::string> names;
  std::set<std::string> units;
  for (const std::optional<kl::Table>& table : tables) {
    if (!table) continue;
    if (table->rows() > 0) units.insert(table->unit);
    for (const auto& [name, column] : table->columns) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  if (units.size() > 1)
    report(fmt::format("the files' lengths are in different units, '{}'; see the column `unit`",
                       fmt::join(units, "' and '")));

  std::string text = fmt::format("file,{},unit\n", fmt::join(names, ","));
  for (std::size_t index = 0; index < items.size(); ++index) {
    const std::optional<kl::Table>& table = tables[index];
    if (!table) continue;
    kl::Table whole{.unit = table->unit};
    for (const std::string& name : names) {
      const auto own = std::ranges::find(table->columns, name, &std::pair<std::string, kl::Array>::first);
      whole.columns.emplace_back(
          name, own != table->columns.end() ? own->second : kl::load(std::vector<float>(table->rows(), NAN)));
    }
    const std::string rows = whole.csv(), start = csv_cell(items[index].files[0].second) + ',';
    bool is_quoted = false;
    for (std::size_t at = rows.find('\n') + 1; at < rows.size(); ++at) {
      if (rows[at - 1] == '\n' && !is_quoted) text += start;
      is_quoted = is_quoted != (rows[at] == '"');
      text += rows[at];
    }
  }
  return text;
}

}  // namespace cli
