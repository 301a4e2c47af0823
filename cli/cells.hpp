#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

// Numbers and dates as spreadsheets write them. What one cell leaves open, the file's other cells may settle.
namespace cli {

/// What is wrong with a cell, to follow its text.
struct BadCell {
  std::string problem;
};

class NumberStyle {
 public:
  struct Number {
    double value;
    bool percent, currency;
  };

  /// Where decimal commas are likely, `1.250` is as open as `1,250` is.
  explicit NumberStyle(bool doubts_points) : doubts_points_(doubts_points) {}

  static bool is_number(std::string_view cell);
  void learn(std::string_view cell);
  bool has_learned() const { return point_ || comma_; }
  bool has_decimal_comma() const { return comma_ && !point_; }
  /// None for what is no number. Throws BadCell where its mark could mean two things.
  std::optional<Number> read(std::string_view cell) const;

 private:
  /// Whether some cell has that mark where it can only be a decimal one.
  bool point_ = false, comma_ = false;
  bool doubts_points_;
};

class DateStyle {
 public:
  explicit DateStyle(std::optional<bool> day_first = {}) : chosen_(day_first) {}

  void learn(std::string_view cell);
  /// None for what does not look like a date. Throws BadCell for one that is not, or could be two.
  std::optional<std::chrono::sys_days> read(std::string_view cell) const;

 private:
  std::optional<bool> chosen_;
  bool day_first_ = false, month_first_ = false;
};

std::string in_lower_case(std::string_view text);

}  // namespace cli
