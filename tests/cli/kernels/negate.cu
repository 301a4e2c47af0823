__global__ void negate(mint* image, mint width, mint height, mint channels) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  mint* pixel = image + (y * width + x) * channels;
  for (int channel = 0; channel < channels; ++channel) pixel[channel] = 255 - pixel[channel];
}
