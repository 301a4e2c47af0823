#include "array/pieces.hpp"

#include <set>

#include "base/progress.hpp"
#include "kernlink/sharing.hpp"

namespace kernlink {
namespace {

constexpr std::int64_t queue_count = 3;
thread_local bool in_a_piece = false;

/// While it lives, this thread's work is that of a piece.
class PieceScope {
 public:
  explicit PieceScope(const Queue& queue) : scope_(queue) { in_a_piece = true; }
  PieceScope(const PieceScope&) = delete;
  PieceScope& operator=(const PieceScope&) = delete;
  ~PieceScope() { in_a_piece = false; }

 private:
  StreamScope scope_;
};

}  // namespace

bool Pieces::running() { return in_a_piece; }

bool Pieces::stays_mapped(Context& context, const View& view) {
  const std::int64_t bytes = view.storage->nbytes();
  return view.storage->mapped() && bytes > most_copied_of_a_file &&
         (context.capabilities().host_memory || view.nbytes() < bytes / 2);
}

bool Pieces::needed(Context& context, std::span<const Array> inputs, std::int64_t more) {
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    const View& view = View::of(*input, {});
    if (stays_mapped(context, view)) return true;
    const auto is_same = [&](const Array& other) { return View::of(other, {}).storage == view.storage; };
    if (!view.storage->borrowed() && std::none_of(inputs.begin(), input, is_same))
      more += view.storage->nbytes();
  }
  return more > context.limit();
}

Pieces::Pieces(Context& context, std::string_view name, std::span<const Array> inputs,
               const std::optional<Array>& written)
    : context_(context), name_(name) {
  std::vector<Array> arrays(inputs.begin(), inputs.end());
  if (written) arrays.insert(arrays.begin(), *written);
  for (const Array& array : arrays) {
    const DeviceMemory& home = View::of(array, name).storage->settle_on(context);
    if (&home != &context) fail_mixed_devices(name, context, home);
    evaluate(array);
  }
  const std::int64_t room = context.room();
  std::int64_t staying = 0;
  std::set<const Storage*> seen;
  for (const Array& array : arrays) {
    const View& view = View::of(array, name);
    Storage& storage = *view.storage;
    if (storage.shared() || !seen.insert(&storage).second) continue;
    const bool cheap = storage.statuses().second == Status::synchronized ||
                       (storage.nbytes() <= std::min(room / 16, context.info().max_allocation_bytes) &&
                        !stays_mapped(context, view));
    if (cheap && staying + storage.nbytes() <= room / 2) {
      staying += storage.nbytes();
    } else if (written && &array == arrays.data()) {
      auto block = HostWriter(storage, Access::write, name).hold();
      keep(storage, std::move(block));
    } else {
      auto block = HostGate(storage, name).hold();
      keep(storage, std::move(block));
    }
  }
  most_bytes_ = std::min((room - staying) / (queue_count + 1), context.info().max_allocation_bytes);
}

Pieces::~Pieces() {
  // After a failure, transfers may still be using the host's blocks.
  for (const Queue& queue : queues_) {
    try {
      const StreamScope scope(queue);
      context_.backend().wait(stream_of(context_.streams().of_this_thread()), false);
    } catch (const Error&) {
      // A device that has failed runs nothing more.
    }
  }
}

void Pieces::keep(const Storage& storage, std::shared_ptr<HostBlock> block) {
  hosts_[storage.id()] = {std::move(block), false};
}

std::int64_t Pieces::bytes_for(std::span<const Array> inputs, const Shape& extents) const {
  std::int64_t bytes = 0;
  for (const Array& input : inputs) {
    const View& view = View::of(input, name_);
    if (!hosts_.contains(view.storage->id())) continue;
    bytes += size_class(element_count(Box{extents, extents}.within(view.shape).extents) * view.dtype.size());
  }
  return bytes;
}

std::int64_t Pieces::quick_bytes(std::int64_t total) const {
  return std::min(most_bytes_, std::clamp<std::int64_t>(total / 32, 32 << 20, 256 << 20));
}

Tiling Pieces::quick_tiling(const Shape& shape, const std::vector<int>& order,
                            const std::function<std::int64_t(const Shape&)>& bytes_for_box,
                            const Shape& least) const {
  const std::int64_t most = quick_bytes(bytes_for_box(shape));
  Tiling tiling(shape);
  tiling.shrink(order, least.empty() ? Shape(shape.size(), 1) : least,
                [&](const Shape& steps) { return bytes_for_box(steps) <= most; });
  return tiling;
}

