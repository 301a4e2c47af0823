// What the rewritten launches, kernels and variables of a `.cu` file call. The library is built with it too.
#pragma once

namespace __kl {

/// One for each `.cu` file. `data` is a packed `DeviceFile`.
struct File {
  const char* data;
};

/// One for each kernel, and each instance of a template.
struct Kernel {
  File* file;
  /// Of a class that is local to it, whose mangled name leads to its code.
  const std::type_info* tag;
  const char* name;
  /// The names of its parameters, which spaces separate.
  const char* parameters;
  /// Its `__launch_bounds__`, or 0.
  int most_threads;
};

struct Configuration {
  dim3 grid, block;
  size_t shared;
  cudaStream_t stream;
};

struct Argument {
  const void* bytes;
  size_t size;
  /// For a pointer, the size of what it points to, or 0 if that has none. Otherwise -1.
  long element_bytes;
};

/// Calls a kernel, whose address has no type, with the values that `arguments` point to. Null stands for
/// zeros.
typedef void (*Caller)(const void* kernel, void** arguments);

/// The room that a kernel's parameter takes.
struct Slot {
  size_t size, alignment;
};

}  // namespace __kl

extern "C" {
// A module that is being loaded calls these for each kernel, and for each of NVRTC's name expressions.
int kernlink_add_function(const __kl::Kernel* kernel, __kl::Caller caller, const __kl::Slot* slots, int count)
    __KL_NAMED(add_function);
int kernlink_add_name(const char* name, const void* address) __KL_NAMED(add_name);

int kernlink_add_file(__kl::File* file, const char* label) __KL_NAMED(add_file);
/// Called once its variables have been added.
int kernlink_complete_file(__kl::File* file) __KL_NAMED(complete_file);
int kernlink_add_variable(const char* label, const char* name, const volatile void* address, size_t bytes)
    __KL_NAMED(add_variable);
void kernlink_add_kernel(const void* kernel, __kl::Caller caller) __KL_NAMED(add_kernel);
/// The calling thread's next launch takes it.
void kernlink_configure(const __kl::Configuration* configuration) __KL_NAMED(configure);
void kernlink_launch(const __kl::Kernel* kernel, const __kl::Argument* arguments, int count, bool from_device)
    __KL_NAMED(launch);
}

namespace __kl {

inline void configure(dim3 __grid, dim3 __block, size_t __shared = 0, cudaStream_t __stream = 0) {
  const Configuration __all = {__grid, __block, __shared, __stream};
  kernlink_configure(&__all);
}

template <class _Type>
constexpr auto element_bytes(_Type* const*, int)
    -> std::enable_if_t<std::is_object<_Type>::value, decltype(long(sizeof(_Type)))> {
  return sizeof(_Type);
}
template <class _Type>
constexpr long element_bytes(const _Type*, long) {
  return std::is_pointer<_Type>::value ? 0 : -1;
}

template <class... _Types>
void launch(const Kernel& __kernel, const _Types&... __values) {
  const Argument __all[] = {{(const void*)__builtin_addressof(__values), sizeof(_Types),
                             element_bytes((const _Types*)nullptr, 0)}...,
                            {}};
#ifdef __CUDA_ARCH__
  kernlink_launch(&__kernel, __all, sizeof...(_Types), true);
#else
  kernlink_launch(&__kernel, __all, sizeof...(_Types), false);
#endif
}

template <class... _Types, class _Function, size_t... __positions>
void call(_Function __function, void** __values, std::index_sequence<__positions...>) {
  alignas(128) static char __zeros[(sizeof(_Types) + ... + 1)];
  __function(*static_cast<_Types*>(__values != nullptr ? __values[__positions] : __zeros)...);
}

/// Notes the types of a kernel's parameters, for the calls that take only its address.
template <class... _Types>
void* known(void (*__kernel)(_Types...)) {
  kernlink_add_kernel((const void*)__kernel, [](const void* __untyped, void** __values) {
    __kl::call<_Types...>((void (*)(_Types...))__untyped, __values, std::index_sequence_for<_Types...>());
  });
  return (void*)__kernel;
}
inline void* known(const volatile void* __other) { return const_cast<void*>(__other); }

/// The same for a module's kernel, whose address is that of its record.
template <class... _Types>
int add_function(const Kernel& __kernel, void (*)(_Types...)) {
  const Slot __slots[] = {{sizeof(_Types), alignof(_Types)}..., {}};
  const Caller __caller = [](const void* __record, void** __values) {
    __kl::call<_Types...>([&](auto&... __each) { __kl::launch(*(const Kernel*)__record, __each...); },
                          __values, std::index_sequence_for<_Types...>());
  };
  return kernlink_add_function(&__kernel, __caller, __slots, sizeof...(_Types));
}
/// Has `_Adder::__add` called as the module is loaded.
template <class _Adder>
inline const int at_load = _Adder::__add();

template <class _Type>
auto add_variable(const char* __label, const char* __name, _Type& __variable, int)
    -> decltype(int(sizeof __variable)) {
  return kernlink_add_variable(__label, __name, __builtin_addressof(__variable), sizeof __variable);
}
/// For an `extern` array of no size.
template <class _Type>
int add_variable(const char* __label, const char* __name, _Type& __variable, long) {
  return kernlink_add_variable(__label, __name, __variable, 0);
}

}  // namespace __kl
