// Where CUDA's libraries are, and which version of each suits a driver and its cards.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kernlink::cuda {

/// What the code is compiled for.
struct Machine {
  /// As the driver gives it: 12040 for CUDA 12.4.
  int driver_version;
  /// Each card's architecture, which is 90 for compute capability 9.0.
  std::vector<int> architectures = {};
};

/// NVRTC's option for a card, or nothing if the driver could load none of its code there. `known` has NVRTC's
/// architectures in rising order, and the versions are as a driver gives them.
std::optional<std::string> target_option(int architecture, const std::vector<int>& known, int nvrtc_version,
                                         int driver_version);

/// The places where NVRTC of one major version of CUDA may be, starting with the loader's own path.
std::vector<std::string> nvrtc_paths(int major);

/// The folders that may hold the headers of the toolkit that this NVRTC belongs to.
std::vector<std::filesystem::path> header_folders(const std::filesystem::path& nvrtc);

/// Makes `library_paths` give the libraries of this major version of CUDA, which is that of the NVRTC in use.
void choose_toolkit(int major);

enum class Library { cublas, cufft, cusolver };
std::vector<std::string> library_paths(Library library);

/// "the toolkit of CUDA 12, or Python's kernlink[cuda12]". It defaults to the chosen version.
std::string toolkit_advice(std::optional<int> major = {});

}  // namespace kernlink::cuda
