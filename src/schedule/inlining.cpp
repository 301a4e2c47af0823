// The cost model, which decides between storing a value and computing it wherever it is read.
//
//     d = x[:, None] - x          cheap, and larger than what it reads: each reader computes it
//     e = exp(a)
//     e[1:] + e[:-1]              would compute each exponential twice, so e is stored
//
// Costs are in bytes of memory traffic. In the time of one byte, a GPU or a vectorised core does about six
// simple operations.
#include "schedule/inlining.hpp"

#include <algorithm>
#include <climits>

#include "schedule/reduction.hpp"

namespace kernlink::ir {
namespace {

/// Compile time grows with a task's instructions. Larger expressions are cut, and fusion may join them again.
constexpr std::int64_t most_instructions = 128;
/// More ways of reading a value than this are not told apart.
constexpr std::size_t most_views = 32;

/// What it takes to compute one element of a value.
struct Cost {
  double compute = 0;
  /// The bytes that come from memory rather than from a cache.
  double traffic = 0;
  std::int64_t instructions = 0;
  std::int64_t argument_bytes = 0;
  int valid_until = INT_MAX;
};

/// How the wanted nodes read a value.
struct Uses {
  SmallVector<const IndexMap*, 2> views;
  int readers = 0;
  int last_reader = none;
  /// How many times an element would be computed, if equal views shared the work.
  double evaluations = 0;
  /// The most copies of its code that one reader would have.
  std::int64_t copies = 1;
  /// Whether a reader takes its bytes as another type.
  bool reinterpreted = false;
};

double compute_of(const Statement& statement) {
  const auto bytes = static_cast<double>(std::max<std::int64_t>(statement.operands[0].converted.size(), 4));
  if (statement.kind == Statement::Kind::gather) return 0.5;
  if (statement.function == nullptr) return 0;
  const std::string_view code = statement.function->code_for(statement.operands.back().converted);
  for (const std::string_view costly :
       {"exp", "log", "pow", "sin", "cos", "tan", "erf", "hypot", "cbrt", "kl_"}) {
    if (code.find(costly) != code.npos && !code.starts_with("kl_pair")) return bytes;
  }
  if (code.find_first_of("/%") != code.npos || code.find("sqrt") != code.npos) return bytes / 2;
  return bytes / 24;
}

double elements_of(const Dims& shape, const Dims& strides) {
  double count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != 0) count *= static_cast<double>(shape[axis]);
  }
  return count;
}

/// Whether `map` reads only real parts, or only imaginary ones, of a buffer of `stored` elements.
bool reads_complex_part(const IndexMap& map, DType stored) {
  return stored.is_complex() && map.type.is_floating() && 2 * map.type.size() == stored.size() &&
         std::ranges::all_of(map.strides, [](std::int64_t stride) { return stride % 2 == 0; });
}

std::int64_t copies_in(const Statement& statement) {
  return is_unrolled(statement) ? statement.reduced.lines_of(statement.shape).length : 1;
}

std::vector<Uses> uses_of(const Graph& graph, const Liveness& liveness) {
  std::vector<Uses> all(graph.nodes.size());
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    if (!liveness.nodes[index].wanted) continue;
    const Graph::Node& reader = graph.nodes[index];
    const Statement& statement = *reader.statement;
    for (std::size_t slot = 0; slot < reader.inputs.size(); ++slot) {
      const int value = reader.inputs[slot] == none ? none : liveness.buffers[reader.inputs[slot]].value;
      if (value == none) continue;
      const Statement& definition = *graph.nodes[value].statement;
      const IndexMap& view = statement.operands[slot].map;
      Uses& uses = all[value];
      if (std::exchange(uses.last_reader, index) != index) ++uses.readers;
      uses.copies = std::max(uses.copies, copies_in(statement));
      // A gather's source is read at other positions than its view alone says.
      const bool is_gathered = statement.kind == Statement::Kind::gather && slot == 0;
      if (view.type != definition.target.type &&
          (is_gathered || !reads_complex_part(view, definition.target.type)))
        uses.reinterpreted = true;
      if (!is_gathered &&
          std::ranges::any_of(uses.views, [&](const IndexMap* seen) { return *seen == view; }))
        continue;
      if (!is_gathered && uses.views.size() < most_views) uses.views.push_back(&view);
      uses.evaluations += static_cast<double>(count_of(statement.shape)) /
                          elements_of(definition.shape, definition.target.strides);
    }
  }
  return all;
}

