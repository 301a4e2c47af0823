#include "ops/image/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace kernlink::image {
namespace {

class Network {
 public:
  Network(const std::vector<std::array<int, 3>>& taps, int rank) : taps_(taps), rank_(rank) {}

  std::string statements(int count) {
    select(0, count, {});
    return text_;
  }

 private:
  using Place = std::array<int, 3>;
  /// Nodes, in the rising order of their values.
  using Sorted = std::vector<int>;

  /// A tap's place, or the two nodes that are compared.
  struct Node {
    enum Kind { tap, low, high } kind;
    Place operands;

    auto operator<=>(const Node&) const = default;
  };

  /// Of the taps that some windows have in common, those that may yet have the rank.
  struct Known {
    std::set<Place> taps;
    Sorted candidates;
    /// How many have been dropped for being too low.
    int below = 0;
  };

  /// Equal nodes are one.
  int node(const Node& wanted) {
    const auto [found, is_new] = numbers_.emplace(wanted, nodes_.size());
    if (is_new) nodes_.push_back(wanted), is_written_.push_back(false);
    return found->second;
  }

  void append_in_order(Sorted& to, int one, int other) {
    const Place pair{std::min(one, other), std::max(one, other)};
    to.insert(to.end(), {node({Node::low, pair}), node({Node::high, pair})});
  }

  /// Batcher's merge, of the even places and the odd ones.
  Sorted merged(const Sorted& one, const Sorted& other) {
    if (one.empty() || other.empty()) return one.empty() ? other : one;
    Sorted all;
    if (one.size() == 1 && other.size() == 1) return append_in_order(all, one[0], other[0]), all;
    const auto every_other = [](const Sorted& from, std::size_t first) {
      Sorted half;
      for (std::size_t at = first; at < from.size(); at += 2) half.push_back(from[at]);
      return half;
    };
    const Sorted evens = merged(every_other(one, 0), every_other(other, 0));
    const Sorted odds = merged(every_other(one, 1), every_other(other, 1));
    all.push_back(evens[0]);
    for (std::size_t at = 0; at < std::max(odds.size(), evens.size() - 1); ++at) {
      if (at < odds.size() && at + 1 < evens.size()) {
        append_in_order(all, odds[at], evens[at + 1]);
      } else {
        all.push_back(at < odds.size() ? odds[at] : evens[at + 1]);
      }
    }
    return all;
  }

  Sorted merged(std::span<const Sorted> parts) {
    if (parts.size() <= 1) return parts.empty() ? Sorted() : parts[0];
    return merged(merged(parts.first(parts.size() / 2)), merged(parts.subspan(parts.size() / 2)));
  }

  /// Writes the statements of the windows from `first` up to `end`.
  void select(int first, int end, Known known) {
    std::map<Place, int> windows_over;
    for (int window = first; window < end; ++window) {
      for (const auto [z, y, x] : taps_) ++windows_over[{z, y + window, x}];
    }
    // Each row is sorted alone first, since other windows have the same rows.
    std::map<std::pair<int, int>, std::vector<Sorted>> rows;
    for (const auto& [place, windows] : windows_over) {
      if (windows == end - first && known.taps.insert(place).second)
        rows[{place[1], place[0]}].push_back({node({Node::tap, place})});
    }
    std::vector<Sorted> sorted_rows;
    sorted_rows.reserve(rows.size());
    for (const auto& [row, each] : rows) sorted_rows.push_back(merged(each));
    Sorted& kept = known.candidates;
    kept = merged(kept, merged(sorted_rows));

    const auto unknown = static_cast<int>(taps_.size() - known.taps.size());
    kept.resize(std::min<std::size_t>(kept.size(), rank_ - known.below + 1));
    const int too_low = std::max(rank_ - known.below - unknown, 0);
    kept.erase(kept.begin(), kept.begin() + too_low);
    known.below += too_low;
    if (end - first > 1) {
      select(first, (first + end) / 2, known);
      return select((first + end) / 2, end, known);
    }
    write(kept[0]);
    text_ += fmt::format("RESULT({}, v{}) ", first, kept[0]);
  }

  /// Only the comparisons that a result needs are ever written.
  void write(int number) {
    if (is_written_[number]) return;
    is_written_[number] = true;
    const auto [kind, operands] = nodes_[number];
    if (kind == Node::tap) {
      text_ += fmt::format("Held v{} = TAP({}); ", number, fmt::join(operands, ", "));
      return;
    }
    write(operands[0]), write(operands[1]);
    text_ += fmt::format("{}(v{}, v{}, v{}) ", kind == Node::low ? "LOW" : "HIGH", number, operands[0],
                         operands[1]);
    // With both halves of a comparison together, its operands need no registers afterwards.
    const int twin = numbers_.at({kind == Node::low ? Node::high : Node::low, operands});
    write(twin);
  }

  const std::vector<Place>& taps_;
  const int rank_;
  std::vector<Node> nodes_;
  std::vector<bool> is_written_;
  std::map<Node, int> numbers_;
  std::string text_;
};

}  // namespace

std::string selection_network(const std::vector<std::array<int, 3>>& taps, int rank, int count) {
  return Network(taps, rank).statements(count);
}

}  // namespace kernlink::image
