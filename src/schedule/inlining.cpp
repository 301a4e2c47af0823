// The cost model, which decides between storing a value and computing it wherever it is read.
//
//     d = x[:, None] - x          cheap, and larger than what it reads: each reader computes it
//     e = exp(a)
//     e[1:] + e[:-1]              would compute each exponential twice, so e is stored
//
// It goes backwards, so that it knows in which tasks, and at how many positions, a value would be computed.
// Costs are in bytes of memory traffic. In the time of one byte, a GPU or a vectorised core does about six
// simple operations. `Machine` says how a device differs from that.
#include "schedule/inlining.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "schedule/reduction.hpp"

namespace kernlink::ir {
namespace {

/// Compile time grows with a task's instructions. Larger expressions are cut, and fusion may join them again.
constexpr std::int64_t most_instructions = 256;
/// A call's kernel repeats its operand's code for each element that a lane loads.
constexpr std::int64_t most_instructions_before_call = 32;
/// A value that is needed at so many places is stored, however cheap.
constexpr std::size_t most_sites = 128;
/// A load that the cache serves.
constexpr double load_cost = 0.4;
/// No more than this is ever spent on computing an element again.
constexpr double greatest_cost = 64;

/// One place where a task needs a value.
struct Site {
  /// The node that the task stores.
  int task;
  /// The sum of the signatures of the views on the way there. Equal sums are taken for equal positions, whose
  /// work is shared; a mistake costs only speed. It is 0 where the task's own element is read.
  std::uint64_t path;
  /// How many copies of the code unrolling makes.
  std::int64_t copies;
};

/// What a task has taken on so far.
struct TaskSize {
  double elements = 0;
  std::int64_t instructions = 0;
  std::int64_t argument_bytes = 0;
};

double compute_of(const Statement& statement, const Machine& machine) {
  if (statement.kind == Statement::Kind::gather) return 0.5;
  if (statement.function == nullptr) return 0;
  const DType type = statement.operands.back().converted;
  const bool is_wide = type == float64 || type == complex128;
  return cost_of(*statement.function, type) * (is_wide ? machine.costs.float64 : machine.costs.float32);
}

/// A graph has few kinds of statements, so each kind's code is searched once.
std::vector<double> compute_of_nodes(const Graph& graph, const Machine& machine) {
  using Kind = std::tuple<Statement::Kind, const Operator*, DType::Kind, std::int64_t>;
  std::map<Kind, double> known;
  std::vector<double> costs;
  costs.reserve(graph.nodes.size());
  for (const Graph::Node& node : graph.nodes) {
    const Statement& statement = *node.statement;
    const DType type = statement.operands.back().converted;
    const auto [entry, is_new] =
        known.try_emplace(Kind(statement.kind, statement.function, type.kind(), type.size()));
    if (is_new) entry->second = compute_of(statement, machine);
    costs.push_back(entry->second);
  }
  return costs;
}

/// Whether `map` reads only real parts, or only imaginary ones, of a buffer of `stored` elements.
bool reads_complex_part(const IndexMap& map, DType stored) {
  return stored.is_complex() && map.type.is_floating() && 2 * map.type.size() == stored.size() &&
         std::ranges::all_of(map.strides, [](std::int64_t stride) { return stride % 2 == 0; });
}

std::int64_t copies_in(const Statement& statement) {
  return is_unrolled(statement) ? statement.reduced.lines_of(statement.shape).length : 1;
}

double elements_of(const Dims& shape, const Dims& strides) {
  double count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != 0) count *= static_cast<double>(shape[axis]);
  }
  return count;
}

std::int64_t reference_bytes(const Statement& statement) { return 24 + 8 * std::ssize(statement.shape); }

class Chooser {
 public:
  /// The cost of a value is counted back to memory, or to values that are not `likely_inlined`.
  Chooser(const Graph& graph, const Liveness& liveness, const Machine& machine,
          const std::vector<double>& compute, const std::vector<char>& likely_inlined)
      : graph_(graph),
        likely_inlined_(likely_inlined),
        liveness_(liveness),
        // A built-in that reads the task has arguments of its own.
        most_argument_bytes_(machine.argument_bytes - 640),
        compute_(compute),
        valid_until_(graph.nodes.size()),
        sites_(graph.nodes.size()),
        sizes_(graph.nodes.size()),
        must_be_stored_(graph.nodes.size()),
        inlined_(graph.nodes.size()) {}

