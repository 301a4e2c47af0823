#pragma once

#include <optional>

#include "array/recorded.hpp"
#include "array/view.hpp"

namespace kernlink {

/// `number` as a kernel takes a `type`. None if an integer type cannot hold it; for a float it is then
/// infinite.
std::optional<ir::NumberBytes> number_bytes(const Scalar& number, DType type);

/// Puts one statement together from views and numbers, and hands it to the recorder.
class Recording {
 public:
  /// A statement over `shape`, which is not empty, with one more axis if `width` is that of a vector.
  Recording(ir::Statement::Kind kind, const Operator* function, const Shape& shape, int width,
            std::string_view operation);

  /// An operand that broadcasts to the shape, as components of `type`. Throws ArgumentError if it has no
  /// values.
  Recording& read(const View& view, DType type);
  Recording& number(const ir::NumberBytes& bytes, DType type);
  /// The sum of each coordinate times its step.
  Recording& position(const Shape& steps, DType type);
  /// For a gather: indices below `range`, each unit of which moves the source by `step`.
  Recording& index(const View& view, std::int64_t step, std::int64_t range);
  /// For a call: its kernel, which reads each element of the operand about so many times.
  Recording& call(std::unique_ptr<const Callee> call, std::int64_t times_read);
  /// For a scatter: see `ir::Statement::in_order`.
  Recording& in_order(bool matters);
  /// For a reduction: the axes of the shape from `first` up to `end`. Returns the chunks that each line will
  /// have.
  std::int64_t reduce_axes(int first, int end, Context& context);

  /// The pending result, of `shape`. It has the statement's elements in row-major order.
  Array define(DType type, Shape shape, Context* home, const std::optional<ImageProperties>& image = {});
  /// Writes the result to `target`, which no operand overlaps except element for element.
  void update(Context& context, const View& target);
  /// The same, or a definition of `target` if that is new storage.
  void store(Context& context, const View& target);
  /// The statement, for a request whose caller launches.
  std::unique_ptr<Recorded> for_reading(DType type);

 private:
  void set_map(ir::IndexMap& map, const Shape& shape, const Shape& strides, int width) const;
  ir::Operand& add_operand(ir::Operand::Kind kind, DType stored, DType converted);
  void lay_out_result(DType type);
  void define(Storage& target, Context* home);
  void warm(Storage& storage);
  Interpreter* direct_interpreter(Context* home, Storage* updated);

  const Shape& shape_;
  const int width_;
  const std::string_view operation_;
  std::int64_t chunks_ = 1;
  /// The greatest heat of the storage that it uses.
  int heat_ = 0;
  /// The memory order of the first operand that has every axis.
  std::optional<std::uint64_t> input_order_;
  std::unique_ptr<Recorded> recorded_ = std::make_unique<Recorded>();
};

/// A statement on shared storage runs at once, since others may change that storage before the next one.
/// While one of these lives, none of the caller's code runs, so this thread's element-wise functions may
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

/// The order in which a reduction had best walk a view's axes, slowest first. For a pending result that is
/// how its inputs lie in memory. It follows from the program alone, not from whether the result has been
/// stored.
std::vector<int> order_for(const View& view);
/// Whether that is row-major order.
bool is_walked_in_order(const View& view);

/// The bytes that the device must hold to read `array` in one kernel. It is exact unless it is at most
/// `enough`.
std::int64_t bytes_to_read(const Array& array, std::int64_t enough);

}  // namespace kernlink
