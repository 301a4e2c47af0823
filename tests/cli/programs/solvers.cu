// cuSPARSE, cuSOLVER, and cuBLAS's batches and mixed types, on values whose results can be worked out by
// hand.
#include <cublasLt.h>
#include <cuda_fp16.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include "expect.h"
#include "managed.h"

#define DONE(...) EXPECT((__VA_ARGS__) == 0)
const float one = 1, zero = 0, two = 2;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE, turned = CUSPARSE_OPERATION_TRANSPOSE;
constexpr auto narrow = CUSPARSE_INDEX_32I;

// Its rows are (2, 0, 1), (4, 3, 0) and (0, 6, 5).
void sparse() {
  cusparseHandle_t handle;
  DONE(cusparseCreate(&handle));
  int *bounds = managed<int>({1, 3, 5, 7}), *columns = managed<int>({1, 3, 1, 2, 2, 3});
  float *values = managed<float>({2, 1, 4, 3, 6, 5}), *x = managed<float>({1, 2, 3}),
        *y = managed<float>({1, 1, 1});
  float* nine = managed<float>({}, 9);
  void* buffer = managed<char>({}, 1 << 20);
  size_t bytes;
  cusparseSpMatDescr_t a, c;
  cusparseDnVecDescr_t in, out;
  cusparseDnMatDescr_t dense;
  DONE(cusparseCreateCsr(&a, 3, 3, 6, bounds, columns, values, narrow, narrow, CUSPARSE_INDEX_BASE_ONE,
                         CUDA_R_32F));
  DONE(cusparseCreateDnVec(&in, 3, x, CUDA_R_32F));
  DONE(cusparseCreateDnVec(&out, 3, y, CUDA_R_32F));
  DONE(cusparseSpMV(handle, plain, &one, a, in, &two, out, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer));
  EXPECT(holds(y, {7, 12, 29}));
  DONE(cusparseSpMV(handle, turned, &one, a, in, &zero, out, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer));
  EXPECT(holds(y, {10, 24, 16}));

  cusparseSpSVDescr_t solver;
  DONE(cusparseSpSV_createDescr(&solver));
  const auto how = CUSPARSE_SPSV_ALG_DEFAULT;
  DONE(cusparseSpSV_bufferSize(handle, turned, &two, a, in, out, CUDA_R_32F, how, solver, &bytes));
  DONE(cusparseSpSV_analysis(handle, turned, &two, a, in, out, CUDA_R_32F, how, solver,
                             managed<char>({}, bytes)));
  DONE(cusparseSpSV_solve(handle, turned, &two, a, in, out, CUDA_R_32F, how, solver));
  EXPECT(holds(y, {1 + 6.4f / 3, -3.2f / 3, 1.2f}));

  DONE(cusparseCreateDnMat(&dense, 3, 3, 3, nine, CUDA_R_32F, CUSPARSE_ORDER_COL));
  DONE(cusparseSparseToDense(handle, a, dense, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, buffer));
  EXPECT(holds(nine, {2, 4, 0, 0, 3, 6, 1, 0, 5}));

  int *starts = managed<int>({}, 4), *places = managed<int>({}, 9);
  float* products = managed<float>({}, 9);
  int64_t rows, width, count;
  cusparseSpGEMMDescr_t state;
  DONE(cusparseSpGEMM_createDescr(&state));
  DONE(cusparseCreateCsr(&c, 3, 3, 0, starts, 0, 0, narrow, narrow, CUSPARSE_INDEX_BASE_ONE, CUDA_R_32F));
#define SQUARED handle, plain, plain, &one, a, a, &zero, c, CUDA_R_32F, CUSPARSE_SPGEMM_DEFAULT, state
  DONE(cusparseSpGEMM_workEstimation(SQUARED, &bytes, nullptr));
  DONE(cusparseSpGEMM_workEstimation(SQUARED, &bytes, managed<char>({}, bytes)));
  DONE(cusparseSpGEMM_compute(SQUARED, &bytes, nullptr));
  DONE(cusparseSpGEMM_compute(SQUARED, &bytes, managed<char>({}, bytes)));
  DONE(cusparseSpMatGetSize(c, &rows, &width, &count));
  DONE(cusparseCsrSetPointers(c, starts, places, products));
  DONE(cusparseSpGEMM_copy(SQUARED));
  EXPECT(holds(products, {4, 6, 7, 20, 9, 4, 24, 48, 25}) && count == 9 && starts[3] == 10 && places[4] == 2);

  DONE(cusparseSDDMM(handle, plain, turned, &one, dense, dense, &zero, c, CUDA_R_32F,
                     CUSPARSE_SDDMM_ALG_DEFAULT, buffer));
  EXPECT(holds(products, {5, 8, 5, 8, 25, 18, 5, 18, 61}));
  DONE(cusparseDenseToSparse_analysis(handle, dense, c, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, buffer));
  DONE(cusparseDenseToSparse_convert(handle, dense, c, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, buffer));
  EXPECT(holds(products, {2, 1, 4, 3, 6, 5}) && starts[3] == 7 && places[1] == 3);

  cusparseMatDescr_t kind;
  csrilu02Info_t info;
  int room, row;
  DONE(cusparseCreateMatDescr(&kind));
  DONE(cusparseSetMatIndexBase(kind, CUSPARSE_INDEX_BASE_ONE));
  DONE(cusparseCreateCsrilu02Info(&info));
  DONE(cusparseScsrilu02_bufferSize(handle, 3, 6, kind, values, bounds, columns, info, &room));
  DONE(cusparseScsrilu02_analysis(handle, 3, 6, kind, values, bounds, columns, info,
                                  CUSPARSE_SOLVE_POLICY_NO_LEVEL, buffer));
  DONE(cusparseScsrilu02(handle, 3, 6, kind, values, bounds, columns, info, CUSPARSE_SOLVE_POLICY_NO_LEVEL,
                         buffer));
  EXPECT(holds(values, {2, 1, 2, 3, 2, 5}) && cusparseXcsrilu02_zeroPivot(handle, info, &row) == 0 &&
         row == -1);
  DONE(cusparseDestroy(handle));
}

