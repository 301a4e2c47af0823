// Kernels that driver.cpp loads.
__constant__ int step = 2;

extern "C" __global__ void add(char, int* values, short count, double more) {
  if (threadIdx.x < count) values[threadIdx.x] += step + int(more);
}

__global__ void sample(float* __restrict__ out, cudaTextureObject_t texture) {
  *out = tex2D<float>(texture, 1.5f, 0.5f);
}
