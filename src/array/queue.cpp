#include "kernlink/queue.hpp"

#include <chrono>

#include "array/view.hpp"
#include "base/error.hpp"
#include "kernlink/sharing.hpp"

namespace kernlink {

struct Event::State {
  Context& context;
  /// Null on a device that queues nothing, where the host's clock serves.
  std::shared_ptr<Marker> marker;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

Event::Event(std::optional<Device> device) {
  Context& context = Context::of(device);
  context.run_effects();
  state_ = std::make_shared<State>(
      State{context, context.backend().record(stream_of(context.streams().of_this_thread()), true)});
}

bool Event::done() const { return !state_->marker || state_->marker->done(); }

void Event::wait() const {
  state_->context.backend();
  if (state_->marker) await(*state_->marker, state_->context.info().gpu);
}

double Event::seconds_since(const Event& start) const {
  if (&state_->context != &start.state_->context) {
    fail("seconds_since: the events are of {} and {}, which have no clock in common",
         start.state_->context.info().name, state_->context.info().name);
  }
  start.wait();
  wait();
  if (state_->marker) return state_->marker->seconds_since(*start.state_->marker);
  return std::chrono::duration<double>(state_->time - start.state_->time).count();
}

Queue::Queue(std::optional<Device> device) : device_(Context::of(device).device()) {
  Context& context = Context::of(device_);
  context.backend();
  lane_ = {new std::shared_ptr<Lane>(context.streams().take_lane()),
           [&context](const std::shared_ptr<Lane>* lane) {
             context.streams().give_lane(*lane);
             delete lane;
           }};
}

Event Queue::record() const {
  const StreamScope scope(*this);
  return Event(device_);
}

void Queue::wait_for(const Event& event) const {
  if (&event.state_->context != &Context::of(device_) || !*lane_) return event.wait();
  // What was recorded before this call must not be held back.
  event.state_->context.run_effects();
  event.state_->context.backend();
  event.state_->marker->precede((*lane_)->stream);
}

struct Download::State {
  struct Arrival {
    HostArray values;
    /// Where they come first, if the device cannot reach them directly.
    std::shared_ptr<std::byte> relay = {};
  };

  State(Context* context, HostArray values)
      : context(context), arrival(std::make_shared<Arrival>(Arrival{std::move(values)})) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    try {
      if (end) context->streams().retire(std::move(end), std::move(arrival));
    } catch (const Error&) {
      // A fork left a lock held, and nothing writes the child's copy.
    }
  }

  Context* const context;
  std::shared_ptr<Arrival> arrival;
  /// Null once the values have come.
  std::shared_ptr<Marker> end;
};

Download::Download(std::unique_ptr<State> state) : state_(std::move(state)) {}
Download::Download(Download&&) noexcept = default;
Download& Download::operator=(Download&&) noexcept = default;
Download::~Download() = default;

bool Download::done() const { return !state_ || !state_->end || state_->end->done(); }

HostArray Download::get() {
  if (!state_) fail("get: this download has already handed its values over");
  if (state_->end) {
    state_->context->backend();
    await(*state_->end, state_->context->info().gpu);
    state_->end.reset();
  }
  auto [values, relay] = std::move(*std::exchange(state_, nullptr)->arrival);
  if (relay) copy_host(values.data(), relay.get(), values.nbytes());
  return std::move(values);
}

Download get_async(const Array& array) {
  constexpr std::string_view name = "get_async";
  const View& view = View::of(array, name);
  if (view.dtype.width() > 1) return get_async(array.components());
  Storage& storage = *view.storage;
  storage.require_values(name);
  storage.evaluate();
  Context* home = view.home();
  if (view.size == 0 || storage.statuses().first == Status::synchronized || !home->capabilities().queues)
    return Download(std::make_unique<Download::State>(home, array.get()));
  if (!view.contiguous) return get_async(array.clone());

  auto state = std::make_unique<Download::State>(home, HostArray(view.dtype, view.shape, view.image));
  auto& [values, relay] = *state->arrival;
  if (!home->pin(static_cast<std::byte*>(values.data()), view.nbytes()))
    relay = home->backend().lend_pinned(view.nbytes());
  const Use use{&storage, Access::read};
  Gate gate(*home, {&use, 1}, name);
  state->end =
      gate.fetch(storage, relay ? relay.get() : values.data(), view.byte_offset(), view.nbytes(), name);
  gate.commit();
  return Download(std::move(state));
}

}  // namespace kernlink