  std::vector<char> choose() && {
    const int count = static_cast<int>(graph_.nodes.size());
    for (int node = 0; node < count; ++node) valid_until_[node] = validity_of(node);
    for (int node = count; node-- > 0;) {
      if (!liveness_.nodes[node].wanted) continue;
      if (is_candidate(node) && is_possible(node) && is_worth_inlining(node) && take_room(node)) {
        inlined_[node] = 1;
      } else {
        begin_task(node);
      }
      pass_sites_on(node);
    }
    return std::move(inlined_);
  }

 private:
  const Statement& statement_of(int node) const { return *graph_.nodes[node].statement; }

  bool is_candidate(int node) const {
    const Statement& statement = statement_of(node);
    if (statement.kind == Statement::Kind::call) return false;
    return liveness_.nodes[node].is_value && !liveness_.nodes[node].must_store &&
           (statement.kind != Statement::Kind::reduce || is_unrolled(statement));
  }

  /// The node that computes an operand, if that could be inlined, and else `none`.
  int candidate_behind(int node, std::size_t slot) const {
    const int buffer = graph_.nodes[node].inputs[slot];
    const int value = buffer == none ? none : liveness_.buffers[buffer].value;
    return value != none && is_candidate(value) ? value : none;
  }

  /// It counts the operands' operands, so that it is the end of an expression that gets stored before a
  /// write.
  int validity_of(int node) const {
    int until = liveness_.nodes[node].valid_until;
    for (std::size_t slot = 0; slot < graph_.nodes[node].inputs.size(); ++slot) {
      const int value = candidate_behind(node, slot);
      // One that is no longer valid here has been stored.
      if (value != none && valid_until_[value] >= node) until = std::min(until, valid_until_[value]);
    }
    return until;
  }

  /// 0 for an operand that is read element for element.
  std::uint64_t signature_of(int node, std::size_t slot, int value) const {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    const Statement& reader = statement_of(node);
    const IndexMap& view = reader.operands[slot].map;
    const bool reads_anywhere =
        reader.kind == Statement::Kind::gather || reader.kind == Statement::Kind::call;
    if (reads_anywhere && slot == 0) return (node + 1) * odd * odd;
    const Statement& definition = statement_of(value);
    bool is_identity = view.offset == 0 && !is_unrolled(reader) &&
                       static_cast<double>(count_of(reader.shape)) ==
                           elements_of(definition.shape, definition.target.strides);
    std::uint64_t signature = 1;
    for (std::size_t axis = 0; axis < view.strides.size(); ++axis) {
      is_identity = is_identity && view.strides[axis] == count_of(reader.shape, axis + 1);
      signature = signature * odd + view.strides[axis];
    }
    // Offsets add up, so that two shifts are the same in either order.
    return is_identity ? 0 : signature * odd + view.offset;
  }

  void begin_task(int node) {
    const Statement& statement = statement_of(node);
    const auto elements =
        static_cast<double>(count_of(statement.shape)) / static_cast<double>(copies_in(statement));
    sites_[node] = {{node, 0, 1}};
    sizes_[node] = size_of(node, 1);
    sizes_[node].elements = elements * statement.operands[0].times_read;
    if (statement.kind != Statement::Kind::call) return;
    sizes_[node].instructions = most_instructions - most_instructions_before_call;
    sizes_[node].argument_bytes += most_argument_bytes_ - room_beside_call * 3 / 4;
  }

  /// What a node adds to a task, if each operand is then loaded.
  TaskSize size_of(int node, std::int64_t copies) const {
    const Statement& statement = statement_of(node);
    TaskSize size{0, statement.function != nullptr ? statement.function->length() : 1, 0};
    for (const Operand& operand : statement.operands) {
      const bool is_number = operand.kind == Operand::Kind::number;
      size.instructions += is_number ? 1 : 0;
      size.argument_bytes +=
          is_number ? std::max<std::int64_t>(operand.converted.size(), 8) : reference_bytes(statement);
    }
    copies *= copies_in(statement);
    return {0, size.instructions * copies, size.argument_bytes * copies};
  }

