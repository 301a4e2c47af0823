#include "kernlink/array.hpp"

#include <array>
#include <ostream>

#include "array/direct.hpp"
#include "array/lazy.hpp"
#include "array/masked.hpp"
#include "array/recorder.hpp"
#include "array/runs.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/interrupt.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "memory/gate.hpp"

// What an array is, and how its data reaches the host and other devices.
namespace kernlink {
namespace {

void copy_out(const Array& array, void* out, std::string_view operation);

/// Where a storage's definition only copies one element, a view of that element.
std::optional<Array> copied_element(const Storage& storage) {
  std::optional<Array> element;
  recorder::inspect([&] {
    const Recorded* definition = definition_of(storage);
    if (definition == nullptr || storage.deferred.writes > 1) return;
    const ir::Statement& statement = definition->statement;
    const ir::IndexMap& map = statement.operands[0].map;
    const bool copies = statement.kind == ir::Statement::Kind::map && statement.function == nullptr &&
                        statement.shape.empty() && definition->inputs[0] && map.type == statement.target.type;
    // Reading from a source that is itself a definition would store all of that.
    if (copies && definition_of(*definition->inputs[0]) == nullptr)
      element = View::wrap({definition->inputs[0], map.type, {}, {}, map.offset});
  });
  return element;
}

/// Reads the pending copy of an element from the array that it copies, which needs no kernel. That array is
/// written or unloaded only after the copy has been made, so the value is right if the copy is still pending.
bool copy_out_of_source(const View& view, void* out, std::string_view operation) {
  const bool may_be_copy = view.size == 1 && view.whole() && view.storage->pending();
  const auto source = may_be_copy ? copied_element(*view.storage) : std::nullopt;
  if (!source) return false;
  try {
    copy_out(*source, out, operation);
  } catch (const ArgumentError&) {
    if (view.storage->pending()) throw;
  }
  return view.storage->pending();
}

/// Only what the view covers leaves the device. All of a storage stays on its host side too.
void copy_out(const Array& array, void* out, std::string_view operation) {
  const View& view = View::of(array, operation);
  if (view.size == 0) return;
  if (copy_out_of_source(view, out, operation)) return;
  {
    const HostGate::Part part{view.byte_offset(), view.nbytes()};
    HostGate gate(*view.storage, operation, view.contiguous ? std::optional(part) : std::nullopt);
    const bool covers_all = view.nbytes() == view.storage->nbytes() && !view.storage->shared();
    if (covers_all && view.contiguous) return copy_host(out, gate.host_side(), view.nbytes());
    if (view.contiguous) return gate.copy(out, view.byte_offset(), view.nbytes());
    if (gate.host_is_current() || (covers_all && view.size <= 65536)) {
      return Runs::by_rows(view).pack(gate.host_side(), static_cast<std::byte*>(out));
    }
  }
  const Array packed = array.clone();
  HostGate(*View::of(packed, operation).storage, operation, {{0, view.nbytes()}}).copy(out, 0, view.nbytes());
}

/// A copy of a contiguous view that is on its device, with none on the host, if the two devices allow that.
std::optional<Array> sent(const View& view, Context& to) {
  Context& from = *view.home();
  const bool on_host = from.capabilities().host_memory;
  if (!on_host && !from.backend().reaches(to.backend())) return {};
  // Loans keep the blocks in place, since no thread may hold two devices' locks.
  const auto source = view.storage->begin_loan();
  const Use read{source.get(), Access::read};
  if (on_host) {
    const Address block = Gate(from, {&read, 1}, "to").address(*source);
    return uploaded(
        to, {reinterpret_cast<const void*>(block + view.byte_offset()), view.dtype, view.shape, view.image},
        "to");
  }
  Array result = View::fresh(view.dtype, view.shape, &to, view.image);
  const auto target = View::of(result, "to").storage->begin_loan();
  const Use written{target.get(), Access::overwrite};
  Address block = 0;
  {
    Gate gate(to, {&written, 1}, "to");
    block = gate.address(*target);
    gate.commit();
  }
  to.wait();
  from.wait();
  const Gate gate(from, {&read, 1}, "to");
  const auto describe = [&] {
    return fmt::format("send {} to {}", bytes_text(view.nbytes()), to.info().name);
  };
  from.command(describe, [&] {
    from.backend().send(to.backend(), block, gate.address(*source), view.byte_offset(), view.nbytes());
    from.backend().wait(stream_of(from.streams().current()), false);
  });
  return result;
}

}  // namespace

std::string_view to_string(Status status) {
  constexpr std::array names{"uninitialized", "synchronized", "stale"};
  return names.at(static_cast<std::size_t>(status));
}

std::ostream& operator<<(std::ostream& stream, Status status) { return stream << to_string(status); }

DType Array::dtype() const { return View::type_of(*this, "dtype"); }
const Shape& Array::shape() const& { return View::of(*this, "shape").shape; }
std::int64_t Array::size() const { return View::of(*this, "size").size; }
std::optional<ImageProperties> Array::image() const { return View::of(*this, "image").image; }

Device Array::device() const {
  Context* home = View::of(*this, "device").home();
  return home != nullptr ? home->device() : default_device();
}

ArrayInfo Array::info() const {
  const View& view = View::of(*this, "info");
  auto [host_status, device_status] = view.storage->statuses();
  bool is_expression = false;
  recorder::inspect([&] { is_expression = definition_of(*view.storage) != nullptr; });
  if (!is_expression && view.storage->pending()) {
    // A write that is only recorded counts as made, as one that is queued does.
    if (host_status == Status::synchronized) host_status = Status::stale;
    device_status = Status::synchronized;
  }
  return {.id = view.storage->id(),
          .host_status = host_status,
          .device_status = device_status,
          .pending = view.storage->pending(),
          .residence = view.storage->borrowed() ? "device_only" : "device_host",
          .sharing = view.storage->shared() ? "shared" : "cloned",
          .dtype = view.dtype,
          .nbytes = view.nbytes(),
          .shape = view.shape,
          .device = device(),
          .image = view.image};
}

HostArray Array::get() const {
  const View& view = View::of(*this, "get");
  if (view.dtype.width() > 1) return components().get();
  view.storage->require_values("get");
  HostArray result(view.dtype, view.shape, view.image);
  copy_out(*this, result.data(), "get");
  return result;
}

void Array::get(void* out, DType type, std::int64_t count) const {
  const View& view = View::of(*this, "get");
  if (type.component() == view.dtype.component() && type != bool_ && count * type.size() == view.nbytes()) {
    copy_out(*this, out, "get");
  } else {
    const HostArray own = get();
    own.view().get(out, type, count);
  }
}

Scalar Array::item() const {
  const View& view = View::of(*this, "item");
  if (view.size != 1 || view.dtype.width() != 1) {
    fail("item: the array must hold one number, but it is {} of shape {}", view.dtype.name(),
         shape_text(view.shape));
  }
  std::array<std::byte, 16> bytes{};
  if (!direct::peek(view, bytes.data())) may_wait([&] { copy_out(*this, bytes.data(), "item"); });
  return decode(bytes.data(), view.dtype);
}

void Array::item(void* out, DType type) const {
  const Scalar value = item();
  if (!encode(value, type, out)) fail("item: {} cannot hold the value {}", type.name(), scalar_text(value));
}

const Array& Array::copy_to_device() const {
  const View& view = View::of(*this, "copy_to_device");
  view.storage->evaluate();
  // Storage with no values gets its block, and nothing else changes.
  const Use use{view.storage.get(), view.storage->initialized() ? Access::read : Access::write};
  Gate gate(Context::of(device()), {&use, 1}, "copy_to_device");
  if (use.access == Access::read) gate.commit();
  return *this;
}

const Array& Array::copy_to_host() const {
  Storage& storage = *View::of(*this, "copy_to_host").storage;
  HostGate gate(storage, "copy_to_host");
  if (!storage.shared()) gate.host_side();
  return *this;
}

Array Array::to(Device device) const {
  const View& view = View::of(*this, "to");
  if (view.home() == &Context::of(device)) return *this;
  if (!view.storage->initialized())
    return View::fresh(view.dtype, view.shape, &Context::of(device), view.image);
  Context& context = Context::of(device);
  const DType type = supported_type(view.dtype, &context);
  view.storage->evaluate();
  const MemoryStats stats = context.memory_stats();
  // `room` visits every array on the device, so it is asked last.
  const bool fits =
      view.nbytes() <= context.info().max_allocation_bytes &&
      (view.nbytes() <= stats.limit_bytes - stats.live_bytes || view.nbytes() <= context.room());
  if (view.home() != &context && view.storage->statuses().second == Status::synchronized && view.size > 0 &&
      type == view.dtype && fits) {
    if (!view.contiguous) return clone().to(device);
    if (const auto copy = sent(view, context)) return *copy;
    // On `cpu` this block becomes the array's own.
    HostArray values(view.dtype, view.shape, view.image);
    HostGate(*view.storage, "to").copy(values.data(), view.byte_offset(), view.nbytes());
    return load(std::move(values), {.device = device}).copy_to_device();
  }
  const Array copy = load(get(), {.dtype = type, .device = device});
  return fits ? copy.copy_to_device() : copy;
}

void Array::unload() const {
  if (Masked* selection = View::selection_of(*this)) return kernlink::unload(*selection);
  if (view_ && view_->storage->unloaded()) return;
  Storage& storage = *View::of(*this, "unload").storage;
  // A selection would keep a copy of all of it.
  if (storage.home() != nullptr && storage.has_readers()) compact_selections(*storage.home());
  recorder::unload(storage);
}

void evaluate(const Array& array) { evaluate({&array, 1}); }

void evaluate(std::span<const Array> arrays) {
  SmallVector<Storage*, 4> waiting;
  for (const Array& array : arrays) {
    Storage& storage = *View::of(array, "evaluate").storage;
    storage.deferred.input_order.store(0, std::memory_order_relaxed);
    if (!storage.pending()) {
      if (storage.home() != nullptr) storage.home()->flush();
      continue;
    }
    settled_home(array, "evaluate");
    waiting.push_back(&storage);
  }
  // Those of one device are one batch.
  for (auto first = waiting.begin(); first != waiting.end();) {
    Context* home = Context::home_of(**first);
    const auto end =
        std::partition(first, waiting.end(), [&](const Storage* each) { return each->home() == home; });
    recorder::run(*home, {.demanded = {&*first, static_cast<std::size_t>(end - first)}});
    first = end;
  }
}

}  // namespace kernlink
