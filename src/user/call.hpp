#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "array/view.hpp"

namespace kernlink {

/// A user's launch whose data is ready on the device, to be checked, or run many times.
struct Call {
  struct Buffer {
    std::size_t argument;
    /// A contiguous view of `uint8`.
    Array bytes;
    bool writable;
  };

  Context& context;
  std::shared_ptr<Program> program;
  Geometry geometry;
  /// They refer to the `Launch`, which must outlive this.
  std::vector<LaunchArgument> arguments;
  std::vector<Buffer> buffers;
  std::vector<Use> textures;

  /// `queue` launches it with the arguments given.
  void through_gate(const std::function<void(Gate&, std::span<const LaunchArgument>)>& queue) const;
  void launch() const;
};

/// Gives a call copies of its buffers, so that the caller's stay as they are. Those that overlap stay
/// together.
class Copies {
 public:
  /// With `guarded` each has a zone of known bytes on either side. Otherwise those that are only read are not
  /// copied.
  Copies(Call& call, bool guarded);

  /// Gives the copies the originals' values.
  void reset() const;
  /// Throws CheckError if the kernel has changed a zone.
  void check_guards() const;
  void write_back() const;

 private:
  struct Copy {
    /// The call's buffers that lie in it, in order.
    std::vector<Call::Buffer> members;
    Array original = {}, padded = {};
    std::int64_t front = 0;

    Array inside() const { return padded.slice(Slice{front, front + original.size()}); }
  };

  const Call& call_;
  std::vector<Copy> copies_;
};

}  // namespace kernlink
