// The peers and floors that need nvcc: peer_cuda ELEMENTS ROW... prints one line of JSON a row.
#include <cuda.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>

#include "arrays.hpp"
#include "options.hpp"

namespace {

template <class Status>
void check(Status status) {
  if (status != 0) throw std::runtime_error("CUDA error " + std::to_string(status));
}

float* on_device(std::int64_t count) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  return data;
}

float element(const float* data, std::int64_t index) {
  float value = 0;
  check(cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

__global__ void add_two(float* a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] += 2;
}

void launch() {
  constexpr int launches = 10000;
  float* a = on_device(100);
  int n = 100;
  check(cudaMemset(a, 0, n * sizeof(float)));
  check(cudaDeviceSynchronize());
  CUfunction function = nullptr;
  CUstream stream = nullptr;
  check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(add_two)));
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  void* arguments[] = {&a, &n};
  const auto work = [&] {
    for (int index = 0; index < launches; ++index) {
      check(cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, stream, arguments, nullptr));
    }
    check(cuStreamSynchronize(stream));
  };
  bench::measure("launch", work, [&] { bench::require_close(element(a, 99), 2 * launches); }, launches);
}

constexpr int tree_steps = 1023, tree_threads = 256;

/// Cox, Ross and Rubinstein's tree in shared memory, with one block for each put. Two rows of values take
/// turns, so that a step needs one barrier.
__global__ void __launch_bounds__(tree_threads) american_puts(const bench::Put* puts, double* out) {
  // A step's prices are every other power of `up`, so the even and the odd ones each have a row of gains.
  __shared__ double values[2][tree_steps + 1], gains[2][tree_steps + 1];
  const bench::Put put = puts[blockIdx.x];
  const double time = put.expiry / tree_steps, log_up = put.volatility * sqrt(time);
  const double up = exp(log_up), growth = exp(put.rate * time);
  const double chance = (growth - 1 / up) / (up - 1 / up);
  const double rise = chance / growth, fall = (1 - chance) / growth;

  for (int node = threadIdx.x; node <= tree_steps; node += tree_threads) {
    const double price = put.spot * exp(log_up * (2 * node - tree_steps));
    gains[0][node] = put.strike - price;
    gains[1][node] = put.strike - price * up;
    values[0][node] = fmax(gains[0][node], 0.0);
  }
  for (int done = 1; done <= tree_steps; ++done) {
    __syncthreads();
    const double* later = values[(done - 1) % 2];
    const double* gain = gains[done % 2] + done / 2;
    for (int node = threadIdx.x; node <= tree_steps - done; node += tree_threads)
      values[done % 2][node] = fmax(rise * later[node + 1] + fall * later[node], gain[node]);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = values[tree_steps % 2][0];
}

/// As in Kernlink's row, the terms start on the device and the values end there.
void american(std::int64_t count) {
  std::vector<bench::Put> book(count);
  for (std::int64_t index = 0; index < count; ++index) book[index] = bench::put_at(index);
  bench::Put* puts = nullptr;
  double* out = nullptr;
  check(cudaMalloc(&puts, count * sizeof(bench::Put)));
  check(cudaMalloc(&out, count * sizeof(double)));
  check(cudaMemcpy(puts, book.data(), count * sizeof(bench::Put), cudaMemcpyHostToDevice));
  const auto work = [&] {
    american_puts<<<static_cast<unsigned>(count), tree_threads>>>(puts, out);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  };
  bench::measure("american", work, [&] {
    std::vector<double> values(count);
    check(cudaMemcpy(values.data(), out, count * sizeof(double), cudaMemcpyDeviceToHost));
    bench::check_americans(values.data(), count);
  });
  check(cudaFree(puts));
  check(cudaFree(out));
}

void on_random_data(const std::string& row, std::int64_t count) {
  const std::size_t bytes = count * sizeof(float);
  float *host = nullptr, *a = on_device(count), *out = on_device(count);
  check(cudaMallocHost(&host, bytes));
  bench::fill_random(host, count, 0);
  check(cudaMemcpy(a, host, bytes, cudaMemcpyHostToDevice));
  const auto copied = [&] { bench::require_close(element(out, count - 1), bench::random_at(count - 1, 0)); };
  if (row == "sum") {
    std::size_t scratch_bytes = 0;
    const int items = static_cast<int>(count);
    check(cub::DeviceReduce::Sum(nullptr, scratch_bytes, a, out, items));
    const auto work = [&] {
      check(cub::DeviceReduce::Sum(out + 1024, scratch_bytes, a, out, items));
      check(cudaDeviceSynchronize());
    };
    bench::measure(row, work,
                   [&] { bench::require_close(element(out, 0), std::accumulate(host, host + count, 0.0)); });
  } else if (row == "scan" || row == "sort") {
    std::size_t scratch_bytes = 0;
    const auto run = [&, items = static_cast<int>(count)](void* scratch) {
      check(row == "scan" ? cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, a, out, items)
                          : cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, a, out, items));
      check(cudaDeviceSynchronize());
    };
    run(nullptr);
    float* scratch = on_device(static_cast<std::int64_t>(scratch_bytes / sizeof(float)) + 1);
    bench::measure(
        row, [&] { run(scratch); },
        [&] {
          check(cudaMemcpy(host, out, bytes, cudaMemcpyDeviceToHost));
          (row == "scan" ? bench::check_scan : bench::check_sort)(host, count);
        });
    check(cudaFree(scratch));
  } else if (row == "copy") {
    const auto work = [&] {
      check(cudaMemcpy(out, a, bytes, cudaMemcpyDeviceToDevice));
      check(cudaDeviceSynchronize());
    };
    bench::measure(row, work, copied);
  } else if (row == "spill") {
    // Both directions at once.
    float* back = nullptr;
    cudaStream_t up = nullptr, down = nullptr;
    check(cudaMallocHost(&back, bytes));
    check(cudaStreamCreate(&up));
    check(cudaStreamCreate(&down));
    const auto work = [&] {
      check(cudaMemcpyAsync(out, host, bytes, cudaMemcpyHostToDevice, up));
      check(cudaMemcpyAsync(back, a, bytes, cudaMemcpyDeviceToHost, down));
      check(cudaDeviceSynchronize());
    };
    bench::measure(row, work, copied);
    check(cudaFreeHost(back));
  } else {
    const auto work = [&] {
      check(cudaMemcpy(out, host, bytes, cudaMemcpyHostToDevice));
      check(cudaMemcpy(host, out, bytes, cudaMemcpyDeviceToHost));
    };
    bench::measure(row, work, copied);
  }
  check(cudaFree(a));
  check(cudaFree(out));
  check(cudaFreeHost(host));
}

}  // namespace

int main(int count, char** arguments) {
  for (int index = 2; index < count; ++index) {
    const std::string row = arguments[index];
    if (row == "start") {
      // A context and one result, with no compiler and no library.
      float* a = on_device(1);
      const float three = 3;
      check(cudaMemcpy(a, &three, sizeof three, cudaMemcpyHostToDevice));
      add_two<<<1, 1>>>(a, 1);
      std::printf("%g\n", element(a, 0));
      std::fflush(stdout);
    } else if (row == "launch") {
      launch();
    } else if (row == "american") {
      american(std::stoll(arguments[1]));
    } else {
      on_random_data(row, std::stoll(arguments[1]));
    }
  }
}
