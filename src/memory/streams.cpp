#include "memory/streams.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "kernlink/error.hpp"

namespace kernlink {

void await(Marker& marker, bool spare_core) {
  if (waits_are_interruptible()) poll_until([&] { return marker.done(); }, spare_core);
  marker.wait();
}

Stream Streams::make_stream() {
  const Lock lock(mutex_);
  return made_.emplace_back(backend_.make_stream());
}

std::shared_ptr<Lane> Streams::take_lane() {
  if (!backend_.capabilities().queues) return nullptr;
  Lock lock(mutex_);
  if (idle_.empty())
    return lock.unlock(), std::make_shared<Lane>(Lane{.stream = make_stream(), .is_private = true});
  auto lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void Streams::give_lane(std::shared_ptr<Lane> lane) noexcept {
  try {
    const Lock lock(mutex_);
    if (lane) idle_.push_back(std::move(lane));
  } catch (const Error&) {
    // A fork left the lock held, and the child cannot use the device.
  }
}

void Streams::open(std::shared_ptr<Lane> lane) {
  const Lock lock(mutex_);
  open_.emplace_back(std::this_thread::get_id(), std::move(lane));
  ++scopes_;
}

void Streams::close(const std::shared_ptr<Lane>& lane, bool ends_lane) noexcept {
  try {
    const Lock lock(mutex_);
    auto scope = std::ranges::find(open_.rbegin(), open_.rend(), std::pair(std::this_thread::get_id(), lane));
    // A garbage collector may end a scope on another thread.
    if (scope == open_.rend())
      scope = std::ranges::find(open_.rbegin(), open_.rend(), lane, &decltype(open_)::value_type::second);
    open_.erase(std::prev(scope.base()));
    --scopes_;
    if (!ends_lane || lane->is_private) return;
    lane->end = backend_.record(lane->stream, false);
    while (!ended_.empty() && ended_.front()->done()) ended_.pop_front();
    ended_.push_back(lane->end);
  } catch (const Error&) {
    // The device has failed, which its next use reports.
  }
}

std::shared_ptr<Lane> Streams::of_this_thread(bool applications) {
  if (scopes_ == 0) return nullptr;
  const Lock lock(mutex_);
  const auto mine = std::find_if(open_.rbegin(), open_.rend(), [&](const auto& scope) {
    return scope.first == std::this_thread::get_id() &&
           !(applications && scope.second && scope.second->is_private);
  });
  return mine != open_.rend() ? mine->second : nullptr;
}

std::shared_ptr<Lane> Streams::snapshot(Stream stream) {
  if (stream == default_stream) return nullptr;
  return std::make_shared<Lane>(Lane{.stream = stream, .end = backend_.record(stream, false)});
}

void Streams::wait(bool all) {
  const Stream mine = stream_of(of_this_thread());
  backend_.wait(mine, waits_are_interruptible());
  if (all && mine != own_stream) backend_.wait(own_stream, waits_are_interruptible());
  if (all) {
    Lock lock(mutex_);
    const std::vector ends(ended_.begin(), ended_.end());
    const std::vector made = made_;
    lock.unlock();
    for (const Stream stream : made) backend_.wait(stream, waits_are_interruptible());
    for (const auto& end : ends) poll_until([&] { return end->done(); }, true);
    lock.lock();
    std::erase_if(ended_, [](const auto& end) { return end->done(); });
  }
  release_retired();
}

void Streams::select() {
  current_ = of_this_thread();
  backend_.select(stream_of(current_));
}

/// Null on a device that queues nothing.
std::shared_ptr<Marker> Streams::end_of(const std::shared_ptr<Lane>& lane) {
  const Lock lock(mutex_);
  return lane && lane->end ? lane->end : backend_.record(stream_of(lane), false);
}

void Streams::take_over(Block& block, bool lent, bool read) {
  const Stream mine = stream_of(current_);
  if (read && !lent && block.lent_to == own_stream) {
    if (block.lane == current_ || std::ranges::count(block.readers, current_) > 0) return;
    end_of(block.lane)->precede(mine);
    const Lock lock(mutex_);
    std::erase_if(block.readers, [](const auto& lane) { return lane && lane->end && lane->end->done(); });
    block.readers.push_back(current_);
    return;
  }
  if (block.lane != current_) end_of(block.lane)->precede(mine);
  for (const auto& reader : block.readers) {
    if (reader != current_) end_of(reader)->precede(mine);
  }
  if (block.fetched) block.fetched->precede(mine);
  block.readers.clear();
  block.fetched.reset();
  block.lane = current_;
  if (lent) return;
  const Stream theirs = std::exchange(block.lent_to, own_stream);
  if (theirs == own_stream || theirs == mine) return;
  if (theirs != default_stream) {
    // That stream may have been destroyed, so it cannot be asked.
    backend_.wait_for_every_stream();
  } else if (mine != own_stream) {
    backend_.record(default_stream, false)->precede(mine);
  }
}

std::shared_ptr<Marker> Streams::fetch(Block& block, const std::function<void()>& download) {
  const Stream mine = stream_of(current_);
  Stream& other = beside_[mine];
  if (other == own_stream) other = make_stream();
  backend_.record(mine, false)->precede(other);
  if (block.fetched) block.fetched->precede(other);
  backend_.select(other);
  try {
    download();
    block.fetched = backend_.record(other, false);
  } catch (...) {
    backend_.select(mine);
    // With no marker, nobody could tell when the host's memory may be freed.
    backend_.wait(other, false);
    throw;
  }
  backend_.select(mine);
  return block.fetched;
}

void Streams::lend(Block& block, Stream stream) {
  if (!backend_.capabilities().streams) return;
  const bool in_order = stream == stream_of(block.lane) || (stream == default_stream && !block.lane);
  if (!in_order && stream != any_stream) end_of(block.lane)->precede(stream);
  block.lent_to = block.lent_to == own_stream || block.lent_to == stream ? stream : any_stream;
}

void Streams::retire(const Block& block, std::shared_ptr<void> owner) noexcept {
  try {
    if (auto last_use = end_of(block.lane)) retire(std::move(last_use), std::move(owner));
  } catch (const Error&) {
    // A device that has failed runs nothing more.
  }
}

void Streams::retire(std::shared_ptr<Marker> last_use, std::shared_ptr<void> owner) {
  Lock lock(mutex_);
  retired_.push_back({std::move(last_use), std::move(owner)});
  has_retired_ = true;
  lock.unlock();
  release_finished();
}

void Streams::release_finished() {
  while (true) {
    std::shared_ptr<void> owner;
    const Lock lock(mutex_);
    has_retired_ = !retired_.empty();
    if (retired_.empty() || !retired_.front().last_use->done()) return;
    owner = std::move(retired_.front().owner);
    retired_.pop_front();
  }
}

}  // namespace kernlink
