#pragma once

#include <memory>
#include <optional>

#include "kernlink/array.hpp"

// Work that overlaps. Whatever queues an array is used on, its uses happen in the order of the calls, so
// results are those of one queue. `cpu` does all work at once, where these change nothing but still tell the
// time.
#pragma GCC visibility push(default)
namespace kernlink {

struct Lane;

/// The work that a queue had at one moment.
class Event {
 public:
  /// Marks this thread's work on `device` so far: that of its innermost `StreamScope`, or the device's own
  /// queue.
  explicit Event(std::optional<Device> device = {});

  bool done() const;
  /// Throws DeviceError if that work failed.
  void wait() const;
  /// By the device's clock. It waits for both, and throws ArgumentError if they are of two devices.
  double seconds_since(const Event& start) const;

 private:
  friend class Queue;
  struct State;
  std::shared_ptr<const State> state_;
};

/// A handle to one more in-order queue of a device. A `StreamScope` sends work to it.
class Queue {
 public:
  explicit Queue(std::optional<Device> device = {});

  Device device() const { return device_; }
  /// Marks its work so far.
  Event record() const;
  /// Holds its later work back until `event` is done. Only for another device's event does the caller wait.
  void wait_for(const Event& event) const;
  void synchronize() const { record().wait(); }

 private:
  friend class StreamScope;
  Device device_;
  std::shared_ptr<const std::shared_ptr<Lane>> lane_;
};

/// An array's values as they were at the call of `get_async`, on their way to the host.
class Download {
 public:
  Download(Download&&) noexcept;
  Download& operator=(Download&&) noexcept;
  /// It does not wait.
  ~Download();

  bool done() const;
  /// Waits, and hands the values over. Throws ArgumentError the second time.
  HostArray get();

 private:
  friend Download get_async(const Array& array);
  struct State;
  explicit Download(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// `array.get()`, without waiting. Later work overlaps the transfer, unless it writes the array.
Download get_async(const Array& array);

}  // namespace kernlink
#pragma GCC visibility pop
