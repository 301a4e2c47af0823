#include "array/cutting.hpp"

#include <numeric>

#include "schedule/liveness.hpp"

namespace kernlink {
namespace {

constexpr std::string_view an_expression = "an expression";

bool is_direct(const ir::Reference& reference) { return reference.buffer != ir::none && !reference.indirect; }

Shape shape_of(const ir::Kernel& kernel) { return {kernel.shape.begin(), kernel.shape.end()}; }

/// While it lives, this thread's work ignores what is pending on a storage.
class Streaming {
 public:
  explicit Streaming(const Storage& storage) : outer_(std::exchange(being_streamed, &storage)) {}
  Streaming(const Streaming&) = delete;
  Streaming& operator=(const Streaming&) = delete;
  ~Streaming() { being_streamed = outer_; }

 private:
  const Storage* outer_;
};

}  // namespace

bool reaches_mapped_file(Context& context, const ir::Kernel& kernel, Storages storages) {
  const ir::Graph no_numbers;
  const CutKernel cut(context, kernel, no_numbers, storages, shape_of(kernel));
  const auto stays_mapped = [&](const Array& array) {
    return Pieces::stays_mapped(context, View::of(array, {}));
  };
  return stays_mapped(cut.array_of(kernel.outputs[0].reference)) ||
         std::ranges::any_of(cut.inputs(), stays_mapped);
}

CutKernel::CutKernel(Context& context, const ir::Kernel& kernel, const ir::Graph& graph, Storages storages,
                     Shape shape)
    : context_(context), kernel_(kernel), graph_(graph), storages_(storages), shape_(std::move(shape)) {
  for (const ir::Reference& read : kernel.reads) {
    if (is_direct(read)) inputs_.push_back(array_of(read));
  }
}

Array CutKernel::array_of(const ir::Reference& reference) const {
  View view{storages_[reference.buffer], reference.map.type, shape_, Shape(shape_.size(), 0),
            reference.map.offset};
  auto stride = reference.map.strides.begin();
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] != 1) view.strides[axis] = *stride++;
    if (view.strides[axis] == 0) view.shape[axis] = 1;
  }
  return View::wrap(std::move(view));
}

std::vector<int> CutKernel::memory_order() const {
  for (const Array& input : inputs_) {
    if (input.shape() == shape_) return kernlink::memory_order(View::of(input, an_expression));
  }
  std::vector<int> order(shape_.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Array CutKernel::piece(const Box& box, Pieces& pieces, const std::optional<Array>& like) const {
  std::vector<Array> taken;
  taken.reserve(inputs_.size());
  for (const Array& input : inputs_) taken.push_back(pieces.take(box.of(input)));
  if (!like && only_reads()) return taken[0];

  // The same kernel over the box, with more buffers for what has been taken and for the result.
  ir::Kernel part = kernel_;
  std::vector<std::shared_ptr<Storage>> storages(storages_.begin(), storages_.end());
  std::vector<ir::Graph::Buffer> buffers(graph_.buffers.begin(), graph_.buffers.end());
  const auto without_single_axes = [&](const auto& values) {
    ir::Dims dims;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (shape_[axis] != 1) dims.push_back(values[axis]);
    }
    return dims;
  };
  const auto point_at = [&](ir::Reference& reference, const Array& array) {
    const View& view = View::of(array, an_expression);
    Shape strides = view.strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (view.shape[axis] == 1) strides[axis] = 0;
    }
    reference = {static_cast<int>(storages.size()), {view.dtype, view.offset, without_single_axes(strides)}};
    storages.push_back(view.storage);
    buffers.push_back({view.storage->nbytes()});
  };
  part.shape = without_single_axes(box.extents);
  const ir::Dims start = without_single_axes(box.start);
  auto next = taken.begin();
  for (ir::Reference& read : part.reads) {
    if (is_direct(read)) {
      point_at(read, *next++);
    } else if (!read.indirect) {
      read.map.offset =
          std::inner_product(start.begin(), start.end(), read.map.strides.begin(), read.map.offset);
    }
  }

  ir::Reference& output = part.outputs[0].reference;
  Array result;
  if (like) {
    const Runs runs(View::of(*like, an_expression));
    result = runs.over(std::make_shared<Storage>(runs.packed_bytes(), &context_));
  } else {
    result = View::fresh(output.map.type, box.extents, &context_);
  }
  point_at(output, result);
  Launcher(part, buffers, machine_of(context_)).launch(context_, graph_, storages);
  return result;
}

void store_in_pieces(Context& context, const ir::Kernel& kernel, const ir::Graph& graph, Storages storages,
                     bool& has_begun) {
  const CutKernel cut(context, kernel, graph, storages, shape_of(kernel));
  const Array out = cut.array_of(kernel.outputs[0].reference);
  const View& view = View::of(out, an_expression);
  Storage& storage = *view.storage;
  const Streaming streaming(storage);
  // Writing to a new block leaves the array as it was if the job is ended.
  const bool has_no_values = storage.statuses() == std::pair(Status::uninitialized, Status::uninitialized);
  const bool anew =
      view.whole() && !storage.shared() && (has_no_values || storage.nbytes() <= physical_memory_bytes() / 4);
  Pieces pieces(context, an_expression, cut.inputs(), anew ? std::nullopt : std::optional(out));
  const Array target = anew ? pieces.output(view.dtype, view.shape) : out;

  const auto bytes_for = [&](const Shape& extents) {
    return pieces.bytes_for(cut.inputs(), extents) + size_class(element_count(extents) * view.dtype.size());
  };
  pieces.run(pieces.quick_tiling(view.shape, memory_order(view), bytes_for), [&](const Box& box) {
    const Array part = box.of(target);
    const Array values = cut.piece(box, pieces, part);
    has_begun = !anew;
    pieces.put(values, part);
  });
  if (!anew) return;
  auto values = HostGate(*View::of(target, an_expression).storage, an_expression).hold();
  HostWriter(storage, Access::produce, an_expression).replace(std::move(values));
}

}  // namespace kernlink
