#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_library.hpp"

// The part of LLVM's C interface that Kernlink uses. It is the same from version 15 on, so it is declared
// here and the library is opened at run time.
namespace kernlink::cpu::llvm {

/// Each of LLVM's objects is an opaque pointer. A block is also a value.
using Handle = void*;
using Value = Handle;
using Block = Handle;
using Type = Handle;

// clang-format off
enum class Op {
  none = 0, ret = 1, invoke = 5, add = 8, sub = 10, mul = 12, udiv = 14, sdiv, fdiv, urem, srem, frem, shl, lshr, ashr,
  and_, or_, xor_, alloca, load, store, element, trunc, zext, sext, to_unsigned, to_signed, float_compare = 43, phi, call,
  select, negate = 66, freeze = 68
};
enum Predicate { at_least = 3, at_most = 5, unordered = 8, equal = 32, below = 36 };
enum TypeKind { float_kind = 2, double_kind = 3, integer_kind = 8, pointer_kind = 12 };
enum Linkage { external = 0, internal = 8 };

#define KERNLINK_LLVM_FUNCTIONS(X) \
  X(Handle, ContextCreate) X(void, ContextDispose, Handle) \
  X(Handle, CreateMemoryBufferWithMemoryRangeCopy, const char*, std::size_t, const char*) \
  X(void, DisposeMemoryBuffer, Handle) X(const char*, GetBufferStart, Handle) X(std::size_t, GetBufferSize, Handle) \
  X(void, ContextSetDiagnosticHandler, Handle, void (*)(Handle, void*), void*) \
  X(int, ParseBitcodeInContext2, Handle, Handle, Handle*) X(Handle, WriteBitcodeToMemoryBuffer, Handle) \
  X(int, StripModuleDebugInfo, Handle) X(int, VerifyModule, Handle, int, char**) X(void, DisposeMessage, char*) \
  X(Handle, CreatePassBuilderOptions) X(void, DisposePassBuilderOptions, Handle) \
  X(void, PassBuilderOptionsSetLoopVectorization, Handle, int) X(void, PassBuilderOptionsSetSLPVectorization, Handle, int) \
  X(void, PassBuilderOptionsSetLoopInterleaving, Handle, int) \
  X(Handle, RunPasses, Handle, const char*, Handle, Handle) X(void, ConsumeError, Handle) \
  X(Handle, GetModuleDataLayout, Handle) X(std::uint64_t, ABISizeOfType, Handle, Type) \
  X(Value, GetNamedGlobal, Handle, const char*) X(Value, GetNamedFunction, Handle, const char*) \
  X(Value, GetFirstGlobal, Handle) X(Value, GetNextGlobal, Value) X(Value, GetFirstFunction, Handle) \
  X(Value, GetNextFunction, Value) X(Value, GetFirstGlobalAlias, Handle) X(Value, GetNextGlobalAlias, Value) \
  X(Value, AddGlobal, Handle, Type, const char*) X(void, DeleteGlobal, Value) \
  X(Value, AddFunction, Handle, const char*, Type) X(int, IsDeclaration, Value) X(int, IsGlobalConstant, Value) \
  X(void, SetLinkage, Value, int) X(void, SetVisibility, Value, int) X(void, SetComdat, Value, Handle) \
  X(Value, GetInitializer, Value) X(void, SetInitializer, Value, Value) X(Type, GlobalGetValueType, Value) \
  X(const char*, GetValueName2, Value, std::size_t*) X(unsigned, CountParams, Value) X(Value, GetParam, Value, unsigned) \
  X(unsigned, GetEnumAttributeKindForName, const char*, std::size_t) \
  X(Handle, CreateEnumAttribute, Handle, unsigned, std::uint64_t) X(void, AddAttributeAtIndex, Value, unsigned, Handle) \
  X(void, RemoveEnumAttributeAtIndex, Value, unsigned, unsigned) \
  X(unsigned, GetAttributeCountAtIndex, Value, unsigned) X(void, GetAttributesAtIndex, Value, unsigned, Handle*) \
  X(int, IsStringAttribute, Handle) \
  X(Block, GetFirstBasicBlock, Value) X(Block, GetNextBasicBlock, Block) X(Value, GetBasicBlockParent, Block) \
  X(Block, AppendBasicBlockInContext, Handle, Value, const char*) X(Block, InsertBasicBlockInContext, Handle, Block, const char*) \
  X(Value, GetBasicBlockTerminator, Block) X(unsigned, GetNumSuccessors, Value) X(Block, GetSuccessor, Value, unsigned) \
  X(Value, GetFirstInstruction, Block) X(Value, GetNextInstruction, Value) X(Block, GetInstructionParent, Value) \
  X(Op, GetInstructionOpcode, Value) X(Value, InstructionClone, Value) X(void, InstructionRemoveFromParent, Value) \
  X(void, InstructionEraseFromParent, Value) X(int, GetNumOperands, Value) X(Value, GetOperand, Value, unsigned) \
  X(void, SetOperand, Value, unsigned, Value) X(void, ReplaceAllUsesWith, Value, Value) X(Handle, GetFirstUse, Value) \
  X(Handle, GetNextUse, Handle) X(Value, GetUser, Handle) X(Value, GetCalledValue, Value) \
  X(Block, GetIncomingBlock, Value, unsigned) X(void, AddIncoming, Value, Value*, Block*, unsigned) \
  X(Type, GetAllocatedType, Value) X(unsigned, GetAlignment, Value) X(int, GetVolatile, Value) X(int, GetOrdering, Value) \
  X(Type, GetGEPSourceElementType, Value) X(Value, IsAConstantInt, Value) X(std::int64_t, ConstIntGetSExtValue, Value) \
  X(unsigned, GetMDKindIDInContext, Handle, const char*, unsigned) X(Value, MDNodeInContext, Handle, Value*, unsigned) \
  X(void, SetMetadata, Value, unsigned, Value) \
  X(Type, TypeOf, Value) X(int, GetTypeKind, Type) X(unsigned, GetIntTypeWidth, Type) X(Type, IntTypeInContext, Handle, unsigned) \
  X(Type, ArrayType, Type, unsigned) X(Type, GetReturnType, Type) X(Type, FunctionType, Type, Type*, unsigned, int) \
  X(Value, ConstInt, Type, std::uint64_t, int) X(Value, ConstReal, Type, double) X(Value, ConstPtrToInt, Value, Type) \
  X(Value, ConstArray, Type, Value*, unsigned) X(Value, ConstNamedStruct, Type, Value*, unsigned) X(Value, ConstNull, Type) \
  X(Handle, CreateBuilderInContext, Handle) X(void, DisposeBuilder, Handle) X(void, PositionBuilderBefore, Handle, Value) \
  X(void, PositionBuilderAtEnd, Handle, Block) X(void, InsertIntoBuilder, Handle, Value) \
  X(Value, BuildBinOp, Handle, Op, Value, Value, const char*) X(Value, BuildCast, Handle, Op, Value, Type, const char*) \
  X(Value, BuildICmp, Handle, int, Value, Value, const char*) X(Value, BuildFCmp, Handle, int, Value, Value, const char*) \
  X(Value, BuildSelect, Handle, Value, Value, Value, const char*) X(Value, BuildPhi, Handle, Type, const char*) \
  X(Value, BuildAlloca, Handle, Type, const char*) X(Value, BuildLoad2, Handle, Type, Value, const char*) \
  X(Value, BuildStore, Handle, Value, Value) X(Value, BuildGEP2, Handle, Type, Value, Value*, unsigned, const char*) \
  X(Value, BuildCall2, Handle, Type, Value, Value*, unsigned, const char*) X(Value, BuildBr, Handle, Block) \
  X(Value, BuildRetVoid, Handle) X(Value, BuildSwitch, Handle, Value, Block, unsigned) X(void, AddCase, Value, Value, Block)
// clang-format on

/// Its members are LLVM's functions, less the "LLVM" that starts their names.
struct Functions {
  const SharedLibrary library;
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNLINK_LLVM_MEMBER(Result, name, ...)                      \
  Result (*const name)(__VA_ARGS__) =                                \
      reinterpret_cast<Result (*)(__VA_ARGS__)>(library.symbol("LLV" \
                                                               "M" #name));
  // NOLINTEND(bugprone-macro-parentheses)
  KERNLINK_LLVM_FUNCTIONS(KERNLINK_LLVM_MEMBER)
};

/// A module of LLVM's, with a builder. Failures are CompileError.
class Module : public Functions {
 public:
  Module(const Functions& functions, std::string_view bitcode);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  Handle context = nullptr, module = nullptr, builder = nullptr;

  /// As `opt` spells them. No loop is vectorised.
  void run_passes(const char* passes) const;
  void verify() const;
  std::string bitcode() const;

  std::vector<Value> functions() const { return chain(GetFirstFunction(module), GetNextFunction); }
  std::vector<Value> variables() const { return chain(GetFirstGlobal(module), GetNextGlobal); }
  std::vector<Value> aliases() const { return chain(GetFirstGlobalAlias(module), GetNextGlobalAlias); }
  std::vector<Block> blocks(Value function) const {
    return chain(GetFirstBasicBlock(function), GetNextBasicBlock);
  }
  std::vector<Value> instructions(Block block) const {
    return chain(GetFirstInstruction(block), GetNextInstruction);
  }
  std::vector<Value> all_instructions(Value function) const;
  std::vector<Block> successors(Block block) const;
  std::vector<Value> operands(Value user) const;
  /// Each once.
  std::vector<Value> users(Value value) const;

  std::string_view name(Value value) const;
  /// The name of what it calls, if it is a call.
  std::string_view callee(Value value) const {
    return op(value) == Op::call ? name(GetCalledValue(value)) : "";
  }
  /// `Op::none` for what is no instruction.
  Op op(Value value) const { return GetInstructionOpcode(value); }
  std::uint64_t size(Type type) const { return ABISizeOfType(GetModuleDataLayout(module), type); }
  /// `position` is that of a parameter from 1, or -1 for the function itself.
  void set_attribute(Value function, int position, std::string_view attribute, bool is_set) const;

  Type integers(unsigned bits) const { return IntTypeInContext(context, bits); }
  Value number(Type type, std::int64_t value) const { return ConstInt(type, value, 1); }

  // These add instructions where the builder is.
  void go_before(Value instruction) const { PositionBuilderBefore(builder, instruction); }
  /// For a phi, after all those of its block.
  void go_after(Value instruction) const;
  void move_here(Value instruction) const {
    InstructionRemoveFromParent(instruction), InsertIntoBuilder(builder, instruction);
  }
  Value binary(Op how, Value a, Value b) const { return BuildBinOp(builder, how, a, b, ""); }
  Value select(Value condition, Value a, Value b) const { return BuildSelect(builder, condition, a, b, ""); }
  Value element(Type type, Value start, Value index) const {
    return BuildGEP2(builder, type, start, &index, 1, "");
  }
  Value call(Value function, std::vector<Value> arguments) const;

  /// Replaces `value` in `user` with what `make` builds, just before it is needed.
  void replace_in(Value user, Value value, const std::function<Value()>& make) const;
  /// Moves what comes before `instruction` into a new block, which then jumps to it. Gives that block.
  Block split_before(Value instruction) const;

 private:
  static std::vector<Handle> chain(Handle first, Handle (*next)(Handle));
};

}  // namespace kernlink::cpu::llvm
