// Restores a picture. A closing fills its dark specks, a convolution smooths it, a kernel of our own blurs
// that, and a fused expression adds back what the blur took away. Usage: kernlink_demo OUTPUT [IMAGE]
#include <chrono>
#include <cstdio>
#include <kernlink/kernlink.hpp>

namespace kl = kernlink;

namespace {

// One source for both languages, so that it runs on whichever device is best.
const char* const blur_source = R"(
#ifdef USING_CUDA_FUNCTION
__global__ void blur(float* out, const float* in, int width, int height, int channels) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
#else
__kernel void blur(__global float* out, __global const float* in, int width, int height, int channels) {
  const int x = get_global_id(0), y = get_global_id(1);
#endif
  if (x >= width || y >= height) return;
  for (int c = 0; c < channels; ++c) {
    float total = 0;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        const long row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
        total += in[(row * width + column) * channels + c] * ((2 - dy * dy) * (2 - dx * dx));
      }
    }
    out[((long)y * width + x) * channels + c] = total * 0.0625f;
  }
})";

/// Rings that grow finer outward, in three colours.
kl::Array draw_picture() {
  const kl::LinspaceOptions single{.dtype = kl::float32};
  const kl::Array x = kl::linspace(-4, 4, 1600, single).reshape({1, -1, 1});
  const kl::Array y = kl::linspace(-3, 3, 1200, single).reshape({-1, 1, 1});
  const kl::Array phase = kl::linspace(0, 2, 3, single);
  return kl::as_image(0.5 + 0.3 * kl::sin(12 * (x * x + y * y) + phase));
}

kl::Array restore(const kl::Kernel& blur, const kl::Array& original) {
  const kl::Array smoothing = kl::load({0.0, 0.125, 0.0, 0.125, 0.5, 0.125, 0.0, 0.125, 0.0}).reshape({3, 3});
  const kl::Array picture = kl::image::convolve(kl::image::closing(original, 1), smoothing);
  const kl::Shape& shape = picture.shape();
  const kl::Array blurred = kl::allocate(kl::float32, shape);
  blur(blurred, picture, shape[1], shape[0], shape.size() > 2 ? shape[2] : 1);
  const kl::Array sharp = kl::clip(picture + 1.5 * (picture - blurred), 0, 1);
  kl::evaluate(sharp);
  return kl::as_image(sharp);
}

template <class Step>
void timed(const char* name, const Step& step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  kl::synchronize();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::printf("%-48s %9.3f ms\n", name, time.count());
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 2 || count > 3) {
    std::fputs("usage: kernlink_demo OUTPUT [IMAGE]\n", stderr);
    return 2;
  }
  try {
    const kl::Device device = kl::default_device();
    std::printf("device: %s (%s)\n", device.name().c_str(), device.info().model.c_str());
    const kl::Kernel blur(blur_source, {.block = {16, 16}});
    kl::Array picture, result;
    timed(count > 2 ? "read" : "draw", [&] {
      picture = count > 2 ? kl::as_image(kl::read(arguments[2], {.dtype = kl::float32})) : draw_picture();
    });
    timed("open the device and upload", [&] { picture.copy_to_device(); });
    timed("filters, kernel and expression, with compiling", [&] { result = restore(blur, picture); });
    timed("filters, kernel and expression, again", [&] { result = restore(blur, picture); });
    timed("download and write", [&] { kl::write(arguments[1], result); });
    const kl::MemoryStats stats = kl::memory_stats();
    std::printf("wrote %s, %ld x %ld (uploads: %ld, downloads: %ld)\n", arguments[1], result.shape()[1],
                result.shape()[0], stats.uploads, stats.downloads);
  } catch (const kl::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
