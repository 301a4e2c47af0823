#include <algorithm>
#include <kernlink/detail/numpy_rules.hpp>
#include <kernlink/detail/operations.hpp>

#include "host_data.hpp"

namespace binding {
namespace {

/// Bounds beyond 64 bits are held to them, as Python's own slices do.
std::optional<std::int64_t> bound_of(nb::handle bound) {
  if (bound.is_none()) return {};
  if (PyLong_CheckExact(bound.ptr())) {
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(bound.ptr(), &overflow);
    if (overflow == 0 && value > INT64_MIN) return value;
  }
  if (!PyIndex_Check(bound.ptr())) refuse("a slice's bounds must be integers, not {}", shown(bound));
  const Py_ssize_t value = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::max(value, -PY_SSIZE_T_MAX);
}

bool is_plain_integer(nb::handle pick) {
  if (PyLong_CheckExact(pick.ptr())) return true;
  const auto number = numpy_number(pick);
  return number && number->type.is_integer();
}

/// A key of only integers, slices and None. Most keys are such, and a loop has many of them.
class PlainKey {
 public:
  explicit PlainKey(nb::handle key) {
    PyObject* single = key.ptr();
    const std::span picks = PyTuple_CheckExact(single)
                                ? std::span(PySequence_Fast_ITEMS(single), PyTuple_GET_SIZE(single))
                                : std::span(&single, 1);
    if (picks.size() > indices_.size()) return;
    try {
      for (PyObject* pick : picks) {
        if (PySlice_Check(pick)) {
          indices_[count_++] = slice_of(pick);
        } else if (is_plain_integer(pick)) {
          indices_[count_++] = integer_of(pick, "an index");
        } else if (pick == Py_None) {
          indices_[count_++] = kl::NewAxis{};
        } else {
          return;
        }
      }
    } catch (const kl::ArgumentError& error) {
      throw kl::IndexError(error.what());
    }
    is_plain_ = true;
  }

  /// False for any other key.
  explicit operator bool() const { return is_plain_; }
  std::span<const kl::Index> indices() const { return {indices_.data(), count_}; }

