#include "array/masked.hpp"

#include <algorithm>

#include "array/budget.hpp"
#include "array/facts.hpp"
#include "array/lazy.hpp"
#include "array/pieces.hpp"
#include "array/recorder.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "schedule/inlining.hpp"

namespace kernlink {

/// A mask as it was when it selected.
struct SelectingMask {
  explicit SelectingMask(const Array& mask)
      : given(View::of(mask, {})), version(version_of(mask)), expression(expression_of(mask)) {}

  bool equals(const SelectingMask& other) const {
    if (version == other.version && given.same_elements(other.given)) return true;
    return !expression.empty() && expression == other.expression;
  }
  /// The array that was given may already know its positions.
  Array values() const {
    const Storage& storage = *given.storage;
    const bool is_intact = storage.deferred.version == version && !storage.shared() && !storage.unloaded();
    return is_intact ? View::wrap(given) : copy;
  }

  View given;
  std::uint64_t version;
  std::vector<std::int64_t> expression;
  /// It is pending, and so costs nothing unless `given` is written.
  Array copy;
};

/// A selection before it is compacted.
struct SpreadValues {
  /// It has the mask's shape, and no one else has a handle to it.
  Array values;
  std::shared_ptr<const SelectingMask> mask;
  Compaction compaction;
  /// What it was selected from, or its first operand was.
  std::weak_ptr<Storage> source;
  /// What computing each of `values` costs, as `ir::cost_of` counts.
  double cost = 0;
};

struct Masked {
  explicit Masked(SpreadValues given) : home(*View::of(given.values, {}).home()), spread(std::move(given)) {}

  /// Once `result` is set.
  void finish() {
    const Lock lock(mutex);
    spread.reset();
    is_compacted.store(true, std::memory_order_release);
  }

