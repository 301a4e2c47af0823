#pragma once

#include "backends/cuda/queue.hpp"
#include "base/shape.hpp"

// Their headers come only with libraries of hundreds of megabytes, which a build does not need, so the files
// that call them declare what they use.
namespace kernlink::cuda {

/// These throw DeviceError with what to install.
std::unique_ptr<DenseLibrary> open_cublas(Queue& queue);
std::unique_ptr<DenseLibrary> open_cusolver(Queue& queue);

/// Whether cuBLAS takes this factoring. It has the routines for batches of LU and QR factors.
inline bool is_for_cublas(const DenseCall& call) {
  using Kind = DenseCall::Kind;
  return call.is_wide_batch() &&
         (call.kind == Kind::solve || call.kind == Kind::lu || (call.kind == Kind::qr && call.is_checked));
}

/// Its `cudaDataType`.
inline int data_type(DType type) {
  return (type.is_complex() ? 4 : 0) + (type == float64 || type == complex128 ? 1 : 0);
}

/// The letter by which routines name it.
inline char letter_of(DType type) { return "SD??CZ"[data_type(type)]; }

/// The bytes of a table with the address of each matrix of a batch, which routines for batches take.
inline std::int64_t table_bytes(const DenseCall& call) { return rounded_up(8 * call.batch, 256); }

/// Writes such a table at `table`, for an operand whose matrices have so many `elements`.
inline CUdeviceptr write_table(Queue& queue, CUdeviceptr table, const DenseCall& call, int operand,
                               std::int64_t elements) {
  std::vector<CUdeviceptr> addresses(call.batch);
  for (std::int64_t index = 0; index < call.batch; ++index)
    addresses[index] = call.operands.at(operand).block + index * elements * call.dtype.size();
  // The driver has read pageable memory by the time that it returns.
  queue.check(queue.driver.cuMemcpyHtoDAsync(table, addresses.data(), 8 * addresses.size(), queue.stream()),
              "upload");
  return table;
}

}  // namespace kernlink::cuda
