#pragma once

#include "array/recorded.hpp"
#include "schedule/repeats.hpp"

namespace kernlink {

/// What pending statements may keep alive that running them at once would have freed.
std::int64_t orphan_budget_for(const Storage& storage);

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

  /// Whether `take_due` should be called before the next statement is recorded. By then the program has let
  /// go of what the statements so far needed only among themselves.
  bool is_due() const {
    return count_ >= next_check_ || too_deep_ || device_is_idle_ ||
           newly_held_bytes_ > most_orphan_bytes_ / 4;
  }
  /// Gives a statement its place in the program.
  void count(Recorded& statement, Storage& target);
  /// Counts stored values that a pending statement reads.
  void hold(Storage& storage);
  Due take_due();
  /// A batch has run because something asked for it.
  void restart();

 private:
  /// Looks for a loop, and sets the next check, which may be now.
  void plan();
  /// Whether the latest statements are a turn of the loop that was found.
  bool is_in_step() const;
  void cut(Due& due);
  void find_orphans(Due& due);

  /// How many statements there have been, and how many there were at the last cut.
  std::uint64_t count_ = 0;
  std::uint64_t last_cut_ = 0;
  std::uint64_t next_check_ = 0;
  /// The same for the last time that effects ran.
  std::uint64_t last_start_ = 0;
  /// In a loop, the statements from one cut to the next, and the next check is a cut. Otherwise 0.
  std::uint64_t interval_ = 0;
  /// The signatures of that loop's statements, from one cut on.
  std::vector<std::uint32_t> turn_;
  bool last_was_update_ = false;
  /// Whether a cut is waiting for an update.
  bool is_delayed_ = false;
  /// The latest statements.
  std::vector<ir::Trace> history_;
  /// Since the last cut: the definitions that may be worth storing, and the bytes that statements have
  /// written on devices that work beside the host.
  std::vector<std::weak_ptr<Storage>> defined_;
  std::int64_t queued_bytes_ = 0;
  std::int64_t updated_bytes_ = 0;
  bool device_is_idle_ = false;
  bool too_deep_ = false;

  std::vector<std::weak_ptr<Storage>> held_;
  std::int64_t newly_held_bytes_ = 0;
  std::int64_t most_orphan_bytes_ = INT64_MAX;
};

}  // namespace kernlink
