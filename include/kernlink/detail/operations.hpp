#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernlink/arrange.hpp"
#include "kernlink/random.hpp"
#include "kernlink/sparse.hpp"
#include "kernlink/texture.hpp"

// The one table from which the Python package and `kernlink eval` get the functions that are not
// element-wise. It is theirs alone, and may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

/// The first is Python's None. A list of numbers is an array.
using Value = std::variant<std::monostate, Array, Scalar, std::string, std::vector<Array>, sparse::CsrArray,
                           random::Generator, Texture>;

/// What a parameter takes, by the name of its type in Python's stubs.
enum class Takes {
  data,
  operand,
  target,
  factor,
  arrays,
  /// Python's `*arrays`: all the arguments together.
  each_array,
  generator,
  number,
  integer,
  integers,
  numbers,
  flag,
  text,
  padding,
  type,
  device,
  precision,
  volume,
  transfer,
  /// Positions, or an image's names for them.
  axes
};

/// An `array`, `several` in a tuple, or a `list` of them come as host data where all that was given is. A
/// `new_array` never does.
enum class Gives { array, new_array, several, list, number, sparse, generator };

struct Formal {
  std::string_view name;
  Takes takes;
  /// Its default as Python writes it, or empty if it must be given.
  std::string_view otherwise = {};
  bool keyword_only = false;
};

class Arguments;

struct Operation {
  /// Such as "image.erode".
  std::string_view name;
  std::vector<Formal> formals;
  std::string_view description;
  Value (*run)(const Arguments&);
  Gives gives = Gives::array;
  /// The names of several results, if they have any.
  std::vector<std::string_view> fields = {};

  /// The position among `formals` of each argument, where the last of them have these `keywords`. Throws
  /// ArgumentError.
  std::vector<std::size_t> match(std::size_t count, std::span<const std::string> keywords) const;
  /// Takes an entry for each of `formals`, which is empty where none was given.
  Value operator()(std::span<const std::optional<Value>> values) const;
};

std::span<const Operation> operations();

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
