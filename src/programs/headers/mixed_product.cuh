// The product of matrices of any types, which the library does for cuBLAS's `Ex` calls and for cuBLASLt.
#pragma once

namespace __kl {

/// A batch of matrices. Its strides count elements.
struct Operand {
  const void* data;
  cudaDataType type;
  long long down, across, step;
  /// Whether `data` leads to the address of each matrix instead.
  bool is_listed;
};

/// `out` = `alpha` `a` `b` + `beta` `c` + `bias`, where `a` is `m` by `k`.
struct MixedProduct {
  long long m, n, k, batch;
  Operand a, b, c, out;
  /// A column of `out`'s type, or of the factors' where `out` is int8; or null.
  const void* bias;
  /// Whether negative results become 0.
  bool rectifies;
  const void *alpha, *beta;
  cudaDataType factors_type;
  /// Whether the factors are read only when the product's turn comes.
  bool are_factors_on_device;
};

}  // namespace __kl

extern "C" __KL_CALL(__kl_mixed_product, const __kl::MixedProduct* product, cudaStream_t stream);
