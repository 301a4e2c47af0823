// The steps from which _sharing.py builds the protocols.
#include "host_data.hpp"

namespace binding {
namespace {

template <class T>
nb::capsule capsule_of(std::unique_ptr<T> value) {
  return {value.release(), [](void* held) noexcept { delete static_cast<T*>(held); }};
}

kl::Array borrow(std::uintptr_t address, bool read_only, kl::DType type, const kl::Shape& shape,
                 kl::Device device, const kl::BorrowOptions& options) {
  void* pointer = reinterpret_cast<void*>(address);
  return unlocked([&] {
    return read_only ? kl::borrow(static_cast<const void*>(pointer), type, shape, device, options)
                     : kl::borrow(pointer, type, shape, device, options);
  });
}

std::optional<void*> stream_of(std::optional<std::uintptr_t> handle) {
  return handle ? std::optional(reinterpret_cast<void*>(*handle)) : std::nullopt;
}

kl::Array borrow_capsule(nb::handle capsule, kl::Device device) {
  nb::ndarray<> writable;
  nb::ndarray<nb::ro> tensor;
  const bool read_only = !nb::try_cast(capsule, writable, false);
  if (!read_only) tensor = nb::ndarray<nb::ro>(writable);
  if (read_only && !nb::try_cast(capsule, tensor, false))
    refuse("__dlpack__ gave {}, which is no tensor", shown(capsule));
  const kl::DType type = type_of(tensor.dtype());
  kl::Shape strides(tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim());
  for (std::int64_t& stride : strides) stride *= type.size();
  return borrow(reinterpret_cast<std::uintptr_t>(tensor.data()), read_only, type,
                kl::Shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()), device,
                {strides, kept(tensor)});
}

nb::object tensor_of(const kl::Array& array, nb::handle loan, std::uintptr_t address, nb::handle byte_strides,
                     bool read_only, int device_type, int ordinal) {
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  kl::Shape strides = integers_of(byte_strides, "a stride");
  for (std::int64_t& stride : strides) stride /= array.dtype().size();
  const auto make = [&]<class Tensor>(std::type_identity<Tensor>) -> nb::object {
    return Tensor(reinterpret_cast<void*>(address), shape.size(), shape.data(), loan, strides.data(),
                  dlpack_type(array.dtype()), device_type, ordinal)
        .cast();
  };
  return read_only ? make(std::type_identity<nb::ndarray<nb::array_api, nb::ro>>())
                   : make(std::type_identity<nb::ndarray<nb::array_api>>());
}

}  // namespace

void bind_sharing(nb::module_& module) {
  module.def(
      "_borrow",
      [](std::uintptr_t address, bool read_only, const TypeLike& type, const Integers& shape,
         const std::optional<Integers>& strides, const DeviceLike& device, nb::handle owner,
         std::optional<std::uintptr_t> stream) {
        return borrow(address, read_only, type_of(nb::handle(type)), integers_of(shape, "an extent"),
                      device_of(nb::handle(device)),
                      {strides ? integers_of(*strides, "a stride") : kl::Shape{},
                       owner.is_none() ? nullptr : kept(nb::borrow(owner)), stream_of(stream)});
      },
      "address"_a, "read_only"_a, "dtype"_a, "shape"_a, "strides"_a.none(), "device"_a, "owner"_a.none(),
      "stream"_a.none());
  module.def("_borrow_capsule", borrow_capsule);
  module.def(
      "_lend",
      [](const kl::Array& array, std::optional<std::uintptr_t> stream) {
        auto loan =
            std::make_unique<kl::Loan>(unlocked([&] { return kl::lend(array, {stream_of(stream)}); }));
        const kl::Loan& lent = *loan;
        const nb::capsule owner = capsule_of(std::move(loan));
        return nb::make_tuple(owner, reinterpret_cast<std::uintptr_t>(lent.data.get()),
                              tuple_of(lent.strides), lent.read_only);
      },
      "array"_a, "stream"_a.none(),
      nb::sig("def _lend(array: Array, stream: int | None) -> tuple[object, int, tuple[int, ...], bool]"));
  module.def("_tensor", tensor_of, nb::sig("def _tensor(*parts: object) -> typing.Any"));
  module.def("_open_scope", [](kl::Device device, std::uintptr_t stream) -> nb::object {
    // The end of a scope runs its pending updates.
    return nb::capsule(
        new kl::StreamScope(device, reinterpret_cast<void*>(stream)),
        [](void* scope) noexcept { unlocked([&] { delete static_cast<kl::StreamScope*>(scope); }); });
  });
}

}  // namespace binding
