#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"

namespace kernlink::cuda {

/// Each of these libraries in each place where CUDA's may be, starting with the loader's own path.
inline std::vector<std::string> toolkit_paths(const std::vector<std::string>& names) {
  std::vector<std::string> folders{""}, paths;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = settings::variable(variable)) folders.push_back(*root + "/lib64/");
  }
  folders.insert(folders.end(), {"/usr/local/cuda/lib64/", "/opt/cuda/lib64/"});
  for (const std::string& name : names) {
    for (const std::string& folder : folders) paths.push_back(folder + name);
  }
  return paths;
}

}  // namespace kernlink::cuda