  Context& home;
  /// Held while it is compacted.
  Mutex compacting;
  /// Held briefly, over `spread`.
  Mutex mutex;
  std::optional<SpreadValues> spread;
  /// It is set once, before `is_compacted`.
  Array result;
  std::atomic<bool> is_compacted = false;
  /// Whether the device has had no room to compact it, when nothing needed that.
  std::atomic<bool> had_no_room = false;
};

namespace {

/// The selections that may not have been compacted, oldest first.
struct Selections {
  Mutex mutex;
  std::vector<std::weak_ptr<Masked>> all;
};

std::optional<SpreadValues> spread_of(Masked* selection) {
  if (selection == nullptr) return {};
  const Lock lock(selection->mutex);
  return selection->spread;
}

std::optional<SpreadValues> spread_of(const Array& array) { return spread_of(View::selection_of(array)); }

std::vector<std::shared_ptr<Masked>> selections_on(const DeviceMemory& device) {
  Selections& selections = immortal<Selections>();
  std::vector<std::shared_ptr<Masked>> found;
  const Lock lock(selections.mutex);
  for (const std::weak_ptr<Masked>& each : selections.all) {
    if (auto selection = each.lock()) found.push_back(std::move(selection));
  }
  std::erase_if(selections.all, [](const std::weak_ptr<Masked>& each) {
    const auto selection = each.lock();
    return !selection || selection->is_compacted;
  });
  std::erase_if(found, [&](const auto& each) { return &each->home != &device || each->is_compacted; });
  return found;
}

/// For when nothing needs it yet, so a lack of room is left for whatever does.
void compact_early(Masked& selection) {
  try {
    if (!selection.had_no_room) compacted(selection);
  } catch (const OutOfMemory&) {
    selection.had_no_room = true;
  }
}

/// Few elements may be selected, so what is spent on all of them must not pass what compacting would cost:
/// some passes over the mask, and a wait.
bool is_cheaper_than_compacting(const SpreadValues& spread) {
  const View& values = View::of(spread.values, {});
  const bool is_gpu = values.home()->info().gpu;
  const double for_each = is_gpu ? 32 : 6, for_the_wait = is_gpu ? 1e8 : 4e5;
  // However small the array, a long chain is not worth keeping.
  constexpr double most = 256;
  return spread.cost <= std::min(for_each + for_the_wait / static_cast<double>(values.size), most);
}

/// A selection keeps all of its source alive. So this compacts those whose source the program has let go, and
/// the oldest of too many.
void limit_selections(const DeviceMemory& device, std::int64_t room) {
  constexpr int most_selections = 16;
  const auto selections = selections_on(device);
  int count = 0;
  for (auto each = selections.rbegin(); each != selections.rend(); ++each) {
    std::optional<SpreadValues> spread = spread_of(each->get());
    if (!spread) continue;
    room -= spread->values.nbytes();
    auto source = spread->source.lock();
    const bool is_orphan = source && !source->pending() && !is_named(source);
    spread.reset();
    source.reset();
    if (is_orphan || room < 0 || ++count >= most_selections) compact_early(**each);
  }
}

bool is_plain_number(const View& view) {
  return view.shape.empty() && view.dtype.width() == 1 && !view.storage->shared();
}

/// The function that a pending array ends with, or else `otherwise`.
const Operator& last_function_of(const Array& array, const Operator& otherwise) {
  const Operator* function = nullptr;
  const Storage& storage = *View::of(array, {}).storage;
  recorder::inspect([&] {
    if (const Recorded* definition = definition_of(storage)) function = definition->statement.function;
  });
  return function != nullptr ? *function : otherwise;
}

Array wrapped(SpreadValues spread) {
  const View& values = View::of(spread.values, {});
  const DType type = values.dtype;
  limit_selections(*values.home(), orphan_budget_for(*values.storage) - values.nbytes());
  auto selection = std::make_shared<Masked>(std::move(spread));
  Selections& selections = immortal<Selections>();
  const Lock lock(selections.mutex);
  selections.all.push_back(selection);
  return View::of_selection(std::move(selection), type);
}

}  // namespace

std::optional<Array> select_lazily(const Array& array, const Array& mask, Compaction compaction) {
  constexpr std::string_view name = "gather";
  const View &view = View::of(array, name), &truths = View::of(mask, name);
  if (truths.dtype != bool_ || truths.shape != view.shape || view.shape.empty() || view.size == 0) return {};
  // These would be copied at once.
  const auto is_apart = [](const View& each) { return each.storage->shared() || each.storage->mapped(); };
  if (is_apart(view) || is_apart(truths) || Pieces::running()) return {};
  if (view.dtype.width() > 1 || view.nbytes() > orphan_budget_for(*view.storage) / 4) return {};
  auto own = std::make_shared<SelectingMask>(mask);
  own->copy = converted_lazily(mask, bool_, name);
  return wrapped({converted_lazily(array, view.dtype, name), std::move(own), compaction, view.storage});
}

bool is_compacted(const Masked& selection) { return selection.is_compacted.load(std::memory_order_acquire); }

const Array& compacted(Masked& selection) {
  if (is_compacted(selection)) return selection.result;
  may_wait([&] {
    const Lock turn(selection.compacting);
    std::optional<SpreadValues> spread = spread_of(&selection);
    if (!spread) return;
    selection.result = spread->compaction(spread->values, spread->mask->values());
    selection.finish();
  });
  return selection.result;
}

void compact_selections(const DeviceMemory& device) {
  for (const auto& selection : selections_on(device)) compact_early(*selection);
}

void unload(Masked& selection) {
  may_wait([&] {
    const Lock turn(selection.compacting);
    if (is_compacted(selection)) return;
    selection.result = empty_array(spread_of(&selection)->values.dtype(), {0}, &selection.home);
    selection.result.unload();
    selection.finish();
  });
  selection.result.unload();
}

std::optional<Array> apply_under_mask(const Operator& function, const Operands& operands) {
  std::optional<SpreadValues> first;
  std::array<std::optional<Operand>, 3> spread_out;
  Operands own = operands;
  double cost = 0;
  for (int index = 0; index < function.arity; ++index) {
    const Array* array = operands[index]->array();
    if (array == nullptr) continue;
    std::optional<SpreadValues> spread = spread_of(*array);
    if (!spread && is_plain_number(View::of(*array, function.name))) continue;
    if (!spread || (first && first->mask != spread->mask && !first->mask->equals(*spread->mask))) return {};
    // A negative exponent is an error only where it is selected.
    if (&function == &operators::pow && index == 1 && array->dtype().is_integer()) return {};
    own[index] = &spread_out[index].emplace(spread->values);
    cost += spread->cost;
    if (!first) first = std::move(spread);
  }
  if (!first) return {};
  const DType given = first->values.dtype();
  first->values = apply_operator(function, own);
  // A power may have become a cheaper function.
  first->cost = cost + ir::cost_of(last_function_of(first->values, function),
                                   result_type(given, first->values.dtype()));
  if (!is_cheaper_than_compacting(*first)) return {};
  return wrapped(*std::move(first));
}

std::optional<Array> convert_under_mask(const Array& selection, DType type) {
  std::optional<SpreadValues> spread = spread_of(selection);
  if (!spread) return {};
  spread->values = spread->values.astype(type);
  spread->cost += ir::cost_of(operators::add, type);
  if (!is_cheaper_than_compacting(*spread)) return {};
  return wrapped(*std::move(spread));
}

bool replace_under_mask(const Array& selection, const Array& value) {
  Masked* target = View::selection_of(selection);
  const std::optional<SpreadValues> given = spread_of(value);
  if (target == nullptr || !given) return false;
  Array values = converted_lazily(given->values, selection.dtype(), "assign");
  const Lock turn(target->compacting), lock(target->mutex);
  if (!target->spread || !target->spread->mask->equals(*given->mask)) return false;
  std::swap(target->spread->values, values);
  target->spread->cost = given->cost;
  return true;
}

bool assign_under_mask(const Array& array, const Array& mask, const Array& value) {
  const std::optional<SpreadValues> spread = spread_of(value);
  const View& view = View::of(array, "assign");
  if (!spread || mask.dtype() != bool_ || mask.shape() != view.shape) return false;
  // Others may be writing the elements of shared storage that are not selected.
  if (!view.storage->initialized() || view.storage->shared() || view.dtype.width() > 1) return false;
  if (View::of(mask, "assign").storage->shared() || !spread->mask->equals(SelectingMask(mask))) return false;
  assign_where(array, mask, spread->values);
  return true;
}

}  // namespace kernlink
