// What a kernel in lockstep calls as it enters each basic block. This file is compiled by itself, since g++
// 11 cannot leave one function of a file uninstrumented.
#include "interface.cuh"

extern __kl_cpu::Hooks __kl_hooks;

extern "C" void __sanitizer_cov_trace_pc() {
  if (__kl_hooks.enter_basic_block != nullptr)
    __kl_hooks.enter_basic_block(__builtin_return_address(0), __builtin_dwarf_cfa());
}
