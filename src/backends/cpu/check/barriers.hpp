#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "backends/cpu/check/finding.hpp"

namespace kernlink::cpu {

/// Finds barriers that only some of a block's live threads reach. A thread that has returned is not waited
/// for. It has skipped a barrier, rather than left early, if its last write is one that the others come to
/// after that barrier.
class BarrierWatch {
 public:
  explicit BarrierWatch(CheckedImage& image) : image_(image) {}

  void begin_block() {
    passed_.clear();
    leaver_ = watched_ = {};
  }

  void note_write(Stamp access) {
    last_write_ = access;
    turn_writes_ |= bit_of(access);
  }
  bool watches(Stamp access) const { return access.code() == watched_.code() && watched_.code() != 0; }
  /// At a write that it `watches`.
  std::optional<Finding> skipped() {
    const Stamp write = std::exchange(watched_, {});
    const auto numbers = [&](Stamp stamp) {
      std::vector<int> all;
      for (const SourceMap::Line& line : image_.source.lines_of(stamp.code())) all.push_back(line.number);
      return all;
    };
    if (numbers(write) >= numbers(skipped_))
      return Finding{.kind = Finding::Kind::skipped_barrier, .access = skipped_, .other = write};
    image_.exits.insert(write.code());
    return {};
  }

  void begin_turn() { last_write_ = {}, turn_writes_ = 0; }
  /// A thread that waits only to keep in step with its warp takes up the same turn afterwards.
  void pause_turn(unsigned thread) { paused_[thread] = {last_write_, turn_writes_}; }
  void resume_turn(unsigned thread) { std::tie(last_write_, turn_writes_) = paused_[thread]; }
  void leave() {
    if (leaver_.bits == 0) leaver_ = last_write_;
  }

  std::optional<Finding> arrive(Stamp now, unsigned key, const CallPath& path) {
    if (first_.bits == 0) first_ = now, key_ = key, path_ = path;
    waiters_writes_ |= turn_writes_;
    ++arrived_;
    if (key == key_ && path == path_) return {};
    // A barrier in a function is another one for each call of it. Code that the compiler copied is not.
    const auto &own = image_.source.lines_of(path), &others = image_.source.lines_of(path_);
    const auto [line, other_line] = std::ranges::mismatch(own, others);
    Finding it{.kind = Finding::Kind::two_barriers, .access = now, .other = first_};
    if (line == own.end() || other_line == others.end())
      return key == key_ ? std::nullopt : std::optional(it);
    it.line = &*line, it.other_line = &*other_line;
    return it;
  }

  /// Whether this is the first thread to go on from a barrier.
  bool opens() {
    // The first may come to the next barrier before the last has left this one.
    if (to_go_-- > 0) return false;
    to_go_ = std::exchange(arrived_, 0) - 1;
    if (passed_.insert(key_).second && leaver_.bits != 0 && (waiters_writes_ & bit_of(leaver_)) == 0 &&
        !image_.exits.contains(leaver_.code()))
      watched_ = leaver_, skipped_ = first_;
    first_ = leaver_ = {};
    waiters_writes_ = 0;
    return true;
  }

 private:
  static std::uint64_t bit_of(Stamp access) { return std::uint64_t{1} << access.code() / 4 % 64; }

  CheckedImage& image_;
  std::set<unsigned> passed_;
  unsigned key_ = 0;
  CallPath path_;
  int arrived_ = 0, to_go_ = 0;
  Stamp first_{}, last_write_{}, leaver_{}, watched_{}, skipped_{};
  std::uint64_t turn_writes_ = 0, waiters_writes_ = 0;
  std::array<std::pair<Stamp, std::uint64_t>, 1024> paused_{};
};

}  // namespace kernlink::cpu
