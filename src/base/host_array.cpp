#include "kernlink/host_array.hpp"

#include <utility>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/host_array_access.hpp"
#include "base/host_memory.hpp"
#include "base/image_properties.hpp"
#include "base/shape.hpp"

namespace kernlink {
namespace {

HostView allocated(DType type, Shape shape, std::optional<ImageProperties> image) {
  const HostView checked(nullptr, type, std::move(shape), std::move(image));
  return {allocate_host(checked.nbytes()), type, checked.shape(), checked.image()};
}

HostView nothing(DType type) { return {nullptr, type, {0}}; }

}  // namespace

HostView::HostView(const void* data, DType dtype, Shape shape, std::optional<ImageProperties> image)
    : data_(data), dtype_(dtype), shape_(std::move(shape)), size_(checked_size(shape_, dtype)) {
  if (dtype.kind() == DType::Kind::real || dtype.kind() == DType::Kind::complex) {
    fail("host data needs a definite type such as float32 or complex128, not `{}`", dtype.name());
  }
  if (image) image_ = checked_properties(std::move(*image), shape_);
}

HostView HostView::reshape(Shape shape) const { return {data_, dtype_, reshaped(shape_, std::move(shape))}; }

void HostView::get(void* out, DType type, std::int64_t count) const {
  const std::int64_t components = size_ * dtype_.width();
  if (count * type.width() != components) {
    fail("get: the array has {} values, but the output has room for {}", components, count * type.width());
  }
  convert(data_, dtype_, out, type, components, {.operation = "get"});
}

HostArray::HostArray(DType dtype, Shape shape, std::optional<ImageProperties> image)
    : view_(allocated(dtype, std::move(shape), std::move(image))) {}

HostArray::HostArray(const HostView& data) : HostArray(data.dtype(), data.shape(), data.image()) {
  copy_host(this->data(), data.data(), nbytes());
}

HostArray::HostArray(HostArray&& other) noexcept
    : view_(std::exchange(other.view_, nothing(other.dtype()))) {}

HostArray& HostArray::operator=(HostArray other) noexcept {
  std::swap(view_, other.view_);
  return *this;
}

HostArray::~HostArray() { free_host(static_cast<std::byte*>(data()), nbytes()); }

std::size_t HostArray::components_of(DType type) const {
  if (type != dtype().component()) {
    fail("values: the data is {}, not {}; get<T>() converts it", dtype().name(), type.name());
  }
  return static_cast<std::size_t>(size() * dtype().width());
}

void HostArrayAccess::set_image(HostArray& array, ImageProperties image) {
  array.view_ = {array.data(), array.dtype(), array.shape(), std::move(image)};
}

std::byte* HostArrayAccess::release(HostArray& array) noexcept {
  auto* block = static_cast<std::byte*>(array.data());
  array.view_ = nothing(array.dtype());
  return block;
}

}  // namespace kernlink
