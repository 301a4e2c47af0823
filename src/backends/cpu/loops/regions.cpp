// What a thread has computed before a pause is got again after it in one of three ways. All that follows from
// the arguments and the coordinates moves to a prologue, which every region runs. What follows from those and
// from common values is computed anew where it is used. The rest is saved.
#include "backends/cpu/loops/regions.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/shape.hpp"

namespace kernlink::cpu {
namespace {

using __kl_cpu::Given;
using llvm::Op;
using llvm::Value;

/// The room for each saved value: a block's most threads, and enough that the arrays fall in different sets
/// of the cache.
constexpr std::int64_t saved_threads = 1024 + 16;
/// A thread with more is better off on its own stack.
constexpr std::int64_t most_saved_bytes = 16 << 10;
constexpr int deepest_recomputing = 6;

class Cutter {
 public:
  explicit Cutter(const ThreadCode& thread) : thread_(thread), code_(thread.code) {}

  CodeRegions cut() {
    const Value first = code_.GetFirstInstruction(code_.GetFirstBasicBlock(thread_.function));
    prologue_ = code_.split_before(first);
    move_locals();
    fill_prologue();
    find_pauses();
    varying_ = thread_.varying();
    predecessors_ = thread_.predecessors();
    recompute();
    save();
    connect();
    return std::move(regions_);
  }

 private:
  struct Resumption {
    /// Where the thread stops, where it wakes, and where it goes on.
    llvm::Block before, waking, after;
  };

  void go_to_prologue() const { code_.go_before(code_.GetBasicBlockTerminator(prologue_)); }
  bool is_at_hand(Value value) const {
    return code_.op(value) == Op::none || code_.GetInstructionParent(value) == prologue_;
  }
  Value unchanging(Value load) const {
    code_.SetMetadata(load, code_.GetMDKindIDInContext(code_.context, "invariant.load", 14),
                      code_.MDNodeInContext(code_.context, nullptr, 0));
    return load;
  }
  Value own_element(llvm::Type type, Value array) const {
    return code_.element(
        type, array,
        code_.BuildCast(code_.builder, Op::zext, thread_.given(Given::rank), code_.integers(64), ""));
  }

  /// Makes room for a value of each thread's. Gives its offset, and the thread's own place.
  std::pair<std::uint64_t, Value> make_room(llvm::Type type) {
    const std::uint64_t offset = regions_.saved_bytes;
    regions_.saved_bytes += rounded_up(static_cast<std::int64_t>(code_.size(type)) * saved_threads, 64);
    if (regions_.saved_bytes > most_saved_bytes * saved_threads)
      fail<CompileError>("its threads keep too much");
    go_to_prologue();
    const Value bytes = code_.number(code_.integers(64), static_cast<std::int64_t>(offset));
    return {offset, own_element(type, code_.element(code_.integers(8), thread_.given(Given::saved), bytes))};
  }

  void move_locals() {
    for (const Value instruction : code_.all_instructions(thread_.function)) {
      if (code_.op(instruction) == Op::invoke) fail<CompileError>("it handles exceptions");
      if (code_.callee(instruction).starts_with("llvm.lifetime"))
        code_.InstructionEraseFromParent(instruction);
    }
    for (const Value local : code_.all_instructions(thread_.function)) {
      if (code_.op(local) != Op::alloca) continue;
      const Value count = code_.IsAConstantInt(code_.GetOperand(local, 0));
      if (count == nullptr || code_.GetAlignment(local) > 64)
        fail<CompileError>("a local has no fixed size, or is widely aligned");
      const auto bytes = static_cast<std::int64_t>(code_.size(code_.GetAllocatedType(local))) *
                         code_.ConstIntGetSExtValue(count);
      code_.ReplaceAllUsesWith(
          local,
          make_room(code_.ArrayType(code_.integers(8), rounded_up(bytes, code_.GetAlignment(local)))).second);
      code_.InstructionEraseFromParent(local);
    }
  }

