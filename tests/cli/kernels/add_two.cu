__global__ void add_two(mint* values, mint length) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < length) values[index] += 2;
}
