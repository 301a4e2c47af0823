#include "backends/cpu/block_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "base/text.hpp"

namespace kernlink::cpu {
namespace {

/// A line of assembly. It is a label, or else an instruction or a directive.
struct AssemblyLine {
  explicit AssemblyLine(std::string_view whole) : text(whole) {
    const std::string_view code = trimmed(whole.substr(0, whole.find('#')));
    if (code.ends_with(':')) {
      label = code.substr(0, code.size() - 1);
      return;
    }
    mnemonic = code.substr(0, code.find_first_of(" \t"));
    operand = trimmed(code.substr(mnemonic.size()));
  }

  bool calls(std::string_view function) const {
    return mnemonic.starts_with("call") && operand.find(function) != operand.npos;
  }
  bool calls_hook() const { return calls("__sanitizer_cov_trace_pc"); }
  bool is_jump() const { return mnemonic.starts_with('j'); }
  bool falls_through() const { return !among(mnemonic, "jmp ret retq ud2") && !calls("__kl_cpu7__fault"); }

  std::string_view text, label, mnemonic, operand;
};

/// A basic block is known by the number of the line that calls its hook.
using Blocks = std::set<std::size_t>;
using Edges = std::map<std::size_t, Blocks>;

/// The control-flow graph of one function.
class FlowGraph {
 public:
  explicit FlowGraph(std::span<const AssemblyLine> lines) : lines_(lines) {
    for (std::size_t number = 0; number < lines.size(); ++number) {
      if (!lines[number].label.empty()) labels_.emplace(lines[number].label, number);
      if (lines[number].calls_hook()) blocks_.insert(number);
    }
    for (const std::size_t block : blocks_) {
      predecessors_.try_emplace(block);
      successors_[block] = hooks_after(block);
      for (const std::size_t next : successors_[block]) predecessors_[next].insert(block);
    }
  }

  std::vector<std::size_t> ordered_blocks() const {
    std::vector<std::size_t> order;
    append_in_order(blocks_, order);
    return order;
  }

 private:
  Blocks hooks_after(std::size_t block) const {
    Blocks found, visited;
    std::vector<std::size_t> starts{block + 1};
    while (!starts.empty()) {
      std::size_t number = starts.back();
      starts.pop_back();
      for (; number < lines_.size(); ++number) {
        const AssemblyLine& line = lines_[number];
        if (line.calls_hook()) found.insert(number);
        const auto target = line.is_jump() ? labels_.find(line.operand) : labels_.end();
        if (target != labels_.end() && visited.insert(target->second).second)
          starts.push_back(target->second);
        if (line.calls_hook() || !line.falls_through()) break;
      }
    }
    return found;
  }

  /// The blocks of `region` at the end of one or more `edges` from `start`.
  static Blocks reached_from(std::size_t start, const Edges& edges, const Blocks& region) {
    Blocks reached;
    std::vector<std::size_t> waiting{start};
    while (!waiting.empty()) {
      const Blocks& neighbours = edges.at(waiting.back());
      waiting.pop_back();
      for (const std::size_t block : neighbours) {
        if (region.contains(block) && reached.insert(block).second) waiting.push_back(block);
      }
    }
    return reached;
  }

  /// A single block or a whole loop that nothing else in `region` leads to.
  Blocks first_part_of(const Blocks& region) const {
    std::size_t block = *region.begin();
    while (true) {
      Blocks before = reached_from(block, predecessors_, region);
      if (before.empty()) return {block};
      const Blocks after = reached_from(block, successors_, region);
      const auto earlier =
          std::ranges::find_if(before, [&](std::size_t each) { return !after.contains(each); });
      if (earlier == before.end()) return before;
      block = *earlier;
    }
  }

  /// The block of `loop` that a lane passes once in each round.
  std::size_t round_marker_of(const Blocks& loop) const {
    const auto is_entry = [&](std::size_t block) {
      return !std::ranges::includes(loop, predecessors_.at(block));
    };
    const auto entry = std::ranges::find_if(loop, is_entry);
    if (entry == loop.end()) return *loop.begin();
    // GCC puts a loop's test below its body. Blocks below that test belong to a loop around it which starts
    // at the same test, as in `while (true) { while (busy) {...} ... }`.
    const auto jumps_to_body = [&](std::size_t block) {
      return std::ranges::any_of(successors_.at(block),
                                 [&](std::size_t next) { return next < *entry && loop.contains(next); });
    };
    const auto test = std::find_if(loop.rbegin(), std::make_reverse_iterator(entry), jumps_to_body);
    const bool has_outer_loop = test.base() != entry && test.base() != loop.end();
    return has_outer_loop ? *test.base() : *entry;
  }

  void append_in_order(Blocks region, std::vector<std::size_t>& order) const {
    while (!region.empty()) {
      Blocks part = first_part_of(region);
      for (const std::size_t block : part) region.erase(block);
      const std::size_t last = round_marker_of(part);
      part.erase(last);
      append_in_order(std::move(part), order);
      order.push_back(last);
    }
  }

  std::span<const AssemblyLine> lines_;
  std::map<std::string_view, std::size_t> labels_;
  Blocks blocks_;
  Edges successors_, predecessors_;
};

/// `name` sets the function's new labels apart from those of the others.
void append_function(std::span<const AssemblyLine> lines, std::size_t name, std::string& text) {
  for (std::size_t number = 0; number < lines.size(); ++number) {
    if (lines[number].calls_hook()) {
      text += fmt::format("\tjmp .Lkl_hook{0}_{1}\n.Lkl_block{0}_{1}:\n", name, number);
    } else {
      text.append(lines[number].text).append("\n");
    }
  }
  for (const std::size_t block : FlowGraph(lines).ordered_blocks())
    text += fmt::format(".Lkl_hook{0}_{1}:\n{2}\n\tjmp .Lkl_block{0}_{1}\n", name, block, lines[block].text);
}

}  // namespace

std::string with_ordered_hooks(std::string_view assembly) {
  std::string text;
  std::vector<AssemblyLine> function;
  for (const std::string_view each : split(assembly, '\n')) {
    const AssemblyLine line(each);
    if (line.mnemonic == ".cfi_endproc") {
      append_function(function, text.size(), text);
      function.clear();
    }
    if (line.mnemonic == ".cfi_startproc" || !function.empty()) {
      function.push_back(line);
    } else {
      text.append(each).append("\n");
    }
  }
  return text;
}

}  // namespace kernlink::cpu
