#pragma once

#include <map>

#include "backends/cpu/check/region.hpp"
#include "backends/cpu/check/source_map.hpp"

namespace kernlink::cpu {

/// Works out what a GPU's memory would make of a kernel's accesses. The lanes of a warp make a *request*
/// together: here, each lane's first use of an instruction since the last barrier, then its second, and so
/// on.
class AccessProfile {
 public:
  explicit AccessProfile(const SourceMap& source) : source_(source) {}

  void note(Stamp access, const Region& region, std::int64_t offset, std::int64_t size, bool writes);
  /// Counts the requests so far. Called where a block's threads are together again.
  void settle();
  /// In the order of the source.
  std::vector<AccessPattern> patterns() const;

 private:
  struct Piece {
    Address address;
    std::int64_t size;
  };
  /// The uses of one instruction by each thread, in order.
  using Uses = std::vector<std::vector<Piece>>;
  struct Line {
    AccessPattern pattern;
    std::map<std::uint64_t, Uses> instructions;
  };
  static void count(AccessPattern& pattern, const std::vector<Piece>& request);
  static void settle(Line& line, std::size_t first_thread);

  const SourceMap& source_;
  std::map<std::tuple<std::string, int, std::string, bool>, Line> lines_;
  /// Null for an instruction that has no line.
  std::map<std::tuple<std::uint64_t, const Region::Name*, bool>, Uses*> known_;
  std::size_t threads_ = 0;
};

}  // namespace kernlink::cpu