  /// How many loads lie between the list of arguments and an address: 0 for the list, and 1 for an argument.
  std::optional<int> loads_from_arguments(Value address) const {
    if (address == thread_.given(Given::arguments)) return 0;
    if (code_.op(address) == Op::load)
      return loads_from_arguments(code_.GetOperand(address, 0)) == 0 ? std::optional(1) : std::nullopt;
    if (code_.op(address) != Op::element) return {};
    const std::vector<Value> parts = code_.operands(address);
    const bool is_fixed = std::all_of(parts.begin() + 1, parts.end(), code_.IsAConstantInt);
    return is_fixed ? loads_from_arguments(parts[0]) : std::nullopt;
  }

  void fill_prologue() {
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (const Value instruction : code_.all_instructions(thread_.function)) {
        const bool reads_argument =
            code_.op(instruction) == Op::load && loads_from_arguments(code_.GetOperand(instruction, 0));
        if (is_at_hand(instruction) || !(reads_argument || thread_.is_pure(instruction)) ||
            !std::ranges::all_of(code_.operands(instruction), [&](Value each) { return is_at_hand(each); }))
          continue;
        go_to_prologue();
        code_.move_here(reads_argument ? unchanging(instruction) : instruction);
        has_moved = true;
      }
    }
  }

  /// Ends a block after each pause.
  void find_pauses() {
    regions_.all.push_back({__kl_cpu::Pause::step});
    for (const Value instruction : code_.all_instructions(thread_.function)) {
      if (!thread_.is_pause(instruction)) continue;
      const Value kind = code_.IsAConstantInt(code_.GetOperand(instruction, 0)),
                  next = code_.GetNextInstruction(instruction);
      if (kind == nullptr || regions_.all.size() == __kl_cpu::no_region)
        fail<CompileError>("it has too many pauses, or of no fixed kind");
      regions_.all.push_back({static_cast<__kl_cpu::Pause>(code_.ConstIntGetSExtValue(kind))});
      pauses_.push_back(instruction);
      code_.split_before(next);
    }
    // A later split gives the start of an earlier one's block to a new block.
    for (const Value pause : pauses_) {
      const llvm::Block before = code_.GetInstructionParent(pause);
      resumptions_.push_back({before, nullptr, code_.successors(before)[0]});
    }
    start_ = code_.successors(prologue_)[0];
  }

  /// The pauses over which it is live.
  std::vector<std::size_t> pauses_under(Value value) {
    const llvm::Block home = code_.GetInstructionParent(value);
    std::vector<llvm::Block> waiting;
    for (const Value user : code_.users(value)) {
      for (int index = 0; index < code_.GetNumOperands(user); ++index) {
        if (code_.GetOperand(user, index) == value)
          waiting.push_back(code_.op(user) == Op::phi ? code_.GetIncomingBlock(user, index)
                                                      : code_.GetInstructionParent(user));
      }
    }
    ThreadCode::Values live_in;
    while (!waiting.empty()) {
      const llvm::Block block = waiting.back();
      waiting.pop_back();
      if (block != home && live_in.insert(block).second)
        std::ranges::copy(predecessors_[block], std::back_inserter(waiting));
    }
    std::vector<std::size_t> found;
    for (std::size_t index = 0; !live_in.empty() && index < resumptions_.size(); ++index) {
      if (live_in.contains(resumptions_[index].after)) found.push_back(index);
    }
    return found;
  }

  bool can_be_common(Value value) const {
    const int kind = code_.GetTypeKind(code_.TypeOf(value));
    return !varying_.contains(value) && (kind == llvm::integer_kind || kind == llvm::pointer_kind) &&
           code_.size(code_.TypeOf(value)) <= 8;
  }
  bool can_recompute(Value value, int depth) const {
    return depth > 0 && thread_.is_pure(value) && std::ranges::all_of(code_.operands(value), [&](Value each) {
             return is_at_hand(each) || can_be_common(each) || can_recompute(each, depth - 1);
           });
  }
  Value recomputed(Value value, int depth) {
    if (is_at_hand(value) || !can_recompute(value, depth)) return value;
    const Value copy = code_.InstructionClone(value);
    for (int index = 0; index < code_.GetNumOperands(copy); ++index)
      code_.SetOperand(copy, index, recomputed(code_.GetOperand(copy, index), depth - 1));
    code_.InsertIntoBuilder(code_.builder, copy);
    if (varying_.contains(value)) varying_.insert(copy);
    return copy;
  }

