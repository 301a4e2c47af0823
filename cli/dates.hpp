#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace cli {

/// Dates as spreadsheets write them. What one cell leaves open, the file's other cells may settle.
class DateStyle {
 public:
  explicit DateStyle(std::optional<bool> day_first = {}) : chosen_(day_first) {}

  void learn(std::string_view cell);
  /// None for what does not look like a date. Throws FileError, with words that follow the cell's text, for
  /// one that is impossible or could be two.
  std::optional<std::chrono::sys_days> read(std::string_view cell) const;

 private:
  std::optional<bool> chosen_;
  bool day_first_ = false, month_first_ = false;
};

}  // namespace cli
