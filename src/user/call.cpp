#include "user/call.hpp"

#include <algorithm>

#include "base/host_memory.hpp"
#include "user/checks.hpp"

namespace kernlink {
namespace {

/// What the spare threads of the largest block write, at 64 bytes each.
constexpr std::int64_t guard_bytes = 64 << 10;

/// As a float it is so small that any sum changes it. Each copy has its own, so that a copy from one zone to
/// another shows.
std::uint8_t guard_value(std::size_t copy) { return 0x91 + copy % 24; }

const View& view_of(const Array& bytes) { return View::of(bytes, "a launch"); }

}  // namespace

void Call::through_gate(const std::function<void(Gate&, std::span<const LaunchArgument>)>& queue) const {
  if (std::ranges::count(geometry.grid, 0) > 0) return;
  std::vector<Use> uses = textures;
  for (const Buffer& buffer : buffers)
    uses.push_back({view_of(buffer.bytes).storage.get(), buffer.writable ? Access::write : Access::read});
  Gate gate(context, uses, program->name);
  std::vector<LaunchArgument> bound = arguments;
  for (const Buffer& buffer : buffers) {
    const View& view = view_of(buffer.bytes);
    bound[buffer.argument] = LaunchArgument::of_buffer(gate.address(*view.storage), view.offset);
  }
  queue(gate, bound);
}

void Call::launch() const {
  through_gate([&](Gate& gate, auto bound) { context.launch(gate, *program, geometry, bound); });
}

Copies::Copies(Call& call, bool guarded) : call_(call) {
  std::vector<Call::Buffer> buffers = call.buffers;
  std::ranges::stable_sort(buffers, {}, [](const Call::Buffer& buffer) {
    return std::pair(view_of(buffer.bytes).storage->id(), view_of(buffer.bytes).offset);
  });
  for (const Call::Buffer& buffer : buffers) {
    View whole = view_of(buffer.bytes);
    const View* last = copies_.empty() ? nullptr : &view_of(copies_.back().original);
    if (last != nullptr && last->storage == whole.storage && whole.offset < last->offset + last->size) {
      whole.shape = {std::max(last->size, whole.offset + whole.size - last->offset)};
      whole.offset = last->offset;
    } else {
      copies_.emplace_back();
    }
    copies_.back().original = View::wrap(std::move(whole));
    copies_.back().members.push_back(buffer);
  }
  if (!guarded)
    std::erase_if(copies_, [](const Copy& copy) {
      return std::ranges::none_of(copy.members, &Call::Buffer::writable);
    });

  const std::int64_t guard = guarded ? guard_bytes : 0;
  for (Copy& copy : copies_) {
    const View& original = view_of(copy.original);
    original.storage->settle_on(call.context);
    copy.front = guard + original.offset % block_alignment;
    copy.padded = View::fresh(uint8, {copy.front + original.size + guard}, &call.context);
    for (const Call::Buffer& member : copy.members) {
      const std::int64_t start = copy.front + view_of(member.bytes).offset - original.offset;
      std::ranges::find(call.buffers, member.argument, &Call::Buffer::argument)->bytes =
          copy.padded.slice(Slice{start, start + member.bytes.size()});
    }
  }
  reset();
}

void Copies::reset() const {
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    const Copy& copy = copies_[index];
    const bool has_values = view_of(copy.original).storage->initialized();
    if (!has_values || copy.padded.size() > copy.original.size()) copy.padded.assign(guard_value(index));
    if (has_values) copy.inside().assign(copy.original);
  }
}

void Copies::check_guards() const {
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    const Copy& copy = copies_[index];
    const auto changed = [&](std::uint8_t byte) { return byte != guard_value(index); };
    const auto before = copy.padded.slice(Slice{0, copy.front}).get<std::uint8_t>();
    const auto after = copy.padded.slice(Slice{copy.front + copy.original.size()}).get<std::uint8_t>();
    const auto end_of = [](const Call::Buffer& each) {
      return view_of(each.bytes).offset + each.bytes.size();
    };
    if (const auto past = std::ranges::find_if(after, changed); past != after.end()) {
      const Call::Buffer& last = *std::ranges::max_element(copy.members, {}, end_of);
      fail_guard(*call_.program, last.argument, last.bytes.size(),
                 last.bytes.size() + (past - after.begin()));
    }
    if (const auto ahead = std::find_if(before.rbegin(), before.rend(), changed); ahead != before.rend())
      fail_guard(*call_.program, copy.members[0].argument, copy.members[0].bytes.size(),
                 before.rbegin() - ahead - 1);
  }
}

void Copies::write_back() const {
  for (const Copy& copy : copies_) {
    if (std::ranges::any_of(copy.members, &Call::Buffer::writable)) copy.original.assign(copy.inside());
  }
}

}  // namespace kernlink
