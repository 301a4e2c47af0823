// Answers as NVIDIA's driver does for the cards in MOCK_CARDS, such as "61,120", and the version in
// MOCK_VERSION. It keeps memory and refuses the code and launches that such a card would, but runs no kernel.
#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

enum Result {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  no_binary_for_gpu = 209,
  unsupported_ptx_version = 222,
  launch_out_of_resources = 701,
  not_supported = 801
};

int launches_since_load = 0;

int driver_version() { return std::atoi(std::getenv("MOCK_VERSION")); }

std::vector<int> cards() {
  std::vector<int> all;
  std::istringstream list(std::getenv("MOCK_CARDS"));
  for (std::string each; std::getline(list, each, ',');) all.push_back(std::stoi(each));
  return all;
}

/// The most that a block may ask for, from the table of compute capabilities in CUDA's programming guide.
int shared_bytes_of(int card) {
  const std::map<int, int> kibibytes{{35, 48}, {61, 48}, {70, 96},  {75, 64},
                                     {86, 99}, {89, 99}, {90, 227}, {120, 99}};
  return kibibytes.at(card) << 10;
}

/// A context is its card's position, plus one.
thread_local std::intptr_t current_context = 0;
int current_card() { return cards().at(current_context - 1); }

/// It stands for a module, and for the one kernel that is taken from it.
struct Kernel {
  int static_bytes = 0, registers = 32;
  int allowed_bytes = 48 << 10;

  int most_threads() const { return std::min(1024, 65536 / ((registers + 7) / 8 * 8) / 128 * 128); }
};

Result read_machine_code(const char* image, Kernel& kernel) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const int target = static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 255);
  if (target / 10 != current_card() / 10 || target > current_card()) return no_binary_for_gpu;
  const auto* sections = reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff);
  for (const Elf64_Shdr* each = sections; each != sections + header.e_shnum; ++each) {
    const std::string_view name = image + sections[header.e_shstrndx].sh_offset + each->sh_name;
    // From Hopper on, the section also counts the kibibyte that the system keeps.
    if (name.starts_with(".nv.shared.") && !name.starts_with(".nv.shared.reserved"))
      kernel.static_bytes = std::max(static_cast<int>(each->sh_size) - (target >= 90 ? 1024 : 0), 0);
    if (name != ".nv.info") continue;
    const std::string_view attributes(image + each->sh_offset, each->sh_size);
    const std::size_t count = attributes.find(std::string_view("\x04\x2f\x08\0", 4));
    if (count != attributes.npos) std::memcpy(&kernel.registers, &attributes[count + 8], sizeof(int));
  }
  kernel.allowed_bytes -= kernel.static_bytes;
  return success;
}

Result read_ptx(const char* text) {
  int major = 0, minor = 0;
  std::sscanf(std::strstr(text, ".version"), ".version %d.%d", &major, &minor);
  // PTX 8 came with CUDA 12, and PTX 9 with CUDA 13.
  if ((major + 4) * 1000 + minor * 10 > driver_version()) return unsupported_ptx_version;
  return std::atoi(std::strstr(text, ".target sm_") + 11) > current_card() ? no_binary_for_gpu : success;
}

template <class T, class Value>
Result give(T* answer, Value value) {
  *answer = static_cast<T>(value);
  return success;
}

Result copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return success;
}

}  // namespace

