__global__ void keep(T* data) {}
