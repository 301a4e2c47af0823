// Inline PTX, the packed intrinsics, warps' matrices, barriers, pipelines and wide tiles, beside plain C++.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "expect.h"

namespace cg = cooperative_groups;
typedef unsigned long long Long;

__device__ unsigned wrong_line;
#define SAME(got, expected) \
  if ((got) != (expected)) wrong_line = __LINE__
#define ON_WORDS(name, instruction, operands, ...)                                         \
  __device__ unsigned name(unsigned a, unsigned b = 0, unsigned c = 0, unsigned d = 0) {   \
    unsigned result;                                                                       \
    asm(instruction " %0, " operands ";" : "=r"(result) : "r"(a), "r"(b), "r"(c), "r"(d)); \
    return result;                                                                         \
  }
ON_WORDS(field, "bfe.u32", "%1, %2, %3")
ON_WORDS(signed_field, "bfe.s32", "%1, %2, %3")
ON_WORDS(inserted, "bfi.b32", "%1, %2, %3, %4")
ON_WORDS(top_bit, "bfind.u32", "%1")
ON_WORDS(top_signed_bit, "bfind.s32", "%1")
ON_WORDS(reversed, "brev.b32", "%1")
ON_WORDS(zeros, "clz.b32", "%1")
ON_WORDS(permuted, "prmt.b32", "%1, %2, %3")
ON_WORDS(majority, "lop3.b32", "%1, %2, %3, 0xE8")
ON_WORDS(left, "shl.b32", "%1, %2")
ON_WORDS(right, "shr.s32", "%1, %2")
ON_WORDS(rotated, "shf.l.wrap.b32", "%1, %1, %2")
ON_WORDS(high, "mul.hi.s32", "%1, %2")
ON_WORDS(least, "min.s32", "%1, %2")
ON_WORDS(magnitude, "abs.s32", "%1")
ON_WORDS(distance, "vabsdiff4.u32.u32.u32.add", "%1, %2, %3")
ON_WORDS(dot, "dp4a.u32.s32", "%1, %2, %3")
ON_WORDS(to_byte, "cvt.sat.u8.s32", "%1")

__global__ void instructions(unsigned x, float real, unsigned* memory) {
  SAME(field(x, 4, 8), 0x32u);
  SAME(field(x, 28, 8), 8u);
  SAME(field(x, 3, 0), 0u);
  SAME(signed_field(x, 24, 8), 0xffffff87u);
  SAME(signed_field(x, 40, 2), ~0u);
  SAME(inserted(0xabc, x, 8, 8), 0x8765bc21u);
  SAME(top_bit(x >> 4), 27u);
  SAME(top_bit(x - x), ~0u);
  SAME(top_signed_bit(x), 30u);
  SAME(reversed(x), 0x84c2a6e1u);
  SAME(zeros(x >> 9), 9u);
  SAME(permuted(x, 0x11, 0xb403), 0xff112187u);
  SAME(majority(x, 0xffff, 0xff00ff), 0x654321u & 0xff00ffu | (x & 0xff00) | 0xff);
  SAME(left(x, 32), 0u);
  SAME(right(x, 77), ~0u);
  SAME(rotated(x, 36), 0x76543218u);
  SAME(high(x, 16), 0xfffffff8u);
  SAME(least(x, 3), x);
  SAME(magnitude(x), 0u - x);
  SAME(distance(x, 0x80706050, 1), 1u + 7 + 11 + 29 + 47);
  SAME(dot(x, 0xff000002, 1000), 1000u - 0x87 + 2 * 0x21);
  SAME(to_byte(x >> 8), 255u);

  unsigned low, upper;
  asm("add.cc.u32 %0, %2, %2;\n\t"
      "addc.u32 %1, 5, 0;"
      : "=r"(low), "=r"(upper)
      : "r"(x));
  SAME(Long(upper) << 32 | low, (5ull << 32) + 2ull * x);
  Long wide;
  asm("mad.wide.u32 %0, %1, %1, 7;" : "=l"(wide) : "r"(x));
  SAME(wide, Long(x) * x + 7);
  asm("{ .reg .b32 a, b; mov.b64 {a, b}, %0; mov.b64 %0, {b, a}; }" : "+l"(wide));
  SAME(unsigned(wide), unsigned((Long(x) * x + 7) >> 32));
  int chosen = 1;
  asm("{ .reg .pred p; setp.gt.f32 p, %1, 0f40000000; @p add.s32 %0, %0, -3; @!p mov.s32 %0, 9; }"
      : "+r"(chosen)
      : "f"(real));
  SAME(chosen, -2);
  asm("cvt.rni.s32.f32 %0, %1;" : "=r"(chosen) : "f"(real));
  SAME(chosen, 2);
  float fused;
  asm("fma.rn.sat.f32 %0, %1, %1, 0.5;" : "=f"(fused) : "f"(real));
  SAME(fused, 1.0f);
  // The square of 1 + 2^-12 rounds to 1 + 2^-11. A fused sum would keep its last 2^-24.
  asm("mul.rn.f32 %0, %1, %1; add.rn.f32 %0, %0, 0fBF801000;" : "=f"(fused) : "f"(real - 1.499755859375f));
  SAME(fused, 0.0f);
  asm("add.f32 %0, %1, 0d4000000000000000;" : "=f"(fused) : "f"(real));
  SAME(fused, 4.5f);
  asm("mov.s64 %0, -0x80000000;" : "=l"(wide));
  SAME(wide, 0xffffffff80000000ull);
  asm("{ .reg .u32 clock; mov.u32 clock, 6; add.u32 %0, clock, 1; }" : "=r"(low));
  SAME(low, 7u);

  unsigned lane, mask, sum = threadIdx.x;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm volatile("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
  SAME(mask, (1u << threadIdx.x) - 1);
  for (int step = 1; step < 32; step *= 2) {
    asm volatile(
        "{ .reg .u32 r; .reg .pred p; shfl.sync.up.b32 r|p, %0, %1, 0, 0xffffffff; @p add.u32 %0, %0, r; }"
        : "+r"(sum)
        : "r"(step));
  }
  SAME(sum, lane * (lane + 1) / 2);
  asm volatile("st.global.v2.u32 [%0+8], {%1, %2};" ::"l"(memory + 2 * lane), "r"(lane), "r"(sum) : "memory");
  asm volatile("bar.sync 0;" ::: "memory");
  asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(low), "=r"(upper) : "l"(memory + 64) : "memory");
  SAME(low * 1000 + upper, 31496u);

  SAME(__vaddss4(x, 0x80707070), 0x807f7f7fu);
  SAME(__vsubus2(x, 0x90000001), 0x4320u);
  SAME(__vcmpgts4(x, 0x00654400), 0xffu);
  SAME(__vavgs2(x, 0x00020002), 0xc3b32192u);
  SAME(__vsadu2(x, 0x87604325), 9u);
  SAME(__vabsss4(x & 0x80ffffff), 0x7f654321u);
}