extern "C" {

Result cuDriverGetVersion(int* version) { return give(version, driver_version()); }
/// NVRTC asks for this, to share the driver's cache.
Result cuGetExportTable() { return not_supported; }
Result cuDeviceGetCount(int* count) { return give(count, cards().size()); }
Result cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
Result cuDeviceGetName(char* name) { return copy(name, "mock", 5); }
Result cuDeviceTotalMem_v2(std::size_t* bytes) { return give(bytes, 4LL << 30); }
Result cuDevicePrimaryCtxRetain(std::intptr_t* context, int device) { return give(context, device + 1); }
Result cuCtxGetCurrent(std::intptr_t* context) { return give(context, current_context); }
Result cuCtxSetCurrent(std::intptr_t context) { return give(&current_context, context); }

Result cuDeviceGetAttribute(int* value, int which, int device) {
  const int card = cards().at(device);
  // The clocks, the bus and the units are those of a GeForce RTX 4090.
  const std::map<int, int> attributes{{1, 1024},
                                      {2, 1024},
                                      {3, 1024},
                                      {4, 64},
                                      {5, INT32_MAX},
                                      {6, 65535},
                                      {7, 65535},
                                      {10, 32},
                                      {13, 2'520'000},
                                      {16, 128},
                                      {36, 10'501'000},
                                      {37, 384},
                                      {87, 64},
                                      {39, 1024},
                                      {75, card / 10},
                                      {76, card % 10},
                                      {97, shared_bytes_of(card)}};
  return give(value, attributes.contains(which) ? attributes.at(which) : 1 << 14);
}

Result cuMemAlloc_v2(void** address, std::size_t bytes) {
  *address = std::aligned_alloc(512, (bytes + 511) / 512 * 512);
  std::memset(*address, 0, bytes);
  return success;
}
Result cuMemFree_v2(void* address) {
  std::free(address);
  return success;
}
Result cuMemHostAlloc(void** address, std::size_t bytes) {
  return std::getenv("MOCK_REFUSES_PINNING") != nullptr ? out_of_memory : cuMemAlloc_v2(address, bytes);
}
Result cuMemHostRegister_v2() {
  return std::getenv("MOCK_REFUSES_PINNING") != nullptr ? not_supported : success;
}
Result cuMemFreeHost(void* address) { return cuMemFree_v2(address); }
Result cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t bytes) { return copy(to, from, bytes); }
Result cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes) {
  if (launches_since_load < 1000) return copy(to, from, bytes);
  // No kernel runs, so a loop that waits for one to clear a flag would never end.
  std::memset(to, 0, bytes);
  return success;
}

Result cuModuleLoadData(Kernel** module, const char* image) {
  *module = new Kernel;
  launches_since_load = 0;
  return std::strncmp(image, ELFMAG, SELFMAG) == 0 ? read_machine_code(image, **module) : read_ptx(image);
}
Result cuModuleGetFunction(Kernel** function, Kernel* module) { return give(function, module); }
Result cuFuncGetAttribute(int* value, int which, const Kernel* kernel) {
  const std::map<int, int> attributes{{0, kernel->most_threads()},
                                      {1, kernel->static_bytes},
                                      {3, 0},
                                      {4, kernel->registers},
                                      {8, kernel->allowed_bytes}};
  return give(value, attributes.at(which));
}
Result cuFuncSetAttribute(Kernel* kernel, int /*which*/, int bytes) {
  if (bytes + kernel->static_bytes > shared_bytes_of(current_card())) return invalid_value;
  return give(&kernel->allowed_bytes, bytes);
}
Result cuLaunchKernel(const Kernel* kernel, int /*grid_x*/, int grid_y, int grid_z, int x, int y, int z,
                      int shared_bytes) {
  ++launches_since_load;
  if (shared_bytes > kernel->allowed_bytes || std::max(grid_y, grid_z) > 65535) return invalid_value;
  return x * y * z > kernel->most_threads() ? launch_out_of_resources : success;
}
}

#define IDLE(name) \
  extern "C" Result name() { return success; }
// clang-format off
IDLE(cuInit) IDLE(cuGetErrorName) IDLE(cuGetErrorString) IDLE(cuCtxSynchronize) IDLE(cuStreamCreate)
IDLE(cuStreamQuery) IDLE(cuStreamWaitEvent) IDLE(cuStreamSynchronize) IDLE(cuEventCreate) IDLE(cuEventDestroy_v2)
IDLE(cuEventQuery) IDLE(cuEventRecord) IDLE(cuEventSynchronize) IDLE(cuEventElapsedTime) IDLE(cuPointerGetAttribute)
IDLE(cuMemHostUnregister) IDLE(cuDeviceCanAccessPeer) IDLE(cuCtxEnablePeerAccess) IDLE(cuMemcpyPeerAsync)
IDLE(cuMemcpy3DAsync_v2) IDLE(cuArray3DCreate_v2) IDLE(cuArrayDestroy) IDLE(cuTexObjectCreate)
IDLE(cuTexObjectDestroy) IDLE(cuSurfObjectCreate) IDLE(cuSurfObjectDestroy) IDLE(cuDeviceGetTexture1DLinearMaxWidth)
IDLE(cuModuleUnload) IDLE(cuModuleGetGlobal_v2) IDLE(cuLaunchCooperativeKernel) IDLE(cuGraphCreate)
IDLE(cuGraphDestroy) IDLE(cuGraphExecDestroy) IDLE(cuGraphLaunch) IDLE(cuGraphAddKernelNode)
IDLE(cuGraphExecKernelNodeSetParams) IDLE(cuGraphInstantiate_v2)
    // clang-format on