Array Pieces::output(DType type, const Shape& shape) {
  const std::int64_t bytes = checked_size(shape, type) * type.size();
  auto block = std::make_shared<HostBlock>(allocate_host(bytes), bytes);
  auto storage = std::make_shared<Storage>(block, &context_);
  keep(*storage, std::move(block));
  return View::over(std::move(storage), type, shape);
}

void Pieces::run(const Tiling& tiling, const std::function<void(const Box&)>& piece) {
  const std::int64_t count = tiling.count();
  // Pinning a block costs more than sending a small part of it.
  for (auto& [id, host] : hosts_)
    host.pinned = count > 1 && !host.block->mapping && context_.pin(host.block->data, host.block->bytes);
  while (std::ssize(queues_) < queue_count) queues_.emplace_back(context_.device());
  std::vector<std::optional<Event>> ends(queue_count);
  // A piece leaves after the next has been queued, since without pinned memory the host must wait for it.
  for (std::int64_t index = 0; index < count + queue_count; ++index) {
    if (auto& end = ends[index % queue_count]) {
      std::exchange(end, {})->wait();
      report_progress(name_, index - queue_count + 1, count);
    }
    const std::vector<Due> earlier = std::exchange(due_, {});
    if (index < count) {
      const PieceScope scope(queues_[index % queue_count]);
      piece(tiling.box(index));
    }
    if (index == 0 || index > count) continue;
    const PieceScope scope(queues_[(index - 1) % queue_count]);
    for (const Due& due : earlier) deliver(due);
    ends[(index - 1) % queue_count].emplace(context_.device());
  }
  // Each goes back in the place from which it came, so that the next job finds its blocks in the cache.
  while (!queues_.empty()) queues_.pop_back();
}

bool Pieces::go_directly(const Runs& runs, const Host& host) {
  return runs.count() == 1 || (host.pinned && runs.run_bytes() >= 1 << 18);
}

Array Pieces::take(const Array& part) {
  const View& view = View::of(part, name_);
  const auto found = hosts_.find(view.storage->id());
  if (found == hosts_.end()) return part;
  const Host& host = found->second;
  const Runs runs(view);
  const bool direct = go_directly(runs, host);
  const Scratch<std::byte> packed(direct ? 0 : runs.packed_bytes());
  if (!direct) runs.pack(host.block->data, packed.data());

  const auto storage = std::make_shared<Storage>(runs.packed_bytes(), &context_);
  const Use use{storage.get(), Access::overwrite};
  Gate gate(context_, {&use, 1}, name_);
  if (!direct) context_.upload(gate.address(*storage), 0, packed.data(), runs.packed_bytes(), name_);
  for (std::int64_t run = 0; direct && run < runs.count(); ++run) {
    context_.upload(gate.address(*storage), run * runs.run_bytes(), host.block->data + runs.offset_of(run),
                    runs.run_bytes(), name_, !host.pinned);
  }
  gate.commit();
  return runs.over(storage);
}

void Pieces::put(const Array& value, const Array& part) {
  const View& view = View::of(part, name_);
  const auto found = hosts_.find(view.storage->id());
  if (found == hosts_.end()) return part.assign(value);
  const Runs runs(view);
  const View& given = View::of(value, name_);
  const bool ready = !given.storage->pending() && given.dtype == view.dtype && given.shape == view.shape &&
                     runs.are_packed_in(given);
  const Array packed = ready ? value : runs.over(std::make_shared<Storage>(runs.packed_bytes(), &context_));
  if (!ready) packed.assign(value);
  due_.push_back({packed, runs, found->second});
}

void Pieces::deliver(const Due& due) {
  const auto& [array, runs, host] = due;
  const View& view = View::of(array, name_);
  const std::int64_t first = runs.are_packed_in(view) ? view.byte_offset() : 0;
  const bool direct = go_directly(runs, host);
  const Scratch<std::byte> packed(direct ? 0 : runs.packed_bytes());
  // The wait can be interrupted here, but not under the queue's lock.
  if (!direct || !host.pinned) context_.wait();
  {
    const Use use{view.storage.get(), Access::read};
    Gate gate(context_, {&use, 1}, name_);
    const Address block = gate.address(*view.storage);
    if (!direct) context_.download(packed.data(), block, first, runs.packed_bytes(), name_);
    for (std::int64_t run = 0; direct && run < runs.count(); ++run) {
      context_.download(host.block->data + runs.offset_of(run), block, first + run * runs.run_bytes(),
                        runs.run_bytes(), name_, !host.pinned);
    }
  }
  if (!direct) runs.unpack(packed.data(), host.block->data);
}

}  // namespace kernlink
