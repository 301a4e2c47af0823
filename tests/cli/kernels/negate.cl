__kernel void negate(__global mint* image, mint width, mint height, mint channels) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height) return;
  __global mint* pixel = image + (y * width + x) * channels;
  for (int channel = 0; channel < channels; ++channel) pixel[channel] = 255 - pixel[channel];
}