class Chooser {
 public:
  Chooser(const Graph& graph, const Liveness& liveness, const Machine& machine)
      : graph_(graph),
        liveness_(liveness),
        // A statement has up to three operands, and a built-in that reads it has arguments of its own.
        most_argument_bytes_((machine.argument_bytes - 640) / 3),
        uses_(uses_of(graph, liveness)),
        costs_(graph.nodes.size()),
        inlined_(graph.nodes.size()) {}

  std::vector<char> choose() && {
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Liveness::OfNode& own = liveness_.nodes[index];
      if (!own.wanted || !own.is_value || own.must_store) continue;
      const Statement& statement = *graph_.nodes[index].statement;
      if (statement.kind == Statement::Kind::reduce && !is_unrolled(statement)) continue;
      costs_[index] = cost_of(index);
      inlined_[index] = can_inline(index) && is_worth_inlining(index) ? 1 : 0;
    }
    return std::move(inlined_);
  }

 private:
  Cost cost_of_operand(const Graph::Node& node, std::size_t slot) const {
    const Operand& operand = node.statement->operands[slot];
    if (operand.kind == Operand::Kind::number)
      return {.instructions = 1, .argument_bytes = std::max<std::int64_t>(operand.converted.size(), 8)};
    const int value = node.inputs[slot] == none ? none : liveness_.buffers[node.inputs[slot]].value;
    if (value != none && inlined_[value] != 0) return costs_[value];
    return {.compute = 0.4,
            .traffic = node.inputs[slot] == none ? 0 : static_cast<double>(operand.map.type.size()),
            .instructions = 1,
            .argument_bytes = 24 + 8 * std::ssize(operand.map.strides)};
  }

  Cost cost_of(std::size_t index) const {
    const Graph::Node& node = graph_.nodes[index];
    const Statement& statement = *node.statement;
    const auto elements = static_cast<double>(count_of(statement.shape));
    Cost cost{compute_of(statement), 0, 1, 0, liveness_.nodes[index].valid_until};
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const Operand& operand = statement.operands[slot];
      const bool repeats_first = slot > 0 && node.inputs[slot] != none &&
                                 node.inputs[slot] == node.inputs[0] &&
                                 operand.map == statement.operands[0].map;
      if (repeats_first) continue;
      const Cost own = cost_of_operand(node, slot);
      cost.compute += own.compute;
      if (own.traffic > 0) {
        const bool is_gathered = statement.kind == Statement::Kind::gather && slot == 0;
        cost.traffic +=
            own.traffic * (is_gathered ? 1 : elements_of(statement.shape, operand.map.strides) / elements);
      }
      cost.instructions += own.instructions;
      cost.argument_bytes += own.argument_bytes;
      cost.valid_until = std::min(cost.valid_until, own.valid_until);
    }
    const std::int64_t copies = copies_in(statement);
    cost.compute *= static_cast<double>(copies);
    cost.traffic *= static_cast<double>(copies);
    cost.instructions *= copies;
    cost.argument_bytes *= copies;
    return cost;
  }

  bool can_inline(std::size_t index) const {
    const Cost& cost = costs_[index];
    const Uses& uses = uses_[index];
    return !uses.reinterpreted && uses.last_reader <= cost.valid_until &&
           cost.instructions * uses.copies <= most_instructions &&
           cost.argument_bytes * uses.copies <= most_argument_bytes_ * (uses.copies > 1 ? 3 : 1);
  }

  bool is_worth_inlining(std::size_t index) const {
    const Cost& cost = costs_[index];
    const Uses& uses = uses_[index];
    const Statement& statement = *graph_.nodes[index].statement;
    const auto bytes = static_cast<double>(std::max<std::int64_t>(statement.target.type.size(), 4));
    const bool read_one_way = uses.evaluations <= 1;
    if (read_one_way && uses.readers == 1) return true;
    // Its readers may be in different kernels. If they are in one, fusion will save the store anyway.
    if (read_one_way) return cost.traffic <= bytes && cost.compute <= bytes;
    // A value that is broadcast is small, so storing it costs little but a launch.
    if (cost.compute <= 1.5 || (statement.shape.empty() && cost.compute <= 16)) return true;
    // Storing costs a write and at least one read, and keeps the readers out of the writer's kernel.
    return (uses.evaluations - 1) * cost.compute <= 3 * bytes;
  }

  const Graph& graph_;
  const Liveness& liveness_;
  const std::int64_t most_argument_bytes_;
  const std::vector<Uses> uses_;
  std::vector<Cost> costs_;
  std::vector<char> inlined_;
};

}  // namespace

std::vector<char> choose_inlining(const Graph& graph, const Liveness& liveness, const Machine& machine) {
  return Chooser(graph, liveness, machine).choose();
}

}  // namespace kernlink::ir
