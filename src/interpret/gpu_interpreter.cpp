// Writes commands on a tape, which travels as the arguments of one launch.
#include "interpret/gpu_source.hpp"
#include "interpret/repertoire.hpp"
#include "lower/machine_of.hpp"

namespace kernlink {
namespace {

TapeShape tape_shape_for(const Context& context) {
  constexpr int slots_without_pointers = 24, least_argument_bytes = 1024, other_bytes = 32;
  const Capabilities& capabilities = context.capabilities();
  const int slots = capabilities.pointer_offsets ? 0 : slots_without_pointers;
  const int bytes =
      capabilities.argument_bytes > 0 ? machine_of(context).argument_bytes : least_argument_bytes;
  const int cells =
      (bytes - other_bytes - slots * static_cast<int>(sizeof(Address))) / static_cast<int>(sizeof(TapeCell));
  return {machine_of(context).largest_group, cells, slots};
}

class GpuInterpreter final : public Interpreter, public Backlog {
 public:
  explicit GpuInterpreter(Context& context)
      : Interpreter(machine_of(context)), context_(context), shape_(tape_shape_for(context)), tape_(shape_) {}

  bool run(const Command& command) override {
    const auto is_known = [&](Opcode opcode) { return opcode.is_none() || cases_[opcode.number()] != 0; };
    if (!program_ || !is_known(command.opcode) ||
        !std::ranges::all_of(command.operands(), is_known, &Command::Place::cast))
      return false;
    if (!tape_.has_room_for(command)) context_.launch_backlog();
    if (tape_.is_empty()) context_.begin_backlog(*this);
    tape_.add(command, cases_);
    return true;
  }

  void end_batch() override { context_.flush(); }

  bool learn(const Opcodes& opcodes, std::size_t statements) override {
    const Lock learning(learning_);
    if (program_ && (opcodes & ~known_).none()) return true;
    const std::optional<Opcodes> next = repertoire_for(opcodes | known_, context_.info());
    if (!next) return false;
    if (!program_ && is_too_early(*next, statements)) return false;
    std::shared_ptr<Program> program = context_.build(interpreter_source(*next, shape_, context_.info()));
    // Taking the lock launches the tape that was written for the earlier program.
    const Lock queue = context_.lock_queue();
    program_.swap(program);
    known_ = *next;
    cases_ = cases_for(known_);
    return true;
  }

  void launch() override {
    SmallVector<LaunchArgument, 32> arguments{
        LaunchArgument::of_value(tape_.cells().data(), static_cast<std::int64_t>(tape_.cells().size_bytes())),
        LaunchArgument::of_value(&tape_.length(), sizeof tape_.length())};
    for (const Address block : tape_.blocks()) arguments.push_back(LaunchArgument::of_buffer(block));
    arguments.resize(2 + shape_.slots, arguments.back());
    const Geometry geometry{.block = {shape_.group, 1, 1}};
    context_.queue(*program_, geometry,
                   [&] { program_->module->launch(geometry, {arguments.data(), arguments.size()}); });
    tape_.clear();
  }

 private:
  /// On a machine that has yet to compile the interpreter, a program's first results come sooner from small
  /// kernels of their own, and may be all that it wants.
  bool is_too_early(const Opcodes& repertoire, std::size_t statements) {
    constexpr std::size_t few_statements = 8;
    constexpr int few_batches = 32, few_compiles = 3;
    const std::int64_t compiles = context_.kernel_stats().compiles;
    if (early_batches_++ == 0) {
      compiles_at_first_ = compiles;
      if (context_.is_on_disk(interpreter_source(repertoire, shape_, context_.info()))) return false;
    }
    return statements <= few_statements && early_batches_ <= few_batches &&
           compiles - compiles_at_first_ < few_compiles;
  }

  Context& context_;
  const TapeShape shape_;
  /// Under the queue lock.
  Tape tape_;
  /// It comes before the queue lock. The rest changes under both.
  Mutex learning_;
  int early_batches_ = 0;
  std::int64_t compiles_at_first_ = 0;
  std::shared_ptr<Program> program_;
  Opcodes known_;
  Cases cases_ = {};
};

}  // namespace

std::unique_ptr<Interpreter> make_gpu_interpreter(Context& context) {
  return std::make_unique<GpuInterpreter>(context);
}

}  // namespace kernlink
