#pragma once

#include <filesystem>
#include <optional>

#include "batch.hpp"
#include "kernlink/table.hpp"

// One CSV file from the results of many.
namespace cli {

/// A file's name as a cell that a spreadsheet keeps as text.
std::string csv_cell(const std::filesystem::path& path);

/// The rows of each item that has a table, after its file's name. A column that only some have is NaN in the
/// others. It reports units that differ.
std::string joined_csv(const std::vector<Item>& items, const std::vector<std::optional<kl::Table>>& tables);

}  // namespace cli
