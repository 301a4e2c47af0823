// NVIDIA's image library: peer_npp PIXELS ROW... prints one line of JSON a row.
#include <npp.h>

#include "images.hpp"

namespace {

template <class Status>
void check(Status status) {
  if (status != 0) throw std::runtime_error("CUDA or NPP error " + std::to_string(status));
}

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* data = nullptr;
  check(cudaMalloc(&data, values.size() * sizeof(T)));
  check(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return data;
}

NppStreamContext default_stream() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

template <class T>
void measure_row(const std::string& name, const bench::ImageRow& row) {
  std::vector<T> host(row.count());
  T *out = uploaded(host), *between = uploaded(host);
  row.fill(host.data());
  T* in = uploaded(host);
  const Npp32f* weights = uploaded(row.weights);
  const Npp8u* mask = uploaded(std::vector<Npp8u>(row.weights.size(), 1));
  const int step = row.side * row.channels * sizeof(T);
  const NppiSize size{row.side, row.side}, taps{row.taps, row.taps};
  const NppiPoint centre{row.taps / 2, row.taps / 2};
  const NppStreamContext stream = default_stream();
  const auto call = [&](auto function, auto... filter) {
    check(function(in, step, size, {0, 0}, out, step, size, filter..., NPP_BORDER_REPLICATE, stream));
    check(cudaDeviceSynchronize());
  };
  const auto work = [&] {
    if constexpr (sizeof(T) == 4) {
      if (row.operation == "convolve") return call(nppiFilterBorder_32f_C1R_Ctx, weights, taps, centre);
      const NppiRect whole{0, 0, row.side, row.side};
      const auto [x, y] = row.rotation();
      const double back[2][3]{{x[0], x[1], x[2]}, {y[0], y[1], y[2]}};
      check(nppiWarpAffineBack_32f_C1R_Ctx(in, size, step, whole, out, step, whole, back, NPPI_INTER_LINEAR,
                                           stream));
      check(cudaDeviceSynchronize());
    } else if (row.operation == "convolve") {
      call(nppiFilterBorder32f_8u_C3R_Ctx, weights, taps, centre);
    } else if (row.operation == "box") {
      call(nppiFilterBoxBorder_8u_C3R_Ctx, taps, centre);
    } else if (row.taps == 3) {
      call(nppiErode3x3Border_8u_C3R_Ctx);
    } else {
      // A pass along each axis is many times as quick as one with the whole square.
      check(nppiErodeBorder_8u_C3R_Ctx(in, step, size, {0, 0}, between, step, size, mask, {row.taps, 1},
                                       {centre.x, 0}, NPP_BORDER_REPLICATE, stream));
      check(nppiErodeBorder_8u_C3R_Ctx(between, step, size, {0, 0}, out, step, size, mask, {1, row.taps},
                                       {0, centre.y}, NPP_BORDER_REPLICATE, stream));
      check(cudaDeviceSynchronize());
    }
  };
  bench::measure(name, work, [&] {
    check(cudaMemcpy(host.data(), out, host.size() * sizeof(T), cudaMemcpyDeviceToHost));
    row.check(host.data());
  });
  check(cudaFree(in));
  check(cudaFree(between));
  check(cudaFree(out));
}

}  // namespace

int main(int count, char** arguments) {
  for (int index = 2; index < count; ++index) {
    const bench::ImageRow row(arguments[index], std::stoll(arguments[1]));
    row.channels == 1 ? measure_row<Npp32f>(arguments[index], row)
                      : measure_row<Npp8u>(arguments[index], row);
  }
}