void dense() {
  cusolverDnHandle_t handle;
  DONE(cusolverDnCreate(&handle));
  const auto lower = CUBLAS_FILL_MODE_LOWER;
  const auto matrix = [] { return managed<float>({4, 2, 2, 1 + 9}); };
  int *info = managed<int>({7}), *pivots = managed<int>({}, 2), room = 0;
  float *a = matrix(), *b = managed<float>({8, 22}), *work = managed<float>({}, 1 << 20),
        *found = managed<float>({}, 2);
  DONE(cusolverDnSpotrf_bufferSize(handle, lower, 2, a, 2, &room));
  DONE(cusolverDnSpotrf(handle, lower, 2, a, 2, work, room, info));
  DONE(cusolverDnSpotrs(handle, lower, 2, 1, a, 2, b, 2, info));
  EXPECT(holds(a, {2, 1, 2, 3}) && holds(b, {1, 2}) && *info == 0);
  DONE(cusolverDnSgetrf(handle, 2, 2, a = managed<float>({1, 2, 4, 2}), 2, work, pivots, info));
  DONE(cusolverDnSgetrs(handle, CUBLAS_OP_N, 2, 1, a, 2, pivots, b, 2, info));
  EXPECT(holds(a, {2, 0.5, 2, 3}) && holds(b, {1, 0}) && pivots[0] == 2);
  DONE(cusolverDnSsyevd_bufferSize(handle, CUSOLVER_EIG_MODE_VECTOR, lower, 2, a, 2, found, &room));
  DONE(cusolverDnSsyevd(handle, CUSOLVER_EIG_MODE_VECTOR, lower, 2, a = managed<float>({2, 1, 1, 2}), 2,
                        found, work, room, info));
  EXPECT(holds(found, {1, 3}) && fabsf(a[0] + a[1]) < 1e-5f);
  DONE(cusolverDnSgesvd_bufferSize(handle, 2, 2, &room));
  DONE(cusolverDnSgesvd(handle, 'N', 'N', 2, 2, managed<float>({0, -5, 2, 0}), 2, found, 0, 2, 0, 2, work,
                        room, 0, info));
  EXPECT(holds(found, {5, 2}));
  DONE(cusolverDnSgeqrf_bufferSize(handle, 2, 1, a, 2, &room));
  DONE(cusolverDnSgeqrf(handle, 2, 1, a = managed<float>({3, 4}), 2, found, work, room, info));
  EXPECT(holds(a, {-5, 0.5}) && holds(found, {1.6}));
  DONE(cusolverDnDestroy(handle));
}

