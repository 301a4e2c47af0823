// A built-in whose launch is a statement of the graph. The scheduler gives it the expressions before and
// after it. Where one of those is just memory, the kernel gets a pointer to that, and is as if nothing were
// fused.
#include "array/recording.hpp"
#include "ops/builtin.hpp"

namespace kernlink {

class Builtin::Pending final : public Callee {
 public:
  Pending(Builtin kernel, std::int64_t groups, std::span<const std::byte> arguments, const Fused& fused)
      : builtin_(std::move(kernel)),
        groups_(groups),
        arguments_(arguments.begin(), arguments.end()),
        fused_(fused) {}

  void launch(const ir::Kernel& kernel, const Batch& batch) const override {
    require_types(builtin_.context_, kernel);
    const Specialised own = specialised(kernel, batch);
    SmallVector<Use, 8> uses;
    LaunchArguments arguments;
    for (const ir::Reference* memory : {own.output, own.input}) {
      if (memory == nullptr) continue;
      Storage* storage = batch.storages[memory->buffer].get();
      uses.push_back({storage, access_to(kernel, memory->buffer, storage->nbytes())});
      arguments.push_back(LaunchArgument::of_buffer(0, byte_offset_of(*memory)));
    }
    arguments.push_back(LaunchArgument::of_value(arguments_.data(), std::ssize(arguments_)));
    builtin_.add_extras(uses, arguments);
    own.builtin.queue(groups_, std::move(uses), std::move(arguments), own.plan ? &*own.plan : nullptr,
                      &batch);
  }

  std::string source(const ir::Kernel& kernel, const Batch& batch) const override {
    const Specialised own = specialised(kernel, batch);
    return own.builtin.source(own.plan ? &*own.plan : nullptr);
  }

 private:
  struct Specialised {
    Builtin builtin;
    /// Each is null where that side is an expression.
    const ir::Reference* input = nullptr;
    const ir::Reference* output = nullptr;
    /// None where neither is.
    std::optional<ir::Plan> plan = {};
  };

  static std::int64_t byte_offset_of(const ir::Reference& reference) {
    return reference.map.offset * reference.map.type.size();
  }

  bool is_plain_memory(const ir::Reference& reference, const ir::Dims& shape) const {
    if (reference.buffer == ir::none || !is_addressable(builtin_.context_, byte_offset_of(reference)))
      return false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (reference.map.strides[axis] != ir::count_of(shape, axis + 1)) return false;
    }
    return true;
  }

  Specialised specialised(const ir::Kernel& kernel, const Batch& batch) const {
    Specialised own{builtin_};
    const ir::Instruction& operand = kernel.instructions[kernel.call()->inputs[0]];
    if (operand.kind == ir::Instruction::Kind::load &&
        is_plain_memory(kernel.reads[operand.immediate], kernel.shape))
      own.input = &kernel.reads[operand.immediate];
    const ir::Output& output = kernel.outputs[0];
    const bool stores_result =
        kernel.outputs.size() == 1 && &kernel.instructions[output.value] == kernel.call();
    if (stores_result && is_plain_memory(output.reference, kernel.shape)) own.output = &output.reference;

    own.builtin.fuses(own.input == nullptr, own.output == nullptr);
    if (own.input == nullptr || own.output == nullptr) {
      own.plan.emplace(kernel, std::span(batch.graph.buffers.data(), batch.graph.buffers.size()),
                       ir::Machine{.group = builtin_.group_}, fused_.input_pack, fused_.output_pack);
    }
    return own;
  }

  const Builtin builtin_;
  const std::int64_t groups_;
  const std::vector<std::byte> arguments_;
  const Fused fused_;
};

void Builtin::record_bytes(std::int64_t groups, const Array& target, const Array& input,
                           std::span<const std::byte> arguments, const Fused& fused) const {
  static constexpr Operator filter{{"filter", 1, {}}, Rule::same, {}};
  require_groups(groups);
  const View& view = View::of(input, name_);
  Recording(ir::Statement::Kind::call, &filter, view.shape, 1, name_)
      .read(view, view.dtype)
      .call(std::make_unique<Pending>(*this, groups, arguments, fused), fused.times_read)
      .store(context_, View::of(target, name_));
}

}  // namespace kernlink
