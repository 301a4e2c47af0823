#pragma once

#include <functional>
#include <map>

#include "array/runs.hpp"
#include "array/tiling.hpp"
#include "kernlink/error.hpp"
#include "kernlink/queue.hpp"

namespace kernlink {

/// Runs an operation whose arrays do not fit on a device together. The large ones live on the host, and
/// pieces of them pass through three queues in turn, so that one piece arrives while another is computed and
/// a third leaves.
class Pieces {
 public:
  /// A mapped file of at most this size is read like any other array.
  static constexpr std::int64_t most_copied_of_a_file = 16 << 20;

  /// Whether it is plain that `inputs` and `more` bytes had better not be on the device at once.
  static bool needed(Context& context, std::span<const Array> inputs, std::int64_t more = 0);
  /// Whether a view is of a mapped file that had better not be copied whole.
  static bool stays_mapped(Context& context, const View& view);
  /// Whether this thread's work is that of a piece.
  static bool running();
  /// `whole()`, or `in_pieces()` if that is `needed` or there turns out to be no room. A piece is not cut
  /// again.
  template <class Whole, class InPieces>
  static auto choose(bool needed, const Whole& whole, const InPieces& in_pieces) {
    try {
      if (!needed || running()) return whole();
    } catch (const OutOfMemory&) {
      if (running()) throw;
    }
    return in_pieces();
  }

  /// Pieces will be taken from `inputs`, and put into `written` or an `output`.
  Pieces(Context& context, std::string_view name, std::span<const Array> inputs,
         const std::optional<Array>& written = {});
  Pieces(const Pieces&) = delete;
  Pieces& operator=(const Pieces&) = delete;
  ~Pieces();

  /// The bytes that the parts of `inputs` under a box of these extents need on the device.
  std::int64_t bytes_for(std::span<const Array> inputs, const Shape& extents) const;
  /// The most that one piece may need.
  std::int64_t most_bytes() const { return most_bytes_; }
  /// The same for a job that moves `total` bytes and computes little, whose first and last pieces overlap
  /// nothing.
  std::int64_t quick_bytes(std::int64_t total) const;
  /// `shape`, shrunk to pieces of `quick_bytes`. An empty `least` is 1 along each axis.
  Tiling quick_tiling(const Shape& shape, const std::vector<int>& order,
                      const std::function<std::int64_t(const Shape&)>& bytes_for_box,
                      const Shape& least = {}) const;
  /// A new array on the host.
  Array output(DType type, const Shape& shape);

  /// Calls `piece` for each box, and waits until all has been put.
  void run(const Tiling& tiling, const std::function<void(const Box&)>& piece);
  /// A part of an input, on the device.
  Array take(const Array& part);
  /// Writes `value`, broadcast, into a part of an output.
  void put(const Array& value, const Array& part);

 private:
  struct Host {
    std::shared_ptr<HostBlock> block;
    bool pinned;
  };
  struct Due {
    Array packed;
    Runs runs;
    const Host& host;
  };

  void keep(const Storage& storage, std::shared_ptr<HostBlock> block);
  /// Whether each run is a transfer of its own, rather than being packed by the host.
  static bool go_directly(const Runs& runs, const Host& host);
  void deliver(const Due& due);

  Context& context_;
  const std::string_view name_;
  std::int64_t most_bytes_ = 0;
  /// Arrays that are not here stay on the device.
  std::map<std::uint64_t, Host> hosts_;
  std::vector<Queue> queues_;
  std::vector<Due> due_;
};

}  // namespace kernlink
