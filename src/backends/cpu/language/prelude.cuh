// CUDA C++ for a host compiler. It includes no system header, since those take longer to compile than a
// kernel. It comes before any of the user's macros, so only what its own macros expand to needs reserved
// names.
//
// A file of a whole program has the system's headers before it, and defines these:
//   __KL_HOSTED     the C and C++ libraries, and the types of CUDA's runtime, are declared already
//   __KL_HOST_PASS  its host code is being compiled, for which device code need only be well formed
//   __KL_JOINED     its device code will be linked with that of other files
//   __KL_INDIRECT   a kernel may call another kernel's code, or the host's, so a thread's state is the
//   library's
#pragma once

#if defined(__KL_LOCKSTEP) && defined(__clang__)
// Clang keeps the order of the source only at -O0, where it inlines nothing unasked. A checked launch finds
// a barrier's line only if the functions that lead to it are inlined.
#pragma clang attribute __kl_inlining.push(__attribute__((always_inline)), apply_to = function)
#endif

#include "atomics.cuh"
#include "basics.cuh"
#include "entry.cuh"
#include "float_intrinsics.cuh"
#include "integer_intrinsics.cuh"
#include "math.cuh"
#include "ordered_atomics.cuh"
#include "packed_intrinsics.cuh"
#include "ptx.cuh"
#include "special_functions.cuh"
#include "synchronization.cuh"
#include "textures.cuh"
#if defined(__KL_HOSTED) && !defined(__KL_HOST_PASS)
#include "hosted.cuh"
#endif
#ifdef __KL_CHECKED
#include "checking.cuh"
#endif
#ifdef __KL_LOCKSTEP
#include "lockstep.cuh"
#endif

#if defined(__clang__) && !defined(__KL_HOSTED)
// The host reads and writes global variables. The annotation takes each one's address, so that none is
// folded.
#pragma clang attribute push(__attribute__((annotate("global"))), apply_to = variable(is_global))
#endif
