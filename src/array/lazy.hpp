#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "array/node.hpp"

// Between arrays and the nodes that stand for them.
namespace kernlink {

/// The expression of a pending array if it can be fused, or else a buffer of the array's computed elements.
/// Throws ArgumentError if the array has no values.
Term term_of(const Array& array, std::string_view operation);

/// The term of `array` with `type`'s components, within the bounds on a graph.
Term cast_of(const Array& array, DType type, std::string_view operation);

/// An expression on shared storage runs at once, since others may change that storage before the next
/// statement. While one of these lives, none of the caller's code runs, so this thread's expressions may
/// still fuse.
class OneStatement {
 public:
  OneStatement();
  OneStatement(const OneStatement&) = delete;
  OneStatement& operator=(const OneStatement&) = delete;
  ~OneStatement();

  /// `result`, computed if it reads shared storage. It must be all that outlives the statement.
  Array finish(const Array& result) const;

 private:
  const bool nested_;
};

/// An array that `root` will compute when it is needed. `graph` is that of `root`.
Array pending_array(NodePtr root, const Graph& graph, Context* home,
                    const std::optional<ImageProperties>& image = {});

/// A pending array of int64, in which each element is the sum of its coordinates times `steps`.
Array counter_array(Shape shape, Shape steps, Context* home);

/// An array with no axes that stands for a variable, where a formula is turned into a kernel's code.
Array stand_in(DType type, Context& context);
/// Whether `array` is computed from a stand-in, and so has no values to check.
bool depends_on_stand_in(const Array& array);

/// `home`, or else the home of one of `root`'s buffers, or else the default device.
Context& context_for(const Node& root, Context* home);

/// The home of an array, on which it settles if it had none.
Context& settled_home(const Array& array, std::string_view operation);
/// The same for at least one array. Throws ArgumentError if they have two homes.
Context& settled_home(std::span<const Array> arrays, std::string_view operation);

/// `value` without leading axes of one entry beyond `rank`, which an assignment ignores as NumPy's does.
Array without_leading_ones(const Array& value, std::size_t rank);

/// `array[..., channel]`, or with none `array[..., None]`, to be read only. Unlike a view, it leaves a
/// pending expression fusable.
Array along_last_axis(const Array& array, std::optional<std::int64_t> channel);

}  // namespace kernlink
