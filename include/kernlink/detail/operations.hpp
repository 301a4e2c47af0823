#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernlink/indexing.hpp"
#include "kernlink/random.hpp"
#include "kernlink/sparse.hpp"
#include "kernlink/table.hpp"
#include "kernlink/texture.hpp"

// The operations as the Python package and `kernlink eval` call them, by name and with values of any kind.
// scripts/declarations makes the table from the public headers. It may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

struct Value;

/// Python's tuple, list or named tuple.
struct List {
  std::vector<Value> items;
  std::span<const std::string_view> names = {};
  bool is_tuple = true;
};

/// Python's `...`.
struct Ellipsis {};

/// The first is Python's None.
struct Value : std::variant<std::monostate, Array, Scalar, std::string, DType, Slice, Ellipsis, List,
                            sparse::CsrArray, random::Generator, Texture, Table> {
  using variant::variant;

  bool is_none() const { return index() == 0; }
};

/// An array of a number, or of nested lists of numbers and arrays. Throws ArgumentError for anything else.
Array array_of(const Value& value, std::string_view operation);

/// How a caller should read what it was given for a parameter.
enum class Takes {
  /// An array, of any data.
  data,
  /// The same, but a number stays a number.
  operand,
  /// An array that is written.
  target,
  /// A list of data.
  arrays,
  /// A list of operands.
  operands,
  /// Lists within lists, down to data or text.
  nested,
  /// An operand, or text, a sparse array or a texture.
  anything,
  type,
  device,
  /// Numbers, text and lists of them, which have no say in whether the result is host data.
  setting
};

struct Formal {
  std::string_view name;
  Takes takes;
  bool required = false;
  /// Another keyword for it.
  std::string_view other_name = {};
};

/// What an operation gives a caller who passes no Array.
enum class Gives {
  host_data,
  /// An Array. If it has no axes, it is not a number.
  new_array,
  /// The same, where the first argument is host data that needs no second copy.
  loaded_array,
  /// An Array, which is a number if it has no axes.
  drawn_array
};

inline constexpr std::size_t max_formals = 16;
class Arguments;

struct Operation {
  /// Such as "sum", "image.erode" or "Array.sum".
  std::string_view name;
  /// As Python writes them.
  std::string_view parameters;
  std::string_view description;
  std::span<const Formal> formals;
  /// How many may be given by position.
  std::size_t positional;
  /// Whether the last of those takes all further arguments, as a list.
  bool spreads;
  Gives gives;
  Value (*run)(const Arguments&);

  /// The formal that an argument is for. These throw ArgumentError where there is none.
  std::size_t position_of(std::size_t index, std::size_t count) const;
  std::size_t position_of(std::string_view keyword) const;
  /// Puts an argument among `values`, which has an entry for each formal.
  void give(std::span<std::optional<Value>> values, std::size_t position, Value value) const;
  Value operator()(std::span<const std::optional<Value>> values) const;
};

/// In the order of their names.
std::span<const Operation> operations();
/// Null if there is none.
const Operation* find_operation(std::string_view name);

/// `picks` with the slices that Python's `...` stands for, if it came at that place.
std::vector<Pick> with_ellipsis(std::vector<Pick> picks, std::optional<std::size_t> place, int rank);

/// Makes `device` the default for this thread alone.
void set_thread_device(Device device);

/// Runs `work`, which may wait for a device.
using Waiter = void (*)(const std::function<void()>& work);
/// An interpreter keeps its lock while it records an element-wise function or an assignment, or asks for a
/// shape. Now and then those compile or wait, and they do that inside `function`.
void set_waiter(Waiter function);

/// A view with these properties, which suit its shape.
Array with_image(const Array& array, const std::optional<ImageProperties>& image);

}  // namespace kernlink::detail
#pragma GCC visibility pop