 private:
  std::array<kl::Index, 6> indices_;
  std::size_t count_ = 0;
  bool is_plain_ = false;
};

kl::Pick pick_of(nb::handle pick) {
  if (const kl::Array* array = array_in(pick); array != nullptr && array->dtype() == kl::bool_) return *array;
  if (pick.is_none()) return kl::NewAxis{};
  if (PySlice_Check(pick.ptr())) return slice_of(pick);
  if (PyLong_Check(pick.ptr()) && !PyBool_Check(pick.ptr())) return integer_of(pick, "an index");
  if (PyFloat_Check(pick.ptr()) ||
      !(PyIndex_Check(pick.ptr()) || nb::bool_(python("_host", "is_data")(pick)))) {
    refuse("an index is an integer, a slice, None, ... or an array of integers or bool, not a {}",
           nb::inst_name(pick).c_str());
  }
  if (PyIndex_Check(pick.ptr()) && !PyBool_Check(pick.ptr()) && !nb::hasattr(pick, "dtype"))
    return integer_of(pick, "an index");
  const kl::Array array = Inputs("an index").array(pick);
  return array.ndim() == 0 && array.dtype().is_integer() ? kl::Pick(integer_of(pick, "an index")) : array;
}

/// Whether an index is an array, even one with no axes, rather than a number such as NumPy's scalars.
bool counts_as_array(nb::handle pick) {
  if (nb::isinstance<kl::Array>(pick)) return !kl::detail::is_number(nb::cast<const kl::Array&>(pick));
  return !PyLong_Check(pick.ptr()) && nb::hasattr(pick, "__len__");
}

kl::detail::Subscript read_subscript(const kl::Array& array, nb::handle key) {
  std::vector<kl::Pick> picks;
  bool has_array = false;
  std::optional<std::size_t> ellipsis;
  for (const nb::handle pick :
       nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key)) {
    if (!pick.is(Py_Ellipsis)) {
      picks.push_back(pick_of(pick));
      if (std::holds_alternative<std::int64_t>(picks.back()) && counts_as_array(pick)) has_array = true;
    } else if (std::exchange(ellipsis, picks.size())) {
      refuse("an index has at most one ellipsis");
    }
  }
  return {kl::detail::with_ellipsis(std::move(picks), ellipsis, array.ndim()), ellipsis.has_value(),
          has_array};
}

kl::detail::Subscript subscript_of(const kl::Array& array, nb::handle key) {
  try {
    return read_subscript(array, key);
  } catch (const kl::ArgumentError& error) {
    throw kl::IndexError(error.what());
  }
}

kl::Array gather(const kl::Array& array, const Key& key) {
  if (const PlainKey plain(key); plain) return kl::detail::subscripted(array, plain.indices());
  return unlocked(
      [&, subscript = subscript_of(array, key)] { return kl::detail::subscripted(array, subscript); });
}

/// As in NumPy, an assignment drops a fraction for integers, and asks whether a value is zero for bool.
HostInput assignable(const HostInput& host, kl::DType type) {
  const bool truncates = type.is_integer() && host.view.dtype().is_floating();
  if (!truncates && type != kl::bool_) return host;
  const nb::object values = to_numpy(kl::HostArray(host.view));
  const nb::object changed =
      truncates ? nb::module_::import_("numpy").attr("trunc")(values) : values.attr("astype")("bool");
  return std::get<HostInput>(take(changed, "assign"));
}

/// None unless it is an Array, or a number that needs no more than `assignable` to become a `type`.
std::optional<kl::Operand> ready_operand(nb::handle value, kl::DType type) {
  if (const kl::Array* array = array_in(value)) return *array;
  if (const auto number = python_number(value)) return kl::detail::assignable(*number, type);
  const auto number = numpy_number(value);
  if (number && type.width() == 1 && kl::result_type(type, number->type) == type) return number->value;
  return {};
}

void assign(const kl::Array& array, const Key& key, const Data& value) {
  const std::optional<kl::Operand> ready = ready_operand(value, array.dtype());
  if (const PlainKey plain(key); plain && ready)
    return kl::detail::assign_subscripted(array, plain.indices(), *ready);
  const std::vector<kl::Pick> picks = subscript_of(array, key).picks;
  const auto write = [&](const kl::Array& target, const kl::Operand& operand) {
    unlocked([&] { kl::scatter(target, picks, operand); });
  };
  if (ready) return write(array, *ready);
  const auto taken = take(value, "assign");
  if (const auto* source = std::get_if<kl::Array>(&taken)) return write(array, *source);
  // Host data is converted as `load` would, so that a value which does not fit is an error.
  const HostInput input = assignable(std::get<HostInput>(taken), array.dtype());
  const kl::HostView& host = input.view;
  const kl::Array target = array.dtype().width() > 1 ? array.components() : array;
  write(target, unlocked([&] { return kl::load(host.reshape(host.shape()), {.dtype = target.dtype()}); }));
}

const kl::Array& array_of_slot(nb::handle self) {
  const kl::Array* array = array_in(self);
  if (array == nullptr) refuse("the Array was not made by one of Kernlink's functions");
  return *array;
}

}  // namespace

kl::Slice slice_of(nb::handle pick) {
  const auto* slice = reinterpret_cast<const PySliceObject*>(pick.ptr());
  return {bound_of(slice->start), bound_of(slice->stop), bound_of(slice->step).value_or(1)};
}

void bind_indexing(nb::class_<kl::Array>& type) {
  type.def("__getitem__", gather, "key"_a.none())
      .def("__setitem__", assign, "key"_a.none(), "value"_a.none());
  // As for the operators, Python calls these with no search for the method.
  PyMappingMethods& slots = *reinterpret_cast<PyTypeObject*>(type.ptr())->tp_as_mapping;
  slots.mp_subscript = [](PyObject* self, PyObject* key) {
    return in_slot<PyObject*>(
        nullptr, [&] { return nb::cast(gather(array_of_slot(self), nb::borrow<Key>(key))).release().ptr(); });
  };
  slots.mp_ass_subscript = [](PyObject* self, PyObject* key, PyObject* value) {
    return in_slot(-1, [&] {
      if (value == nullptr) refuse("an array's elements cannot be deleted");
      assign(array_of_slot(self), nb::borrow<Key>(key), nb::borrow<Data>(value));
      return 0;
    });
  };
}

}  // namespace binding
