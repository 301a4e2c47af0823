#include "memory/streams.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "kernlink/error.hpp"

namespace kernlink {
namespace {

Stream stream_of(const std::shared_ptr<Lane>& lane) { return lane ? lane->stream : own_stream; }

}  // namespace

std::shared_ptr<Lane> Streams::open(Stream stream) {
  const Lock lock(mutex_);
  open_.push_back(std::make_shared<Lane>(Lane{stream, std::this_thread::get_id()}));
  ++scopes_;
  return open_.back();
}

void Streams::close(const std::shared_ptr<Lane>& lane) noexcept {
  try {
    const Lock lock(mutex_);
    std::erase(open_, lane);
    --scopes_;
    lane->end = backend_.record(lane->stream);
    while (!ended_.empty() && ended_.front()->done()) ended_.pop_front();
    ended_.push_back(lane->end);
  } catch (const Error&) {
    // The device has failed, which its next use reports.
  }
}

std::shared_ptr<Lane> Streams::of_this_thread() {
  if (scopes_ == 0) return nullptr;
  const Lock lock(mutex_);
  const auto mine =
      std::ranges::find(open_.rbegin(), open_.rend(), std::this_thread::get_id(), &Lane::thread);
  return mine != open_.rend() ? *mine : nullptr;
}

std::shared_ptr<Lane> Streams::snapshot(Stream stream) {
  if (stream == default_stream) return nullptr;
  return std::make_shared<Lane>(Lane{.stream = stream, .end = backend_.record(stream)});
}

void Streams::wait(bool all) {
  const Stream mine = stream_of(of_this_thread());
  backend_.wait(mine, waits_are_interruptible());
  if (all && mine != own_stream) backend_.wait(own_stream, waits_are_interruptible());
  if (all) {
    Lock lock(mutex_);
    const std::vector ends(ended_.begin(), ended_.end());
    lock.unlock();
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
std::shared_ptr<Event> Streams::end_of(const std::shared_ptr<Lane>& lane) {
  const Lock lock(mutex_);
  return lane && lane->end ? lane->end : backend_.record(stream_of(lane));
}

void Streams::take_over(Block& block, bool lent) {
  const Stream mine = stream_of(current_);
  if (block.lane != current_) end_of(block.lane)->precede(mine);
  block.lane = current_;
  if (lent) return;
  const Stream theirs = std::exchange(block.lent_to, own_stream);
  if (theirs == own_stream || theirs == mine) return;
  if (theirs != default_stream) {
    // That stream may have been destroyed, so it cannot be asked.
    backend_.wait_for_every_stream();
  } else if (mine != own_stream) {
    backend_.record(default_stream)->precede(mine);
  }
}

void Streams::lend(Block& block, Stream stream) {
  if (!backend_.capabilities().streams) return;
  const bool in_order = stream == stream_of(block.lane) || (stream == default_stream && !block.lane);
  if (!in_order && stream != any_stream) end_of(block.lane)->precede(stream);
  block.lent_to = block.lent_to == own_stream || block.lent_to == stream ? stream : any_stream;
}

void Streams::retire(const Block& block, std::shared_ptr<void> owner) noexcept {
  try {
    auto last_use = end_of(block.lane);
    if (!last_use) return;
    Lock lock(mutex_);
    retired_.push_back({std::move(last_use), std::move(owner)});
    has_retired_ = true;
    lock.unlock();
    release_finished();
  } catch (const Error&) {
    // A device that has failed runs nothing more.
  }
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
