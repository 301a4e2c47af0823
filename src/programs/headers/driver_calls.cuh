// What the library defines for the driver API and NVRTC, beyond the runtime's calls. The two APIs give each
// error the same code. C can read it.
#pragma once

typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
/// It is an address that the runtime's calls take for a kernel.
typedef struct CUfunc_st* CUfunction;
typedef struct _nvrtcProgram* nvrtcProgram;

// clang-format off
__KL_ENUM(nvrtcResult, NVRTC_SUCCESS, NVRTC_ERROR_OUT_OF_MEMORY, NVRTC_ERROR_PROGRAM_CREATION_FAILURE,
          NVRTC_ERROR_INVALID_INPUT, NVRTC_ERROR_INVALID_PROGRAM, NVRTC_ERROR_INVALID_OPTION, NVRTC_ERROR_COMPILATION,
          NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION,
          NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
          NVRTC_ERROR_INTERNAL_ERROR);
// clang-format on

/// Virtual memory is reserved and mapped in multiples of this, as on a GPU.
#define __KL_GRANULE ((size_t)2 << 20)

#ifdef __cplusplus
extern "C" {
#endif

// A thread has a stack of contexts. Below it lies the primary one.
__KL_CALL(__kl_create_context, CUcontext* context, CUcontext* primary);
__KL_CALL(__kl_destroy_context, CUcontext context);
__KL_CALL(__kl_push_context, CUcontext context);
__KL_CALL(__kl_pop_context, CUcontext* context);
__KL_CALL(__kl_set_context, CUcontext context);
__KL_CALL(__kl_get_context, CUcontext* context);

__KL_CALL(__kl_load_module, CUmodule* module, const void* image);
__KL_CALL(__kl_load_module_file, CUmodule* module, const char* path);
__KL_CALL(__kl_unload_module, CUmodule module);
__KL_CALL(__kl_module_function, CUfunction* function, CUmodule module, const char* name);
__KL_CALL(__kl_module_variable, unsigned long long* address, size_t* bytes, CUmodule module,
          const char* name);
/// `extra` may have the arguments in one buffer instead.
__KL_CALL(__kl_launch_function, CUfunction function, dim3 grid, dim3 block, size_t shared,
          cudaStream_t stream, void** arguments, void** extra, int is_cooperative);

// Virtual memory. A handle stands for a file in memory, which other processes can map too.
__KL_CALL(__kl_reserve_addresses, unsigned long long* start, size_t bytes, size_t alignment);
__KL_CALL(__kl_free_addresses, unsigned long long start);
/// With a `descriptor` that is not -1, the memory is that which another handle exported.
__KL_CALL(__kl_create_memory, unsigned long long* handle, size_t bytes, int descriptor);
__KL_CALL(__kl_export_memory, int* descriptor, unsigned long long handle);
__KL_CALL(__kl_release_memory, unsigned long long handle);
/// With no handle, it unmaps.
__KL_CALL(__kl_map_memory, unsigned long long start, size_t bytes, unsigned long long handle);
__KL_CALL(__kl_protect_memory, unsigned long long start, size_t bytes, int access);

#define __KL_NVRTC(name, ...) nvrtcResult name(__VA_ARGS__) __KL_NAMED(name)
__KL_NVRTC(nvrtcCreateProgram, nvrtcProgram* program, const char* source, const char* name, int count,
           const char* const* headers, const char* const* names);
__KL_NVRTC(nvrtcDestroyProgram, nvrtcProgram* program);
__KL_NVRTC(nvrtcAddNameExpression, nvrtcProgram program, const char* expression);
__KL_NVRTC(nvrtcCompileProgram, nvrtcProgram program, int count, const char* const* options);
__KL_NVRTC(nvrtcGetLoweredName, nvrtcProgram program, const char* expression, const char** name);
__KL_NVRTC(nvrtcGetProgramLogSize, nvrtcProgram program, size_t* bytes);
__KL_NVRTC(nvrtcGetProgramLog, nvrtcProgram program, char* log);
__KL_NVRTC(nvrtcGetPTXSize, nvrtcProgram program, size_t* bytes);
__KL_NVRTC(nvrtcGetPTX, nvrtcProgram program, char* image);

#ifdef __cplusplus
}
#endif
