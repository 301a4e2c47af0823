#include "array/budget.hpp"

#include <algorithm>

#include "base/shape.hpp"

namespace kernlink {
namespace {

constexpr std::uint64_t usual_statements = 1024;
/// Fewer statements than this take the host too little time to be worth overlapping with the device's work.
constexpr std::uint64_t least_statements = 64;
/// A value at the end of a shorter chain stays pending at a cut, and one at the end of a longer one never
/// does.
constexpr int shallow_depth = 2;
constexpr int greatest_depth = 2048;
/// The longest loop that is recognised is half of this.
constexpr std::size_t longest_history = 4096;
/// A loop that has only just begun is looked for among so many statements.
constexpr std::size_t recent_history = 256;
/// With no loop, a cut waits so many statements for an update, after which few values are alive.
constexpr std::uint64_t most_delay = 64;
/// Statements that write so many bytes keep a GPU busy for long enough to start it early. Few of a
/// definition's bytes reach memory.
constexpr std::int64_t updated_bytes_worth_starting = 256 << 20;
constexpr std::int64_t bytes_worth_starting = 1 << 30;
/// What a cut may store for each statement before it. That takes a GPU about half as long as recording does.
constexpr std::int64_t cut_bytes_per_statement = 1 << 20;
constexpr std::int64_t least_held_bytes = 16 << 10;

std::uint32_t signature_of(const Recorded& recorded) {
  const ir::Statement& statement = recorded.statement;
  auto signature = reinterpret_cast<std::uintptr_t>(statement.function);
  const auto mix = [&](auto value) { signature = signature * 31 + static_cast<std::uintptr_t>(value); };
  mix(statement.kind);
  mix(statement.shape.size());
  mix(statement.target.type.kind());
  mix(recorded.updated != nullptr);
  for (const ir::Operand& operand : statement.operands) mix(operand.kind);
  return static_cast<std::uint32_t>(signature);
}

}  // namespace

std::int64_t orphan_budget_for(const Storage& storage) {
  constexpr std::int64_t on_host = 256 << 20, on_gpu = std::int64_t{2} << 30;
  const DeviceMemory* home = storage.home();
  if (home == nullptr) return on_host;
  return std::min(home->limit() / 16, home->info().gpu ? on_gpu : on_host);
}

void Budget::count(Recorded& statement, Storage& target) {
  statement.sequence = ++count_;
  for (const auto& input : statement.inputs) {
    const Recorded* source = input ? definition_of(*input) : nullptr;
    const std::uint64_t age = source != nullptr ? statement.sequence - source->sequence : 0;
    if (age > 0 && age <= history_.size())
      history_[history_.size() - age].lifetime = static_cast<std::uint32_t>(age);
  }
  history_.push_back(
      {signature_of(statement), 0, statement.updated ? 0 : std::min(target.nbytes(), max_bytes >> 12)});
  last_was_update_ = statement.updated != nullptr;
  if (statement.reads_stand_in) return;

  const DeviceMemory* home = target.home();
  if (home != nullptr && home->capabilities().queues) {
    const std::int64_t bytes =
        ir::count_of(statement.statement.shape) * statement.statement.target.type.size();
    queued_bytes_ = std::min(queued_bytes_ + bytes, max_bytes);
    if (statement.updated) updated_bytes_ = std::min(updated_bytes_ + bytes, max_bytes);
    device_is_idle_ = statement.updated && interval_ == 0 && updated_bytes_ >= updated_bytes_worth_starting &&
                      count_ - last_start_ >= least_statements;
  }
  if (!statement.updated && statement.depth > shallow_depth && !statement.is_trivial()) {
    defined_.push_back(target.weak_from_this());
    too_deep_ = statement.depth >= greatest_depth;
  }
}

void Budget::hold(Storage& storage) {
  if (storage.nbytes() < least_held_bytes || storage.deferred.counts_toward_budget || storage.borrowed())
    return;
  storage.deferred.counts_toward_budget = true;
  held_.push_back(storage.weak_from_this());
  newly_held_bytes_ += storage.nbytes();
  most_orphan_bytes_ = orphan_budget_for(storage);
}

Budget::Due Budget::take_due() {
  Due due;
  if (count_ >= next_check_ && interval_ > 0 && !is_in_step()) interval_ = 0;
  if (count_ >= next_check_ && interval_ == 0) plan();
  if (count_ >= next_check_ || too_deep_) {
    cut(due);
  } else if (device_is_idle_) {
    due.effects = true;
    last_start_ = count_;
    updated_bytes_ = 0;
    device_is_idle_ = false;
  }
  if (newly_held_bytes_ > most_orphan_bytes_ / 4) find_orphans(due);
  return due;
}

void Budget::restart() {
  history_.clear();
  defined_.clear();
  last_cut_ = last_start_ = count_;
  next_check_ = count_ + least_statements;
  interval_ = 0;
  queued_bytes_ = updated_bytes_ = 0;
  device_is_idle_ = is_delayed_ = false;
}

void Budget::plan() {
  const std::uint64_t waiting = count_ - last_cut_;
  const bool starts_early = queued_bytes_ >= bytes_worth_starting;
  const bool looks = (starts_early || waiting >= usual_statements / 2) && !is_delayed_;
  auto loop = looks ? ir::loop_in(history_) : std::nullopt;
  if (looks && !loop && waiting >= usual_statements)
    loop = ir::loop_in(std::span(history_).last(recent_history));
  if (!loop) {
    next_check_ = std::min(count_ + std::max<std::uint64_t>(waiting / 4, 16), last_cut_ + usual_statements);
    is_delayed_ = waiting >= usual_statements && waiting < usual_statements + most_delay && !last_was_update_;
    if (is_delayed_) next_check_ = count_ + 1;
    return;
  }
  turn_.clear();
  const auto last_turn = std::span(history_).last(loop->period);
  for (std::size_t index = 0; index < loop->period; ++index)
    turn_.push_back(last_turn[(loop->until_quiet + index) % loop->period].signature);
  std::uint64_t wanted = usual_statements;
  if (starts_early)
    wanted = std::clamp<std::uint64_t>(loop->bytes_alive / cut_bytes_per_statement, least_statements, wanted);
  interval_ = std::max<std::uint64_t>((wanted + loop->period / 2) / loop->period, 1) * loop->period;
  next_check_ = count_ + loop->until_quiet;
  while (next_check_ + loop->period <= last_cut_ + interval_) next_check_ += loop->period;
}

bool Budget::is_in_step() const {
  return std::ranges::equal(std::span(history_).last(turn_.size()), turn_, {}, &ir::Trace::signature);
}

void Budget::cut(Due& due) {
  due.effects = true;
  for (const std::weak_ptr<Storage>& each : defined_) {
    auto storage = each.lock();
    if (storage && storage->deferred.definition && is_named(storage))
      due.values.push_back(std::move(storage));
  }
  defined_.clear();
  if (history_.size() > longest_history) history_.erase(history_.begin(), history_.end() - longest_history);
  last_cut_ = last_start_ = count_;
  next_check_ = count_ + (interval_ > 0 ? interval_ : least_statements);
  queued_bytes_ = updated_bytes_ = 0;
  device_is_idle_ = too_deep_ = is_delayed_ = false;
}

void Budget::find_orphans(Due& due) {
  newly_held_bytes_ = 0;
  std::int64_t bytes = 0;
  std::erase_if(held_, [&](const std::weak_ptr<Storage>& each) {
    auto storage = each.lock();
    if (!storage) return true;
    if (storage->deferred.reads == 0) {
      storage->deferred.counts_toward_budget = false;
      return true;
    }
    if (!is_named(storage)) {
      bytes += storage->nbytes();
      due.orphans.push_back(std::move(storage));
    }
    return false;
  });
  if (bytes <= most_orphan_bytes_) due.orphans.clear();
}

}  // namespace kernlink
