#include "graph/graph.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernlink::ir {
namespace {

/// The words that are hashed. They are kept from call to call, so that hashing allocates nothing.
class Words {
 public:
  /// Makes room for so many more.
  void expect(std::size_t more) {
    if (words_.size() < count_ + more) words_.resize(2 * (count_ + more));
  }
  void add(std::int64_t word) { words_[count_++] = word; }
  void add(const Dims& dims) {
    for (const std::int64_t word : dims) add(word);
  }
  /// Packs up to eight values of a byte each.
  void add_bytes(auto... values) {
    std::uint64_t word = 0;
    ((word = word << 8 | static_cast<std::uint8_t>(values)), ...);
    add(static_cast<std::int64_t>(word));
  }
  Hash finish() { return hash_of(words_.data(), std::exchange(count_, 0) * sizeof(std::int64_t)); }

 private:
  std::vector<std::int64_t> words_;
  std::size_t count_ = 0;
};

std::string operand_text(const Operand& operand, int buffer) {
  if (operand.kind == Operand::Kind::number) return "number";
  std::string text = text_of(buffer, operand.map);
  if (operand.converted == operand.map.type) return text;
  return fmt::format("{}({})", operand.converted.name(), text);
}

}  // namespace

std::string action_text(const Statement& statement) {
  if (statement.kind == Statement::Kind::gather) return "gather";
  if (statement.kind == Statement::Kind::scatter) return "scatter";
  if (statement.function == nullptr) return "copy";
  if (statement.kind != Statement::Kind::reduce) return std::string(statement.function->name);
  return fmt::format("reduce axes {}:{} by {}", statement.reduced.first, statement.reduced.end,
                     statement.function->name);
}

Offsets origins_of(const Graph& graph) {
  // A move by a multiple of the widest pack keeps each access aligned.
  constexpr std::int64_t alignment = 64, unseen = -1;
  Offsets origins(graph.buffers.size(), unseen);
  const auto see = [&](int buffer, const IndexMap& map) {
    if (buffer != none && origins[buffer] == unseen)
      origins[buffer] = map.offset * map.type.size() / alignment * alignment;
  };
  for (const Graph::Node& node : graph.nodes) {
    for (std::size_t index = 0; index < node.inputs.size(); ++index)
      see(node.inputs[index], node.statement->operands[index].map);
    see(node.target, node.statement->target);
  }
  return origins;
}

Hash structure_of(const Graph& graph, const Offsets& origins) {
  const auto start_of = [&](int buffer, const IndexMap& map) {
    return map.offset * map.type.size() - (buffer == none ? 0 : origins[buffer]);
  };
  thread_local Words of_this_thread;
  Words& words = of_this_thread;
  words.expect(1 + graph.buffers.size());
  words.add(std::ssize(graph.buffers));
  for (const Graph::Buffer& buffer : graph.buffers)
    words.add(buffer.bytes * 8 + (buffer.kept ? 4 : 0) + (buffer.demanded ? 2 : 0) +
              (buffer.expires ? 1 : 0));
  for (const Graph::Node& node : graph.nodes) {
    const Statement& statement = *node.statement;
    words.expect((statement.operands.size() + 2) * (statement.shape.size() + 5));
    words.add_bytes(statement.kind, statement.shape.size(), statement.operands.size(),
                    statement.reduced.first, statement.reduced.end, statement.target.type.kind());
    words.add_bytes(node.defines, node.urgent, node.computed_before, node.trivial, statement.in_order);
    words.add(reinterpret_cast<std::intptr_t>(statement.function));
    words.add(node.target);
    words.add(start_of(node.target, statement.target));
    words.add(statement.shape);
    words.add(statement.target.strides);
    for (std::size_t index = 0; index < statement.operands.size(); ++index) {
      const Operand& operand = statement.operands[index];
      words.add_bytes(operand.kind, operand.map.type.kind(), operand.converted.kind(), operand.times_read);
      if (operand.kind == Operand::Kind::number) continue;
      words.add(node.inputs[index]);
      words.add(start_of(node.inputs[index], operand.map));
      words.add(operand.map.strides);
      if (statement.kind != Statement::Kind::gather) continue;
      words.add(operand.step);
      words.add(operand.range);
    }
  }
  return words.finish();
}

std::string text_of(int buffer, const IndexMap& map) {
  const std::string name = buffer == none ? "position" : fmt::format("b{}", buffer);
  return fmt::format("{}[{} + ({})]", name, map.offset, fmt::join(map.strides, ", "));
}

std::string text_of(const Graph& graph) {
  std::string text;
  for (const Graph::Node& node : graph.nodes) {
    const Statement& statement = *node.statement;
    std::vector<std::string> operands;
    operands.reserve(statement.operands.size());
    for (std::size_t index = 0; index < statement.operands.size(); ++index)
      operands.push_back(operand_text(statement.operands[index], node.inputs[index]));
    std::string target = "result";
    if (node.target != none)
      target = node.defines ? fmt::format("b{}", node.target) : text_of(node.target, statement.target);
    const bool kept = node.target != none && graph.buffers[node.target].kept;
    text += fmt::format("{} = {}({}) over ({}){}\n", target, action_text(statement), join(operands, ", "),
                        fmt::join(statement.shape, ", "), kept ? ", kept" : "");
  }
  return text;
}

}  // namespace kernlink::ir
