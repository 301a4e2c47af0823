#pragma once

#include "array/recorded.hpp"

namespace kernlink {

/// Decides when pending work runs although nothing has asked for it, so that a long loop keeps the device
/// busy and its memory flat. The recorder's lock guards it.
class Budget {
 public:
  /// What should run now.
  struct Due {
    bool effects = false;
    /// These should be computed.
    std::vector<std::shared_ptr<Storage>> values = {};
    /// Only pending statements keep these alive, and should let go of them.
    std::vector<std::shared_ptr<Storage>> orphans = {};
  };

  /// Counts a statement that has just been recorded, and says whether `take_due` should be called.
  bool count(const Recorded& statement, Storage& target);
  /// Counts stored values that a pending statement reads.
  void hold(Storage& storage);
  Due take_due();
  /// A batch has run because something asked for it.
  void restart();

 private:
  static constexpr std::size_t usual_statements = 1024;

  void cut(Due& due);
  void find_orphans(Due& due);

  /// A number for the form of each recent statement, by which a loop is recognised.
  std::vector<std::uint32_t> signatures_;
  /// The statements since the last cut, and how many there will be at the next.
  std::size_t statements_ = 0;
  std::size_t allowance_ = usual_statements;
  std::int64_t updated_bytes_ = 0;
  bool device_is_idle_ = false;
  bool too_deep_ = false;
  /// The ends of long chains of definitions.
  std::vector<std::weak_ptr<Storage>> deep_;

  std::vector<std::weak_ptr<Storage>> held_;
  std::int64_t newly_held_bytes_ = 0;
  std::int64_t most_orphan_bytes_ = INT64_MAX;
};

}  // namespace kernlink
