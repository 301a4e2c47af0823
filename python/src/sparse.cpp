#include "operations.hpp"

namespace binding {

void bind_sparse(nb::module_& module) {
  using kl::sparse::CsrArray;
  nb::class_<CsrArray> type(
      module, "CsrArray",
      "A matrix in compressed sparse rows, or a vector as one such row. It never changes.\n\n"
      "Make one with `sparse.load`, and multiply it with `@` or `dot`.");
  const auto part = [&](const char* name, kl::Array (CsrArray::*copy)() const, const char* doc) {
    type.def_prop_ro(
        name, [=](const CsrArray& self) { return unlocked([&] { return (self.*copy)(); }); }, doc);
  };
  part("data", &CsrArray::data, "A copy of the stored elements.");
  part("indices", &CsrArray::indices, "A copy of their columns, which rise within each row.");
  part("indptr", &CsrArray::indptr, "A copy of where each row starts, and the last ends.");
  type.def_prop_ro(
          "shape", [](const CsrArray& self) { return tuple_of(self.shape()); }, "The extents.")
      .def_prop_ro("ndim", &CsrArray::ndim, "The number of axes.")
      .def_prop_ro("dtype", &CsrArray::dtype, "The element type.")
      .def_prop_ro("device", &CsrArray::device, "Its home.")
      .def_prop_ro("nnz", &CsrArray::nnz, "The number of stored elements.")
      .def_prop_ro(
          "T", [](const CsrArray& self) { return unlocked([&] { return kl::transpose(self); }); },
          "A transposed copy.")
      .def("to_dense", &CsrArray::to_dense, Unlocked(), "An Array of all its elements.")
      .def(
          "to",
          [](const CsrArray& self, const DeviceLike& device) {
            return unlocked([&, target = device_of(nb::handle(device))] { return self.to(target); });
          },
          "device"_a, "A copy on `device`, or the same data if that is its home.")
      .def("__repr__", [](const CsrArray& self) {
        return fmt::format("CsrArray(shape={}, nnz={}, dtype={}, device='{}')", shown(tuple_of(self.shape())),
                           self.nnz(), self.dtype().name(), self.device().name());
      });
  // This has NumPy leave `@` to us.
  type.attr("__array_ufunc__") = nb::none();
  bind_matmul(type, "typing.Any");
  def_python(type, "sparse", "_to_scipy", "to_scipy", "(self) -> typing.Any",
             "A `scipy.sparse.csr_array` of the values.");
  def_python(type, "sparse", "_reduce", "__reduce__", "(self) -> tuple[typing.Any, ...]", "");
  // sparse.py wraps the table's function, to take SciPy's arrays too.
  const nb::object holder = nb::module_::import_("builtins").attr("type")(module)("sparse");
  bind_operations(holder, "sparse.");
  module.attr("_load_sparse") = holder.attr("load");
}

}  // namespace binding