template <class In, class Out, int m, int n, class Order>
__global__ void multiply(const In* a, const In* b, Out* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, m, n, 16, In, row_major> left;
  fragment<matrix_b, m, n, 16, In, Order> right;
  fragment<accumulator, m, n, 16, Out> sums;
  fill_fragment(sums, 1);
  load_matrix_sync(left, a, 32);
  load_matrix_sync(right, b, 32);
  mma_sync(sums, left, right, sums);
  for (int at = 0; at < sums.num_elements; ++at) sums.x[at] *= 2;
  store_matrix_sync(c, sums, 32, mem_col_major);
}

template <class In, class Out, int m, int n, bool by_columns>
void matrices() {
  In *a, *b;
  Out* c;
  cudaMallocManaged(&a, 1024 * sizeof(In)), cudaMallocManaged(&b, 1024 * sizeof(In)),
      cudaMallocManaged(&c, 1024 * sizeof(Out));
  for (int at = 0; at < 1024; ++at) a[at] = In(float(at % 7 - 3)), b[at] = In(float(at % 11 - 4));
  multiply<In, Out, m, n, std::conditional_t<by_columns, nvcuda::wmma::col_major, nvcuda::wmma::row_major>>
      <<<1, 32>>>(a, b, c);
  OK(cudaDeviceSynchronize());
  int wrong = 0;
  for (int at = 0; at < m * n; ++at) {
    float sum = 1;
    for (int k = 0; k < 16; ++k)
      sum += float(a[at / n * 32 + k]) * float(b[by_columns ? at % n * 32 + k : k * 32 + at % n]);
    wrong += c[at % n * 32 + at / n] != 2 * sum;
  }
  EXPECT(wrong == 0);
  cudaFree(a), cudaFree(b), cudaFree(c);
}

// The first warp fetches, and the others add up what it has fetched.
__global__ void staged(const unsigned* numbers, unsigned* total) {
  __shared__ unsigned stages[2][32], turned[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  const unsigned own = threadIdx.x;
  if (own == 0) init(&barrier, 128);
  auto pipeline = cuda::make_pipeline(
      block, &state, own < 32 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  unsigned sum = 0;
  for (int round = 0; round < 5; ++round) {
    if (own < 32) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[round % 2][own], numbers + 32 * round + own, sizeof(unsigned), pipeline);
      pipeline.producer_commit();
    } else {
      pipeline.consumer_wait();
      sum += stages[round % 2][31 - own % 32];
      pipeline.consumer_release();
    }
  }
  turned[own] = sum;
  barrier.arrive_and_wait();
  __shared__ cg::block_tile_memory<128> scratch;
  const auto half = cg::tiled_partition<64>(cg::this_thread_block(scratch));
  const unsigned of_half = cg::reduce(half, turned[127 - own], cg::plus<unsigned>());
  // One tile meets while the other goes on.
  if (half.meta_group_rank() == 1) half.sync();
  if (half.thread_rank() == 5)
    cuda::atomic_ref<unsigned, cuda::thread_scope_device>(*total) += of_half << half.meta_group_rank();
}

int main() {
  unsigned* memory;
  cudaMallocManaged(&memory, 1024);
  instructions<<<1, 32>>>(0x87654321, 2.5f, memory);
  OK(cudaDeviceSynchronize());
  unsigned line;
  cudaMemcpyFromSymbol(&line, wrong_line, sizeof line);
  if (line != 0) ++failures, printf("line %u is not so\n", line);

  matrices<half, float, 16, 16, true>();
  matrices<half, float, 32, 8, false>();
  matrices<signed char, int, 8, 32, true>();

  for (unsigned at = 0; at < 256; ++at) memory[at] = at < 160 ? at : 0;
  staged<<<1, 128>>>(memory, memory + 200);
  OK(cudaDeviceSynchronize());
  EXPECT(memory[200] == 4 * (159 * 160 / 2));
  cudaFree(memory);
  return verdict();
}