  void pass_sites_on(int node) {
    const Statement& reader = statement_of(node);
    for (std::size_t slot = 0; slot < reader.operands.size(); ++slot) {
      const int value = candidate_behind(node, slot);
      if (value == none) continue;
      const IndexMap& view = reader.operands[slot].map;
      const DType type = statement_of(value).target.type;
      const bool is_gathered = reader.kind == Statement::Kind::gather && slot == 0;
      if (view.type != type && (is_gathered || !reads_complex_part(view, type))) must_be_stored_[value] = 1;

      const std::uint64_t signature = signature_of(node, slot, value);
      for (const Site& site : sites_[node]) {
        const Site next{site.task, site.path + signature, site.copies * copies_in(reader)};
        const auto is_same = [&](const Site& known) {
          return known.task == next.task && known.path == next.path;
        };
        if (sites_[value].size() < most_sites && std::ranges::none_of(sites_[value], is_same))
          sites_[value].push_back(next);
      }
    }
    sites_[node].clear();
  }

  bool is_possible(int node) const {
    const auto is_in_time = [&](const Site& site) { return site.task <= valid_until_[node]; };
    return must_be_stored_[node] == 0 && sites_[node].size() < most_sites &&
           std::ranges::all_of(sites_[node], is_in_time);
  }

  /// Adds the node to the tasks that need it, unless one of them would grow too large.
  bool take_room(int node) {
    const auto grow = [&](std::int64_t sign) {
      bool fits = true;
      for (const Site& site : sites_[node]) {
        const TaskSize added = size_of(node, site.copies);
        TaskSize& size = sizes_[site.task];
        size.instructions += sign * added.instructions;
        // The node itself is no longer loaded.
        size.argument_bytes +=
            sign * (added.argument_bytes - site.copies * reference_bytes(statement_of(node)));
        fits = fits && size.instructions <= most_instructions && size.argument_bytes <= most_argument_bytes_;
      }
      return fits;
    };
    if (grow(1)) return true;
    // After a long function that does not fit, short ones would. But each of those may have another long one
    // behind it, and all their results would wait in memory.
    const Operator* function = statement_of(node).function;
    if (function == nullptr || function->length() == 1) grow(-1);
    return false;
  }

  /// What computing one element of a value costs.
  struct Cost {
    double compute = 0;
    /// The bytes that come from memory rather than from a cache.
    double traffic = 0;
    /// The nodes and loads that have been counted, with their paths.
    SmallVector<std::pair<int, std::uint64_t>, 32> seen = {};
    /// The values that were counted as loads, since they are not `likely_inlined`.
    SmallVector<int, 8> taken_as_stored = {};

    bool is_new(int what, std::uint64_t path) {
      if (std::ranges::count(seen, std::pair(what, path)) > 0) return false;
      seen.emplace_back(what, path);
      return true;
    }
  };

  /// Adds a node and all that it is computed from, until the cost is past `enough`.
  void add_cost(Cost& cost, int node, std::uint64_t path, double copies, double enough) const {
    const Statement& statement = statement_of(node);
    copies *= static_cast<double>(copies_in(statement));
    // Even a copy counts for something, which bounds this walk.
    cost.compute += copies * std::max(compute_[node], 0.05);
    for (std::size_t slot = 0; slot < statement.operands.size() && cost.compute <= enough; ++slot) {
      const Operand& operand = statement.operands[slot];
      if (operand.kind != Operand::Kind::buffer) continue;
      const bool is_gathered = statement.kind == Statement::Kind::gather && slot == 0;
      const bool is_broadcast = !is_gathered && std::ranges::count(operand.map.strides, 0) > 0;
      const int value = candidate_behind(node, slot);
      // Such as the indices of a roll, which a whole row shares or which follow from the coordinates.
      if (value != none && is_broadcast && graph_.nodes[value].trivial) continue;
      // A value that is broadcast will be stored if it is costly.
      if (value != none && !is_broadcast && likely_inlined_[value] != 0) {
        const std::uint64_t own = path + signature_of(node, slot, value);
        if (cost.is_new(value, own)) add_cost(cost, value, own, copies, enough);
        continue;
      }
      if (value != none && !is_broadcast) cost.taken_as_stored.push_back(value);
      const int buffer = -1 - graph_.nodes[node].inputs[slot];
      if (cost.is_new(buffer, path + operand.map.offset + 1)) cost.compute += copies * load_cost;
      if (!is_broadcast && cost.is_new(buffer, 0))
        cost.traffic += static_cast<double>(operand.map.type.size());
    }
  }

