#include <algorithm>

#include "host_data.hpp"

namespace binding {
namespace {

/// Bounds beyond 64 bits are held to them, as Python's own slices do.
std::optional<std::int64_t> bound_of(nb::handle bound) {
  if (bound.is_none()) return {};
  if (!PyIndex_Check(bound.ptr())) refuse("a slice's bounds must be integers, not {}", shown(bound));
  const Py_ssize_t value = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::max(value, -PY_SSIZE_T_MAX);
}

kl::Index index_of(nb::handle pick) {
  if (pick.is_none()) return kl::NewAxis{};
  if (PySlice_Check(pick.ptr())) {
    return kl::Slice{bound_of(pick.attr("start")), bound_of(pick.attr("stop")),
                     bound_of(pick.attr("step")).value_or(1)};
  }
  const bool has_axes =
      !PyLong_Check(pick.ptr()) && !nb::getattr(pick, "ndim", nb::int_(0)).equal(nb::int_(0));
  if (PyBool_Check(pick.ptr()) || !PyIndex_Check(pick.ptr()) || has_axes) {
    refuse("an index is an integer, a slice, None or ..., not a {}", nb::inst_name(pick).c_str());
  }
  return integer_of(pick, "an index");
}

kl::Array view_of(const kl::Array& array, nb::handle key) {
  const int rank = array.ndim();
  try {
    const nb::tuple picks = nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
    int named = 0, ellipses = 0;
    for (const nb::handle pick : picks) {
      ellipses += pick.is(Py_Ellipsis) ? 1 : 0;
      named += pick.is(Py_Ellipsis) || pick.is_none() ? 0 : 1;
    }
    if (ellipses > 1) refuse("an index has at most one ellipsis");
    std::vector<kl::Index> indices;
    for (const nb::handle pick : picks) {
      if (pick.is(Py_Ellipsis)) {
        indices.insert(indices.end(), std::max(rank - named, 0), kl::Slice{});
      } else {
        indices.push_back(index_of(pick));
      }
    }
    return array.slice(indices);
  } catch (const kl::ArgumentError& error) {
    raise("BadIndex", error.what());
  }
}

void assign(const kl::Array& array, const Key& key, const Data& value) {
  kl::Array target = view_of(array, key);
  if (const auto number = python_number(value)) return unlocked([&] { target.assign(*number); });
  const auto taken = take(value, "assign");
  unlocked([&] {
    if (const auto* source = std::get_if<kl::Array>(&taken)) return target.assign(*source);
    // Host data is converted as `load` would, so that a value which does not fit is an error.
    if (target.dtype().width() > 1) target = target.components();
    target.assign(kl::load(std::get<HostInput>(taken).view.reshape(std::get<HostInput>(taken).view.shape()),
                           {.dtype = target.dtype()}));
  });
}

}  // namespace

void bind_indexing(nb::class_<kl::Array>& type) {
  type.def(
          "__getitem__", [](const kl::Array& self, const Key& key) { return view_of(self, key); },
          "key"_a.none())
      .def("__setitem__", assign, "key"_a.none(), "value"_a.none());
}

}  // namespace binding
