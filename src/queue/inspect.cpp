#include "queue/inspect.hpp"

#include <algorithm>
#include <map>

namespace kernlink {

std::string name_of_argument(const Program& program, std::size_t argument) {
  const bool named = argument < program.parameters.size() && !program.parameters[argument].name.empty();
  return named ? program.parameters[argument].name : fmt::format("argument {}", argument + 1);
}

void inspect(Context& context, Gate& gate, const Program& checked, const Geometry& geometry,
             std::span<const LaunchArgument> arguments, const Program* plain,
             std::span<const CheckedBuffer> given, std::vector<AccessPattern>* accesses) {
  std::map<Storage*, ByteRanges> unwritten;
  Inspection inspection{.lent = context.lent_blocks(),
                        .plain = plain != nullptr ? plain->module.get() : nullptr,
                        .accesses = accesses};
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != LaunchArgument::Kind::buffer) continue;
    const auto is_it = [&](const Use& use) { return gate.address(*use.storage) == arguments[index].block; };
    Storage& storage = *std::ranges::find_if(gate.uses(), is_it)->storage;
    Inspection::Buffer& buffer = inspection.buffers.emplace_back(Inspection::Buffer{
        .argument = index,
        .name = name_of_argument(plain != nullptr ? *plain : checked, index),
        .element_bytes = 0,
        .bytes = storage.nbytes() - arguments[index].amount,
        .writable = std::ranges::any_of(
            gate.uses(), [&](const Use& use) { return is_it(use) && use.access != Access::read; }),
        .unwritten = &unwritten.try_emplace(&storage, gate.unwritten(storage)).first->second});
    if (plain == nullptr) continue;
    const CheckedBuffer& own = given[inspection.buffers.size() - 1];
    buffer.element_bytes = plain->parameters[index].size;
    buffer.bytes = own.bytes;
    buffer.writable = own.writable;
    // Borrowed arrays may start at one address.
    buffer.unwritten = &unwritten.try_emplace(own.storage, gate.unwritten(*own.storage)).first->second;
  }
  context.queue(gate, checked, geometry,
                [&] { checked.module->launch_checked(geometry, arguments, inspection); });
  for (auto& [storage, ranges] : unwritten) gate.leave_unwritten(*storage, std::move(ranges));
}

}  // namespace kernlink