  /// If it does, the values that this takes to be stored will be. Otherwise each step of a recurrence would
  /// look cheap, and each would be computed from the very first.
  bool costs_at_most(int node, double compute, double traffic = greatest_cost) {
    Cost cost;
    add_cost(cost, node, 0, 1, compute);
    if (cost.compute > compute || cost.traffic > traffic) return false;
    for (const int value : cost.taken_as_stored) must_be_stored_[value] = 1;
    return true;
  }

  bool is_worth_inlining(int node) {
    const Statement& statement = statement_of(node);
    const auto bytes = static_cast<double>(std::max<std::int64_t>(statement.target.type.size(), 4));
    double evaluations = 0;
    for (const Site& site : sites_[node])
      evaluations += sizes_[site.task].elements * static_cast<double>(site.copies);
    const double repeats = evaluations / elements_of(statement.shape, statement.target.strides) - 1;
    if (repeats <= 0) return true;
    // Tasks that read it element for element will probably share a kernel, and then fusion saves the store.
    const bool read_in_place =
        std::ranges::all_of(sites_[node], [](const Site& site) { return site.path == 0; });
    if (read_in_place) return costs_at_most(node, bytes, bytes);
    // Storing costs a write and at least one read, and keeps the readers out of the writer's kernel. A value
    // that is broadcast is small, so storing it costs just a launch.
    const double for_a_launch = statement.shape.empty() ? 16 : 1.5;
    return costs_at_most(node, std::clamp(3 * bytes / repeats, for_a_launch, greatest_cost));
  }

  const Graph& graph_;
  const std::vector<char>& likely_inlined_;
  const Liveness& liveness_;
  const std::int64_t most_argument_bytes_;
  /// `compute_of` each node.
  const std::vector<double>& compute_;
  std::vector<int> valid_until_;
  std::vector<SmallVector<Site, 1>> sites_;
  std::vector<TaskSize> sizes_;
  /// Whether a reader takes a value's bytes as another type, or was found cheap by counting on its being
  /// stored.
  std::vector<char> must_be_stored_;
  std::vector<char> inlined_;
};

}  // namespace

bool calls_math_library(const Operator& function, DType type) {
  constexpr std::array names{"exp", "log", "pow", "sin", "cos", "tan", "erf", "hypot", "cbrt"};
  const std::string_view code = function.code_for(type);
  return std::ranges::any_of(names, [&](std::string_view name) { return code.find(name) != code.npos; });
}

double cost_of(const Operator& function, DType type) {
  const auto bytes = static_cast<double>(std::max<std::int64_t>(type.size(), 4));
  const std::string_view code = function.code_for(type);
  if (type.is_complex() && (&function == &operators::multiply || &function == &operators::square))
    return bytes / 8;
  const bool is_costly = calls_math_library(function, type) || code.find("kl_") != code.npos;
  if (is_costly && !code.starts_with("kl_pair")) return bytes;
  if (code.find_first_of("/%") != code.npos || code.find("sqrt") != code.npos) return bytes / 2;
  return bytes / 24;
}

std::vector<char> choose_inlining(const Graph& graph, const Liveness& liveness, const Machine& machine) {
  const std::vector<double> compute = compute_of_nodes(graph, machine);
  // The first round overrates a value that follows one which turns out to be stored.
  std::vector<char> first =
      Chooser(graph, liveness, machine, compute, std::vector<char>(graph.nodes.size(), 1)).choose();
  if (std::ranges::count(first, 0) < 3) return first;
  return Chooser(graph, liveness, machine, compute, first).choose();
}

}  // namespace kernlink::ir
