#include "array/reading.hpp"

#include "array/lazy.hpp"

namespace kernlink {

void read_fused(Context& context, const Array& array, DType type, std::string_view operation, Request request,
                const recorder::InputReceiver& receive) {
  const View& view = View::of(array, operation);
  require_castable(view.dtype, type, operation);
  const auto reading = Recording(ir::Statement::Kind::map, nullptr, view.shape, view.dtype.width(), operation)
                           .read(view, type)
                           .for_reading(type);
  request.last = reading.get();
  recorder::run(context, request, receive);
}

}  // namespace kernlink
