#include <algorithm>

#include "array/view.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"

namespace kernlink {
namespace {

/// Floats keep their width unless a precision is asked for, or their device cannot have it.
DType type_for(DType own, const ArrayOptions& options) {
  Context* home = home_on(options.device);
  if (options.dtype) return resolve_type(*options.dtype, options.precision, home);
  if (options.precision == Precision::automatic || (!own.is_floating() && !own.is_complex())) {
    return supported_type(own, home);
  }
  const DType request =
      own.is_complex() ? DType::Kind::complex : DType(DType::Kind::real).vector(own.width());
  return resolve_type(request, options.precision, home);
}

Array adopt(HostArray&& data, const HostView& as, const ArrayOptions& options) {
  return View::over(std::make_shared<Storage>(std::move(data), home_on(options.device)), as.dtype(),
                    as.shape(), as.image());
}

}  // namespace

Array load(const HostView& data, const ArrayOptions& options) {
  HostArray copy = converted(data, type_for(data.dtype(), options), "load");
  const HostView as = copy.view();
  return adopt(std::move(copy), as, options);
}

Array load(HostArray&& data, const ArrayOptions& options) {
  const auto as = reinterpreted(data, type_for(data.dtype(), options), "load");
  return as ? adopt(std::move(data), *as, options) : load(data.view(), options);
}

Array load(const std::vector<bool>& values, const ArrayOptions& options) {
  HostArray flags(bool_, {std::ssize(values)});
  std::copy(values.begin(), values.end(), flags.values<bool>().begin());
  return load(std::move(flags), options);
}

Array allocate(DType dtype, Shape shape, const AllocateOptions& options) {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 1; })) {
    fail("allocate: shape {} has a zero or negative extent", shape_text(shape));
  }
  Context* home = home_on(options.device);
  return View::fresh(resolve_type(dtype, options.precision, home), std::move(shape), home);
}

Array uploaded(Context& context, const HostView& data, std::string_view operation) {
  // The upload would wait too, where it could not be interrupted.
  if (waits_are_interruptible()) context.wait();
  Array array = View::fresh(data.dtype(), data.shape(), &context, data.image());
  const Use use{View::of(array, operation).storage.get(), Access::overwrite};
  Gate gate(context, {&use, 1}, operation);
  context.upload(gate.address(*use.storage), 0, data.data(), data.nbytes(), operation);
  gate.commit();
  return array;
}

}  // namespace kernlink
