#include "ops/linalg/dense.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"

namespace kernlink {

void require_dense_extent(std::int64_t extent, std::string_view name) {
  if (extent > INT32_MAX) fail("{}: an extent of {} is past the limit of {}", name, extent, INT32_MAX);
}

void run_dense(Context& context, DenseCall call, std::initializer_list<Builtin::Buffer> operands,
               std::string_view name) {
  require_dense_extent(std::max({call.batch, call.m, call.n, call.k}), name);
  DenseLibrary& library = context.dense_library(call.kind == DenseCall::Kind::multiply);
  call.spare_bytes = context.limit() / 16;
  const Array work = View::fresh(uint8, {library.work_bytes(call)}, &context);
  SmallVector<Use, 6> uses;
  for (const auto& [array, access] : operands) {
    if (!View::is_empty_handle(array)) uses.push_back({View::of(array, name).storage.get(), access});
  }
  uses.push_back({View::of(work, name).storage.get(), Access::overwrite});
  Gate gate(context, {uses.data(), uses.size()}, name);
  for (std::size_t index = 0; index + 1 < uses.size(); ++index) {
    DenseCall::Operand& operand = call.operands.at(index);
    operand.block = gate.address(*uses[index].storage);
    operand.block_bytes = uses[index].storage->nbytes();
    operand.written = uses[index].access != Access::read;
  }
  const auto describe = [&] {
    return fmt::format("{} of {}, by {}", name, call.dtype.name(), library.name());
  };
  context.command(describe, [&] { library.run(call, gate.address(*uses.back().storage), work.size()); });
  gate.commit();
}

Shape common_batch(const Shape& a, const Shape& b, std::string_view name) {
  try {
    return broadcast_shapes(batch_of(a), batch_of(b), name);
  } catch (const ArgumentError&) {
    fail("{}: the batches of shapes {} and {} do not broadcast", name, shape_text(a), shape_text(b));
  }
}

}  // namespace kernlink
