#include "backends/cuda/toolkit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/settings.hpp"
#include "base/shared_library.hpp"

namespace kernlink::cuda {
namespace {

std::atomic<int> chosen_major = 0;

std::vector<std::string> paths_of(const std::string& name, int major) {
  std::vector<std::string> paths;
  // In a wheel this library is kernlink/lib/libkernlink.so, and NVIDIA's packages lie beside `kernlink`.
  const std::filesystem::path packages =
      own_library_path().parent_path().parent_path().parent_path() / "nvidia";
  for (const char* package : {"cu13", "cuda_nvrtc", "cublas", "cufft", "cusolver"}) {
    std::error_code ignored;
    if (const auto path = packages / package / "lib" / name; exists(path, ignored)) paths.push_back(path);
  }
  paths.push_back(name);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = settings::variable(variable)) paths.push_back(*root + "/lib64/" + name);
  }
  // NVIDIA's installers make the second of these, so that several major versions can lie side by side.
  paths.insert(paths.end(),
               {"/usr/local/cuda/lib64/" + name, fmt::format("/usr/local/cuda-{}/lib64/{}", major, name),
                "/opt/cuda/lib64/" + name});
  return paths;
}

}  // namespace

std::optional<std::string> target_option(int architecture, const std::vector<int>& known, int nvrtc_version,
                                         int driver_version) {
  const auto later = std::ranges::upper_bound(known, architecture);
  if (later == known.begin()) return {};
  const int nearest = later[-1];
  // A card that is newer than NVRTC takes PTX, but a driver reads none from an NVRTC that is newer than
  // itself.
  if (nearest != architecture && nvrtc_version <= driver_version)
    return fmt::format("--gpu-architecture=compute_{}", nearest);
  // Machine code also runs on the later cards of its own major version.
  if (nearest / 10 == architecture / 10) return fmt::format("--gpu-architecture=sm_{}", nearest);
  return {};
}

std::vector<std::string> nvrtc_paths(int major) {
  return paths_of(major == 11 ? "libnvrtc.so.11.2" : fmt::format("libnvrtc.so.{}", major), major);
}

std::vector<std::filesystem::path> header_folders(const std::filesystem::path& nvrtc) {
  const std::filesystem::path root = nvrtc.parent_path().parent_path();
  if (root.filename() != "cuda_nvrtc") return {root / "include", root / "include/cccl"};
  // Python's packages of CUDA 12 have a folder each.
  std::vector<std::filesystem::path> folders;
  for (const char* package : {"cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand"})
    folders.push_back(root.parent_path() / package / "include");
  return folders;
}

void choose_toolkit(int major) { chosen_major = major; }

std::vector<std::string> library_paths(Library library) {
  const int major = chosen_major;
  // The numbers in these two names lag behind CUDA's own.
  if (library == Library::cufft) return paths_of(fmt::format("libcufft.so.{}", major - 1), major);
  if (library == Library::cusolver)
    return paths_of(fmt::format("libcusolver.so.{}", std::max(major - 1, 11)), major);
  return paths_of(fmt::format("libcublas.so.{}", major), major);
}

std::string toolkit_advice(std::optional<int> major) {
  const int version = major.value_or(chosen_major);
  std::string toolkit = fmt::format("the toolkit of CUDA {}", version);
  if (version != 12 && version != 13) return toolkit;
  return fmt::format("{}, or Python's kernlink[cuda{}]", toolkit, version == 12 ? "12" : "");
}

}  // namespace kernlink::cuda
