#include "programs/toolkit.hpp"

#include <fstream>

#include "backends/cpu/workspace.hpp"
#include "base/files.hpp"
#include "base/host_memory.hpp"
#include "base/settings.hpp"
#include "base/shape.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "device/elf.hpp"
#include "kernlink/detail/subprocess.hpp"
#include "programs/device_file.hpp"

namespace kernlink::programs {
namespace {

namespace fs = std::filesystem;

constexpr auto program_headers = std::to_array<StandIn>({
    {"__kl_program.h", "programs/headers/program.cuh"},
    {"__kl_prelude.h", "programs/headers/prelude_place.cuh"},
    {"__kl_version.h", "backends/cpu/language/version.cuh"},
    {"__kl_vector_types.h", "backends/cpu/language/vector_types.cuh"},
    {"__kl_texture_types.h", "backends/cpu/language/texture_types.cuh"},
    {"__kl_types.h", "programs/headers/types.cuh"},
    {"__kl_attributes.h", "programs/headers/attributes.cuh"},
    {"__kl_graphs.h", "programs/headers/graphs.cuh"},
    {"__kl_errors.def", "programs/headers/errors.cuh"},
    {"__kl_calls.h", "programs/headers/calls.cuh"},
    {"__kl_launching.h", "programs/headers/launching.cuh"},
    {"__kl_references.h", "programs/headers/references.cuh"},
    {"cuda_runtime.h cuda_runtime_api.h driver_types.h builtin_types.h vector_types.h "
     "vector_functions.h "
     "device_launch_parameters.h device_functions.h math_functions.h texture_types.h surface_types.h "
     "driver_functions.h channel_descriptor.h cuda_profiler_api.h cuda_device_runtime_api.h host_defines.h "
     "device_atomic_functions.h cuda_texture_types.h library_types.h",
     "programs/headers/runtime.cuh"},
    {"__kl_driver_types.h", "programs/headers/driver_types.cuh"},
    {"__kl_driver_calls.h", "programs/headers/driver_calls.cuh"},
    {"__kl_driver_textures.h", "programs/headers/driver_textures.cuh"},
    {"cuda.h", "programs/headers/driver.cuh"},
    {"nvrtc.h", "programs/headers/nvrtc.cuh"},
    {"__kl_library.h", "programs/headers/library.cuh"},
    {"cublas_v2.h cublas_api.h", "programs/headers/blas.cuh"},
    {"__kl_blas_batches.h", "programs/headers/blas_batches.cuh"},
    {"__kl_blas_mixed.h", "programs/headers/blas_mixed.cuh"},
    {"__kl_mixed_product.h", "programs/headers/mixed_product.cuh"},
    {"cublasLt.h", "programs/headers/blas_lt.cuh"},
    {"cublasXt.h", "programs/headers/blas_xt.cuh"},
    {"cusolverDn.h cusolver_common.h", "programs/headers/solver.cuh"},
    {"__kl_sparse_calls.h", "programs/headers/sparse_calls.cuh"},
    {"cusparse.h cusparse_v2.h", "programs/headers/sparse.cuh"},
    {"cufft.h", "programs/headers/fft.cuh"},
    {"cufftXt.h", "programs/headers/fft_xt.cuh"},
    {"curand.h", "programs/headers/random.cuh"},
    {"curand_kernel.h", "programs/headers/random_states.cuh"},
    {"cub/block/block_reduce.cuh cub/block/block_scan.cuh cub/block/block_load.cuh cub/block/block_store.cuh "
     "cub/warp/warp_reduce.cuh cub/warp/warp_scan.cuh cub/util_type.cuh",
     "programs/headers/cub_block.cuh"},
    {"cub/cub.cuh cub/device/device_reduce.cuh cub/device/device_scan.cuh cub/device/device_select.cuh",
     "programs/headers/cub_device.cuh"},
    {"nvToolsExt.h nvtx3/nvToolsExt.h", "programs/headers/ranges.cuh"},
    {"thrust/system/cpp/memory_resource.h", "programs/headers/thrust_memory.cuh"},
    {"thrust/system/cpp/detail/malloc_and_free.h", "programs/headers/thrust_malloc.cuh"},
    {"thrust/system/cuda/execution_policy.h", "programs/headers/thrust_policy.cuh"},
});

/// An installed toolkit may have these where the compiler looks, but they need its own runtime. Each becomes
/// an `#include` that fails, since `#error` does not stop a compiler.
constexpr std::string_view lacking_headers =
    "cublas.h cusolverSp.h cusolverRf.h cudnn.h nccl.h npp.h nppi.h npps.h nvjpeg.h nvJitLink.h nvml.h "
    "cuda_fp8.h cuda_fp4.h cuda_gl_interop.h cuda_occupancy.h cuda/semaphore cuda/ptx";

/// The 4 is Thrust's serial back end. The rest keeps it from the toolkit's own short floats.
constexpr const char* thrusts_settings = R"(#include <cuda_runtime.h>
#define THRUST_DEVICE_SYSTEM 4
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_BF16_SUPPORT
#define CCCL_DISABLE_NVFP8_SUPPORT
)";

void write_header(const fs::path& path, std::string_view text) {
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  if (!(std::ofstream(path) << "#pragma GCC system_header\n" << text << std::flush))
    fail<FileError>("cannot write {}", path.string());
}

std::optional<fs::path> thrusts_folder() {
  const fs::path toolkit = settings::variable("CUDA_HOME").value_or("/usr/local/cuda");
  for (const fs::path& folder : {toolkit / "include/cccl", toolkit / "include",
                                 fs::path("/usr/local/include"), fs::path("/usr/include")}) {
    if (std::error_code ignored; exists(folder / "thrust/version.h", ignored)) return folder;
  }
  return {};
}

/// Thrust and libcu++ must take the compiler for a plain one, so each of their public headers gets a wrapper
/// that hides CUDA's macros from it.
void wrap_thrust(const fs::path& folder) {
  const std::optional<fs::path> installed = thrusts_folder();
  if (!installed) return;
  std::error_code error;
  create_directories(folder / "installed", error);
  for (const char* name : {"thrust", "cuda", "nv"}) {
    if (exists(*installed / name, error))
      create_directory_symlink(*installed / name, folder / "installed" / name, error);
  }
  for (const char* part : {"thrust", "thrust/iterator", "thrust/random", "cuda/std"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(*installed / part, error)) {
      const fs::path name = part / entry.path().filename();
      if (!entry.is_regular_file(error) || name.filename().string().starts_with("__")) continue;
      std::string before = thrusts_settings, after;
      for (const char* macro : {"__CUDACC__", "__CUDA_ARCH__", "__NVCC__"}) {
        before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro);
        after += fmt::format("#pragma pop_macro(\"{}\")\n", macro);
      }
      if (name == "thrust/execution_policy.h") after += "#include <thrust/system/cuda/execution_policy.h>\n";
      // With Thrust's back end for CUDA, these come unasked.
      if (name.string().starts_with("thrust/device_"))
        after += "#include <thrust/extrema.h>\n#include <thrust/system_error.h>\n";
      write_header(folder / name, fmt::format("{}#include <installed/{}>\n{}", before, name.string(), after));
    }
  }
}

