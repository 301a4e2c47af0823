#include "kernels/kernel_file.hpp"

#include "base/error.hpp"
#include "compile/dialect.hpp"
#include "queue/context.hpp"
#include "support/devices.hpp"

namespace {

class KernelFiles : public support::DeviceTest {};
ON_EACH_DEVICE(KernelFiles);

/// Compiles a library file after `definitions`, with a kernel that does nothing.
void compile_kernel_file(const kl::Device& device, std::string_view file, const std::string& definitions,
                         int group = 1) {
  kl::Context& context = kl::Context::of(device);
  const std::string prelude = kl::builtin_prelude(context.info(), {.group = group});
  const std::string source = kl::kernel_file_source(file, prelude + definitions) +
                             "KL_KERNEL void kl_main(KL_GLOBAL int* out) { *out = 0; }\n";
  context.prepare_builtin({"probe", {.source = source, .entry = "kl_main"}});
}

TEST_P(KernelFiles, AMissingParameterIsAnErrorThatNamesIt) {
  const std::string type = "typedef float Number;\n", macro = "#define IS_COMPLEX 0\n";
  compile_kernel_file(device(), "kernels/products.kl", type + macro);
  // Without their checks both would compile: `#if` takes an unknown name as 0, and only macros use the type.
  EXPECT_ERROR(kl::Error, compile_kernel_file(device(), "kernels/products.kl", type),
               "kernels/products.kl needs its parameter IS_COMPLEX");
  EXPECT_ERROR(kl::Error, compile_kernel_file(device(), "kernels/products.kl", macro), "Number");
}

TEST_P(KernelFiles, AParameterWithArgumentsMayBeAFunction) {
  const std::string type = "typedef int Value;\n";
  compile_kernel_file(device(), "kernels/lanes.kl",
                      type + "KL_FUNCTION int COMBINE(int a, int b) { return a + b; }\n");
  // NVIDIA's OpenCL only warns of a function that is not declared, until a kernel calls it.
  if (device().info().language == kl::Language::opencl) return;
  EXPECT_ERROR(kl::Error, compile_kernel_file(device(), "kernels/lanes.kl", type), "COMBINE");
}

TEST_P(KernelFiles, AConditionalParameterIsNeededOnlyWhereItsConditionHolds) {
  std::string definitions = "typedef int In;\ntypedef int Staged;\ntypedef int Offset;\n";
  definitions += "typedef int Out;\n#define FUSED_INPUT 0\n#define FUSED_OUTPUT 0\n";
  for (const char* name :
       {"WIDTH", "HEIGHT", "FOLDED", "DEEP", "STAGED_ROWS", "STAGED_COLUMNS", "PITCH", "PACK", "DOWN"})
    definitions += fmt::format("#define {} 1\n", name);
  EXPECT_ERROR(kl::Error, compile_kernel_file(device(), "kernels/tile_load.kl", definitions),
               "kernels/padding.kl needs its parameter CHANNELS");
  definitions += "#define CHANNELS 1\n";
  compile_kernel_file(device(), "kernels/tile_load.kl", definitions);
  EXPECT_ERROR(kl::Error, compile_kernel_file(device(), "kernels/tile_load.kl", definitions, 32),
               "kernels/tile_load.kl needs its parameter ALIGNED");
}

}  // namespace
