#include "backends/cpu/loops/thread_code.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"

namespace kernlink::cpu {
namespace {

using __kl_cpu::Given;
using llvm::Op;

/// `phi` is `start` at first, and then `next`, which is `step` further.
struct Counter {
  llvm::Value phi, start, next, step;
  std::array<llvm::Block, 2> entry_and_latch;
};

std::optional<Counter> counter_of(const llvm::Module& code, llvm::Value phi, const ThreadCode::Loop& loop) {
  if (code.op(phi) != Op::phi || code.GetNumOperands(phi) != 2) return {};
  const int back = loop.blocks.contains(code.GetIncomingBlock(phi, 0)) ? 0 : 1;
  const llvm::Value next = code.GetOperand(phi, back);
  const bool is_pointer = code.op(next) == Op::element && code.GetNumOperands(next) == 2;
  if ((code.op(next) != Op::add && !is_pointer) || loop.blocks.contains(code.GetIncomingBlock(phi, 1 - back)))
    return {};
  const std::vector<llvm::Value> terms = code.operands(next);
  if (std::ranges::count(terms, phi) != 1) return {};
  const llvm::Value step = terms[terms[0] == phi ? 1 : 0];
  if (code.GetTypeKind(code.TypeOf(step)) != llvm::integer_kind ||
      (is_pointer && code.size(code.TypeOf(step)) != 8))
    return {};
  return Counter{phi,
                 code.GetOperand(phi, 1 - back),
                 next,
                 step,
                 {code.GetIncomingBlock(phi, 1 - back), code.GetIncomingBlock(phi, back)}};
}

void split_counter(const llvm::Module& code, Counter counter) {
  const llvm::Type type = code.TypeOf(counter.step);
  code.go_before(counter.phi);
  const llvm::Value common = code.BuildPhi(code.builder, type, "");
  code.go_before(counter.next);
  std::array values{code.number(type, 0), code.binary(Op::add, common, counter.step)};
  code.AddIncoming(common, values.data(), counter.entry_and_latch.data(), 2);
  code.go_after(counter.phi);
  code.ReplaceAllUsesWith(
      counter.phi, code.op(counter.next) == Op::add
                       ? code.binary(Op::add, counter.start, common)
                       : code.element(code.GetGEPSourceElementType(counter.next), counter.start, common));
  code.InstructionEraseFromParent(counter.phi);
}

}  // namespace

bool ThreadCode::has_pause(const Loop& loop) const {
  return std::ranges::any_of(loop.blocks, [&](llvm::Block block) {
    return std::ranges::any_of(code.instructions(block), [&](llvm::Value each) { return is_pause(each); });
  });
}

bool ThreadCode::is_pure(llvm::Value instruction) const {
  const Op op = code.op(instruction);
  if (op == Op::udiv || op == Op::sdiv || op == Op::urem || op == Op::srem) {
    const llvm::Value divisor = code.IsAConstantInt(code.GetOperand(instruction, 1));
    return divisor != nullptr && code.size(code.TypeOf(divisor)) <= 8 &&
           code.ConstIntGetSExtValue(divisor) > 0;
  }
  if (const std::string_view name = code.callee(instruction); name.starts_with("llvm."))
    return among(split(name, '.')[1],
                 "threadlocal smin smax umin umax abs ctpop ctlz cttz fshl fabs fmuladd fma");
  return (op >= Op::add && op <= Op::xor_) || (op >= Op::element && op <= Op::float_compare) ||
         op == Op::select || op == Op::negate || op == Op::freeze;
}

std::map<llvm::Block, std::vector<llvm::Block>> ThreadCode::predecessors() const {
  std::map<llvm::Block, std::vector<llvm::Block>> all;
  for (const llvm::Block block : code.blocks(function)) {
    for (const llvm::Block next : code.successors(block)) all[next].push_back(block);
  }
  return all;
}

std::vector<ThreadCode::Loop> ThreadCode::loops() const {
  auto before = predecessors();
  std::vector<Loop> found;
  const llvm::Block entry = code.GetFirstBasicBlock(function);
  // A search in depth. An edge to a block on the path closes a loop, whose body is all that leads to that
  // edge.
  std::vector<std::pair<llvm::Block, std::vector<llvm::Block>>> path{{entry, code.successors(entry)}};
  std::map<llvm::Block, bool> is_on_path{{entry, true}};
  while (!path.empty()) {
    auto& [block, left] = path.back();
    if (left.empty()) {
      is_on_path[block] = false;
      path.pop_back();
      continue;
    }
    const llvm::Block next = left.back();
    left.pop_back();
    if (is_on_path.try_emplace(next, true).second) {
      path.emplace_back(next, code.successors(next));
    } else if (is_on_path[next]) {
      Loop& loop = found.emplace_back(Loop{next, {next}});
      for (std::vector waiting{block}; !waiting.empty();) {
        const llvm::Block each = waiting.back();
        waiting.pop_back();
        if (loop.blocks.insert(each).second)
          waiting.insert(waiting.end(), before[each].begin(), before[each].end());
      }
    }
  }
  return found;
}

ThreadCode::Values ThreadCode::dependents(Values sources) const {
  for (std::vector<llvm::Value> waiting(sources.begin(), sources.end()); !waiting.empty();) {
    const llvm::Value value = waiting.back();
    waiting.pop_back();
    for (const llvm::Value user : code.users(value)) {
      if (sources.insert(user).second) waiting.push_back(user);
    }
  }
  return sources;
}

ThreadCode::Values ThreadCode::varying() const {
  Values shared_headers,
      sources{given(Given::rank), given(Given::thread), given(Given::thread + 1), given(Given::thread + 2)};
  for (const Loop& loop : loops()) {
    if (has_pause(loop)) shared_headers.insert(loop.header);
  }
  for (const llvm::Value instruction : code.all_instructions(function)) {
    const Op op = code.op(instruction);
    const bool follows_operands =
        is_pure(instruction) || (op >= Op::udiv && op <= Op::srem) ||
        (op == Op::load && code.GetVolatile(instruction) == 0 && code.GetOrdering(instruction) == 0) ||
        (op == Op::phi && shared_headers.contains(code.GetInstructionParent(instruction)));
    if (!follows_operands) sources.insert(instruction);
  }
  return dependents(std::move(sources));
}

void keep_threads_together(const ThreadCode& thread) {
  const llvm::Module& code = thread.code;
  for (const ThreadCode::Loop& loop : thread.loops()) {
    const ThreadCode::Values varying = thread.varying(),
                             from_x = thread.dependents({thread.given(Given::thread)}),
                             from_extents = thread.dependents(
                                 {thread.given(Given::block_extents), thread.given(Given::grid)});
    std::vector<Counter> counters;
    for (const llvm::Value phi : code.instructions(loop.header)) {
      const auto counter = counter_of(code, phi, loop);
      if (counter && varying.contains(counter->start) && !varying.contains(counter->step))
        counters.push_back(*counter);
    }
    const auto strides = [&](const Counter& counter) {
      const bool is_wide = code.IsAConstantInt(counter.step) != nullptr &&
                           code.size(code.TypeOf(counter.step)) <= 8 &&
                           code.ConstIntGetSExtValue(counter.step) % 32 == 0;
      return from_x.contains(counter.start) && (is_wide || from_extents.contains(counter.step));
    };
    const bool has_pause = thread.has_pause(loop);
    if (!has_pause && std::ranges::none_of(counters, strides)) continue;
    if (!has_pause) {
      code.go_after(counters[0].phi);
      code.call(code.GetNamedFunction(code.module, "__kl_pause"),
                {code.number(code.integers(32), int(__kl_cpu::Pause::step))});
    }
    // One counter's step may be another, so each is looked at afresh.
    for (const Counter& counter : counters) {
      if (const auto fresh = counter_of(code, counter.phi, loop)) split_counter(code, *fresh);
    }
  }
}

}  // namespace kernlink::cpu
