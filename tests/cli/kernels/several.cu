__global__ void scale(float factor, const float* in, float* scaled, float* negated, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  scaled[index] = factor * in[index];
  negated[index] = -in[index];
}

__global__ void shift(float4* points, float3 by, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  float4 point = points[index];
  points[index] = make_float4(point.x + by.x, point.y + by.y, point.z + by.z, count);
}

__global__ void properties(int width, const int* first, int* out, int height, int channels, int size) {
  out[0] = width;
  out[1] = height;
  out[2] = channels;
  out[3] = size;
}

__global__ void geometry(int* out) {
  if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z > 0) return;
  out[0] = gridDim.x;
  out[1] = gridDim.y;
  out[2] = gridDim.z;
  out[3] = blockDim.x;
  out[4] = blockDim.y;
  out[5] = blockDim.z;
}

__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void greet(int number) { printf("hello %d\n", number); }

__global__ void multiply(float2* values, float2 by, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  float2 value = values[index];
  values[index] = make_float2(value.x * by.x - value.y * by.y, value.x * by.y + value.y * by.x);
}