/// A program that links with this library is given the name of Kernlink's own to load, with its whole path.
void write_link_stub(const fs::path& path) {
  const std::string library = read_file(own_library_path(), max_bytes);
  std::string source;
  for (const std::string_view name : ElfFile(library).exports()) {
    if (name.starts_with("kernlink_tls_")) {
      source += fmt::format("__thread char {};\n", name);
    } else if (name.starts_with("kernlink_")) {
      source += fmt::format("void {}() {{}}\n", name);
    }
  }
  const cpu::Workspace workspace(false);
  const detail::Outcome outcome = detail::run_program({device_compiler().program(), "-shared", "-fPIC", "-xc",
                                                       workspace.write("stub.c", source), "-Xlinker",
                                                       "-soname=" + own_library_path().string(), "-o", path});
  if (!outcome.succeeded) fail<FileError>("cannot write {}: {}", path.string(), outcome.output);
}

}  // namespace

void write_headers(const fs::path& folder) {
  wrap_thrust(folder);
  for (const std::string_view name : split(lacking_headers, ' '))
    write_header(folder / name, fmt::format("#include <{}, which kernlink cc does not have>\n", name));
  for (const auto& [name, text] : headers_of({program_headers, cpu::Workspace::own_headers()}))
    write_header(folder / name, text);
}

void write_toolkit(const fs::path& folder, const fs::path& command) try {
  // A real toolkit must not be written over.
  if (exists(folder) && !is_empty(folder) && !exists(folder / "include/__kl_program.h"))
    fail<FileError>("cc: {} has other files in it; name a new or an empty folder", folder.string());
  const auto link = [&](const fs::path& target, const fs::path& name) {
    create_directories((folder / name).parent_path());
    remove(folder / name);
    create_symlink(target, folder / name);
  };
  write_headers(folder / "include");
  link(command, "bin/nvcc");
  link("lib64", "lib");
  for (const std::string_view name :
       split("cuda cublas cublasLt cufft curand cusparse cusolver nvrtc nvToolsExt", ' '))
    link("libcudart.so", fmt::format("lib64/lib{}.so", name));
  for (const std::string_view name :
       split("cudart_static cudadevrt culibos cublas_static cufft_static curand_static", ' '))
    link("libcudart.so", fmt::format("lib64/lib{}.a", name));
  // CMake takes a toolkit without the first for a broken one. Builds copy the others for NVRTC, which needs
  // none here.
  for (const char* name : {"nvvm/libdevice", "include/cccl/nv", "include/cccl/cuda"})
    create_directories(folder / name);
  write_link_stub(folder / "lib64/libkernlink_stub.so");
  // A Makefile may link with gcc, which leaves out the C++ library.
  replace_file(folder / "lib64/libcudart.so", Durability::cached,
               [](std::FILE* out) { std::fputs("INPUT(libkernlink_stub.so -lstdc++)\n", out); });
} catch (const fs::filesystem_error& error) {
  fail<FileError>("cc: cannot write {}: {}", error.path1().string(), error.code().message());
}

}  // namespace kernlink::programs
