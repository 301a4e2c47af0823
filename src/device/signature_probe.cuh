// Follows a CUDA C++ source, and turns the type of one of its kernels or variables into a type whose mangled
// name spells out each parameter. Every name is reserved, so that none of the source's macros can reach it.
namespace __kl {

template <int __indirections, int __constant, unsigned long __size, unsigned long __alignment, class _Element>
struct __parameter {};
template <class... _Parameters>
struct __signature {};

template <class _Type, bool = __is_enum(_Type)>
struct __number {
  typedef _Type __type;
};
template <class _Type>
struct __number<_Type, true> {
  typedef __underlying_type(_Type) __type;
};

// `void` and types that are only declared count as bytes.
template <class _Type, class = void>
struct __layout {
  static constexpr unsigned long __size = 1, __alignment = 1;
};
template <class _Type>
struct __layout<_Type, decltype(void(sizeof(_Type[1])))> {
  static constexpr unsigned long __size = sizeof(_Type), __alignment = alignof(_Type);
};

template <class _Type, int __indirections = 0, int __constant = 0>
struct __describe {
  typedef __parameter<__indirections, __constant, __layout<_Type>::__size, __layout<_Type>::__alignment,
                      typename __number<_Type>::__type>
      __type;
};
template <class _Type, int __indirections, int __constant>
struct __describe<_Type*, __indirections, __constant> : __describe<_Type, __indirections + 1, 0> {};
template <class _Type, int __indirections, int __constant>
struct __describe<_Type&, __indirections, __constant> : __describe<_Type, 2, 0> {};
template <class _Type, int __indirections, int __constant>
struct __describe<const _Type, __indirections, __constant> : __describe<_Type, __indirections, 1> {};
template <class _Type, int __indirections, int __constant>
struct __describe<volatile _Type, __indirections, __constant>
    : __describe<_Type, __indirections, __constant> {};
template <class _Type, int __indirections, int __constant>
struct __describe<const volatile _Type, __indirections, __constant> : __describe<_Type, __indirections, 1> {};
template <class _Type, unsigned long __count, int __indirections, int __constant>
struct __describe<_Type[__count], __indirections, __constant>
    : __describe<_Type, __indirections, __constant> {};
template <class _Type, unsigned long __count, int __indirections, int __constant>
struct __describe<const _Type[__count], __indirections, __constant> : __describe<_Type, __indirections, 1> {};

template <class _Pointer>
struct __probe;
template <class... _Parameters>
struct __probe<void (*)(_Parameters...)> {
  typedef __signature<typename __describe<_Parameters>::__type...> __type;
};
template <class... _Parameters>
struct __probe<void (*)(_Parameters...) noexcept> : __probe<void (*)(_Parameters...)> {};
template <class _Variable>
struct __probe<_Variable*> {
  typedef __signature<typename __describe<_Variable*>::__type,
                      __parameter<0, 0, sizeof(_Variable), alignof(_Variable), _Variable>>
      __type;
};

}  // namespace __kl
