#include "host_data.hpp"

#include <algorithm>
#include <kernlink/detail/operations.hpp>

namespace binding {
namespace {

kl::HostView view_of(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& values, nb::handle image) {
  return {values.data(), type_of(values.dtype()),
          kl::Shape(values.shape_ptr(), values.shape_ptr() + values.ndim()), image_of(image)};
}

kl::detail::Value nested_arrays(nb::handle data, Inputs& inputs) {
  if (!is_list_or_tuple(data) || !holds_array(data)) {
    const auto number = python_number(data);
    return number ? kl::detail::Value(*number) : inputs.array(data);
  }
  kl::detail::List list;
  for (const nb::handle item : nb::tuple(data)) list.items.push_back(nested_arrays(item, inputs));
  return list;
}

}  // namespace

nb::dlpack::dtype dlpack_type(kl::DType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type.is_signed_integer()     ? Code::Int
                    : type.is_unsigned_integer() ? Code::UInt
                    : type.is_floating()         ? Code::Float
                    : type.is_complex()          ? Code::Complex
                                                 : Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(type.size() * 8), 1};
}

kl::DType type_of(nb::dlpack::dtype type) {
  for (int kind = 0; kind <= static_cast<int>(kl::DType::Kind::complex128); ++kind) {
    if (const kl::DType own = static_cast<kl::DType::Kind>(kind); dlpack_type(own) == type) return own;
  }
  const bool brain = type.code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Bfloat);
  refuse("no element type holds {}; convert it to float32 first",
         brain ? "bfloat16" : fmt::format("DLPack's type {} of {} bits", type.code, type.bits));
}

HostInput::HostInput(nb::handle values_and_image)
    : values(nb::cast<decltype(values)>(values_and_image[0], false)),
      view(view_of(values, values_and_image[1])) {}

bool holds_array(nb::handle data, int depth) {
  if (!is_list_or_tuple(data)) return array_in(data) != nullptr;
  if (depth == max_nesting) refuse("the list is no array: it has lists more than {} deep", max_nesting);
  const std::span items(PySequence_Fast_ITEMS(data.ptr()), PySequence_Fast_GET_SIZE(data.ptr()));
  return std::ranges::any_of(
      items, [&](PyObject* item) { return !PyFloat_CheckExact(item) && holds_array(item, depth + 1); });
}

std::variant<kl::Array, HostInput> take(nb::handle data, std::string_view operation, bool may_be_stored) {
  if (nb::isinstance<kl::Array>(data)) return nb::cast<kl::Array>(data);
  if (holds_array(data)) {
    Inputs inputs(operation);
    return unlocked(
        [&, list = nested_arrays(data, inputs)] { return kl::detail::array_of(list, operation); });
  }
  const nb::object taken = python("_host", "take")(data, operation, may_be_stored);
  if (nb::isinstance<kl::Array>(taken)) return nb::cast<kl::Array>(taken);
  return HostInput(taken);
}

HostArray to_numpy(kl::HostArray&& data) {
  auto* kept = new kl::HostArray(std::move(data));
  const nb::capsule owner(kept, [](void* array) noexcept { delete static_cast<kl::HostArray*>(array); });
  const std::vector<std::size_t> shape(kept->shape().begin(), kept->shape().end());
  nb::ndarray<nb::numpy> array(kept->data(), shape.size(), shape.data(), owner, nullptr,
                               dlpack_type(kept->dtype()));
  // The buffer protocol would make int64 NumPy's `longlong`, which is another class.
  return nb::borrow<HostArray>(array.cast().attr("view")(kept->dtype().name()));
}

nb::object to_host(kl::HostArray&& data) {
  const auto image = from_image(data.image());
  HostArray values = to_numpy(std::move(data));
  if (!image) return values;
  return python("_pictures", "as_pillow")(values, *image);
}

kl::Operand Inputs::operand(nb::handle value, nb::handle beside) {
  if (array_in(value) != nullptr) return array(value);
  if (const auto number = python_number(value)) return *number;
  // One of NumPy's scalars has a type, but that matters only if it is the wider one.
  const kl::Array* other = beside ? array_in(beside) : nullptr;
  if (const auto number = other != nullptr ? numpy_number(value) : std::nullopt) {
    if (kl::result_type(other->dtype(), number->type) == other->dtype()) return number->value;
  }
  return array(value);
}

kl::Array Inputs::array(nb::handle value) {
  if (const kl::Array* array = array_in(value)) {
    on_device_ = true;
    return *array;
  }
  if (const auto number = numpy_number(value)) return kl::full({}, number->value, {.dtype = number->type});
  auto taken = take(value, operation_, false);
  if (auto* array = std::get_if<kl::Array>(&taken)) {
    on_device_ = true;
    return std::move(*array);
  }
  const HostInput& host = std::get<HostInput>(taken);
  // A single value becomes a constant of its type, which needs no upload.
  if (host.view.shape().empty()) {
    const kl::Scalar number = number_of(to_numpy(kl::HostArray(host.view)), operation_);
    return unlocked([&] { return kl::full({}, number, {.dtype = host.view.dtype()}); });
  }
  return unlocked([&] { return kl::load(host.view); });
}

nb::object Inputs::as_host_result(kl::HostArray&& data) {
  if (!data.shape().empty()) return to_host(std::move(data));
  return to_numpy(std::move(data))[nb::tuple()];
}

}  // namespace binding
