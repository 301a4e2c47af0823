__device__ int elsewhere = 40;

__device__ int lane_plus(int value) { return threadIdx.x + value; }