void products() {
  cublasHandle_t handle;
  DONE(cublasCreate(&handle));
  float **a = managed<float*>({managed<float>({1, 2, 4, 2}), managed<float>({1, 2, 2, 4})}),
        **inverse = managed<float*>({managed<float>({}, 4)});
  int *pivots = managed<int>({}, 4), *info = managed<int>({9, 9}), valid = 1;
  DONE(cublasSgetrfBatched(handle, 2, a, 2, pivots, info, 2));
  EXPECT(holds(a[0], {2, 0.5, 2, 3}) && info[0] == 0 && info[1] == 2);
  DONE(cublasSgetriBatched(handle, 2, a, 2, pivots, inverse, 2, info, 1));
  EXPECT(holds(inverse[0], {-1 / 3.f, 1 / 3.f, 2 / 3.f, -1 / 6.f}));
  a[0] = managed<float>({1, 2, 4, 2});
  DONE(cublasSgetrfBatched(handle, 2, a, 2, nullptr, info, 1));
  EXPECT(holds(a[0], {1, 2, 4, -6}));
  a[0] = managed<float>({1, 1, 1}), inverse[0] = managed<float>({1, 2, 6});
  DONE(cublasSgelsBatched(handle, CUBLAS_OP_N, 3, 1, 1, a, 3, inverse, 3, &valid, info, 1));
  EXPECT(holds(inverse[0], {3}) && valid == 0);

  half* halves = managed<half>({1.f, 2.f, 3.f, 4.f, 5.f, 6.f});
  float* c = managed<float>({1, 1, 1, 1});
  DONE(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, halves, CUDA_R_16F, 2, halves,
                    CUDA_R_16F, 2, &two, c, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  EXPECT(holds(c, {37, 46, 46, 58}));
  DONE(cublasDotEx(handle, 3, halves, CUDA_R_16F, 2, halves, CUDA_R_16F, 1, halves + 5, CUDA_R_16F,
                   CUDA_R_32F));
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && float(halves[5]) == 22);

  cublasLtHandle_t light;
  cublasLtMatmulDesc_t how;
  cublasLtMatrixLayout_t square;
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  const float *bias = managed<float>({-10, 1}), *factor = managed<float>({1, 2, 3, 4});
  DONE(cublasLtCreate(&light));
  DONE(cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  DONE(cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
  DONE(cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
  DONE(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 2, 2, 2));
  DONE(cublasLtMatmul(light, how, &one, factor, square, factor, square, &zero, c, square, c, square, nullptr,
                      nullptr, 0, 0));
  EXPECT(holds(c, {0, 11, 5, 23}));
}

void transforms() {
  cufftHandle plan;
  long long length = 4;
  size_t bytes;
  float* out = managed<float>({}, 6);
  DONE(cufftCreate(&plan));
  DONE(cufftXtMakePlanMany(plan, 1, &length, nullptr, 1, 1, CUDA_R_32F, nullptr, 1, 1, CUDA_C_32F, 1, &bytes,
                           CUDA_C_32F));
  DONE(cufftXtExec(plan, managed<float>({1, 2, 3, 4}), out, CUFFT_FORWARD));
  EXPECT(holds(out, {10, 0, -2, 2, -2, 0}));
}

int main() {
  sparse();
  dense();
  products();
  transforms();
  return verdict();
}
