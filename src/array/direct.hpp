#pragma once

#include "array/view.hpp"
#include "interpret/interpreter.hpp"

// A small statement gains nothing by being deferred, and in a loop that would be most of its cost. So once an
// array has been through many statements it is *hot*, and a small statement that uses it goes straight to the
// interpreter and is never pending. That changes no bit.
//
// Each function here does nothing, and says so, where the statement would need a wait, a transfer or a
// compile.
namespace kernlink::direct {

/// The heat of an array that is taken to be in a loop.
inline constexpr int hot = 128;

/// For each of a command's operands, its storage or null.
using Inputs = std::array<Storage*, most_interpreted_operands>;

/// Null where statements on that device are always deferred.
Interpreter* interpreter_of(Context* home);
/// Whether an element-wise result with axes had better stay an expression, which for a mask or for indices
/// may save a wait; see facts.hpp.
inline bool stays_expression(DType type, const Context& home) {
  return type == bool_ || (type.is_integer() && home.capabilities().queues);
}

/// Runs `command`, on whose storage nothing is pending.
bool run(Interpreter& interpreter, Context& context, Command& command, const Inputs& inputs, Storage& target);
/// The same into a new array, or else an empty handle.
Array define(Interpreter& interpreter, Context& context, Command& command, const Inputs& inputs, DType type,
             const Shape& shape);

/// Evenly spaced elements of a storage. They are not vectors.
struct Row {
  Storage* storage;
  DType type;
  std::int64_t offset;
  /// 0 for a single element.
  std::int64_t stride;
};

/// The commonest statement, put together with no `Recording`: an element-wise function of single values and
/// of rows that all have one shape.
class RowStatement {
 public:
  /// With no function it is a copy.
  RowStatement(const Operator* function, DType working) : command_(function, working) {}

  void read(const View& view, DType type);
  void read(const Row& element, DType type);
  void number(const ir::NumberBytes& bytes, DType type) { command_.add_number(bytes, type); }

  /// The result, or else an empty handle.
  Array define(DType type, Context* home);
  /// No operand overlaps the target except element for element.
  bool update(const View& target);
  bool update(const Row& element);

 private:
  std::optional<Row> row_of(const View& view);
  bool write(const Row& target);

  Command command_;
  Inputs inputs_ = {};
  /// That of the rows. It is null while there are only single values.
  const Shape* shape_ = nullptr;
  bool is_possible_ = true;
  bool is_hot_ = false;
};

/// The element of a hot array that `indices` name, if they are an integer within each axis.
std::optional<Row> element_of(const View& view, std::span<const Index> indices);
/// A copy of it, or else an empty handle.
Array copy_of(const Row& element);
bool assign(const Row& element, const Operand& value);

/// Copies the first element of a hot array to `out`, where the host can read it in place.
bool peek(const View& view, void* out);

inline bool is_hot(const Storage& storage) {
  return storage.deferred.heat.load(std::memory_order_relaxed) == hot;
}

}  // namespace kernlink::direct