  /// An index that is saved could only be gathered by, whereas one that is recomputed is seen to be
  /// consecutive.
  void recompute() {
    for (const Value value : code_.all_instructions(thread_.function)) {
      if (is_at_hand(value) || !can_recompute(value, deepest_recomputing) || pauses_under(value).empty())
        continue;
      for (const Value user : code_.users(value))
        code_.replace_in(user, value, [&] { return recomputed(value, deepest_recomputing); });
    }
  }

  /// Each saved value becomes a local variable, which a thread also sets as it wakes.
  void save() {
    std::vector<std::pair<Value, std::vector<std::size_t>>> live;
    for (const Value value : code_.all_instructions(thread_.function)) {
      if (is_at_hand(value)) continue;
      if (std::vector pauses = pauses_under(value); !pauses.empty())
        live.emplace_back(value, std::move(pauses));
    }
    for (Resumption& each : resumptions_) {
      each.waking = code_.InsertBasicBlockInContext(code_.context, each.after, "");
      code_.PositionBuilderAtEnd(code_.builder, each.waking);
      code_.BuildBr(code_.builder, each.after);
    }
    for (const auto& [value, pauses] : live) {
      const llvm::Type type = code_.TypeOf(value);
      const auto [offset, place] = make_room(type);
      const Value variable = code_.BuildAlloca(code_.builder, type, "");
      for (const Value user : code_.users(value))
        code_.replace_in(user, value, [&] { return code_.BuildLoad2(code_.builder, type, variable, ""); });
      code_.go_after(value);
      code_.BuildStore(code_.builder, value, variable);
      code_.BuildStore(code_.builder, value, place);
      for (const std::size_t pause : pauses) {
        std::vector<SavedValue>& common = regions_.all[pause + 1].common;
        const bool is_common = can_be_common(value) && common.size() < __kl_cpu::most_common_values;
        code_.go_before(code_.GetBasicBlockTerminator(resumptions_[pause].waking));
        const Value slot = code_.number(code_.integers(64), std::ssize(common));
        const Value from =
            is_common ? code_.element(code_.integers(64), thread_.given(Given::common), slot) : place;
        const Value read = code_.BuildLoad2(code_.builder, type, from, "");
        code_.BuildStore(code_.builder, is_common ? unchanging(read) : read, variable);
        if (is_common) common.push_back({offset, code_.size(type)});
      }
    }
  }

  /// Replaces a block's terminator.
  void leave_for(llvm::Block block, std::size_t region) const {
    code_.InstructionEraseFromParent(code_.GetBasicBlockTerminator(block));
    code_.PositionBuilderAtEnd(code_.builder, block);
    const llvm::Type bytes = code_.integers(8);
    code_.BuildStore(code_.builder, code_.ConstInt(bytes, region, 0),
                     own_element(bytes, thread_.given(Given::next)));
    code_.BuildRetVoid(code_.builder);
  }

  void connect() {
    for (const llvm::Block block : code_.blocks(thread_.function)) {
      if (code_.op(code_.GetBasicBlockTerminator(block)) == Op::ret) leave_for(block, __kl_cpu::no_region);
    }
    code_.InstructionEraseFromParent(code_.GetBasicBlockTerminator(prologue_));
    code_.PositionBuilderAtEnd(code_.builder, prologue_);
    const Value choice =
        code_.BuildSwitch(code_.builder, thread_.given(Given::region), start_, pauses_.size());
    for (std::size_t index = 0; index < pauses_.size(); ++index) {
      code_.AddCase(choice, code_.ConstInt(code_.integers(32), index + 1, 0), resumptions_[index].waking);
      leave_for(resumptions_[index].before, index + 1);
      code_.InstructionEraseFromParent(pauses_[index]);
    }
  }

  const ThreadCode& thread_;
  const llvm::Module& code_;
  llvm::Block prologue_ = nullptr, start_ = nullptr;
  /// The region that follows each of these is numbered one more.
  std::vector<Value> pauses_;
  std::vector<Resumption> resumptions_;
  ThreadCode::Values varying_;
  std::map<llvm::Block, std::vector<llvm::Block>> predecessors_;
  CodeRegions regions_;
};

}  // namespace

CodeRegions cut_into_regions(const ThreadCode& thread) { return Cutter(thread).cut(); }

}  // namespace kernlink::cpu
