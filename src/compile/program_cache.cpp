#include "compile/program_cache.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/trace.hpp"
#include "compile/disk_cache.hpp"
#include "kernlink/error.hpp"

namespace kernlink {
namespace {

constexpr std::size_t max_builtins = 1024;
/// Changes with the layout of an entry, or the meaning of a request.
constexpr int cache_format = 1;

std::string cache_key(const Backend& backend, const CompileRequest& request) {
  const std::string_view end("\0", 1);
  return digest(fmt::format("{} {} {}\n{}\n{}\n{}\n{}\n{}", cache_format, KERNLINK_VERSION,
                            static_cast<int>(request.subject), backend.compiler_identity(), request.entry,
                            fmt::join(request.include_dirs, end), fmt::join(request.options, end),
                            digest(request.source)));
}

}  // namespace

std::shared_ptr<Program> ProgramCache::build(Backend& backend, const ProgramSource& source) {
  const auto load = [&](const Binary& binary) {
    return std::make_shared<Program>(Program{source.name, binary.symbol, binary.parameters, binary.log,
                                             backend.load(source.request, binary, source.name)});
  };
  const auto step = [&](std::string_view verb, const auto& work) {
    traced(backend.info().name, [&] { return fmt::format("{} {}", verb, source.name); }, work);
  };
  const auto folder = source.cacheable ? settings::cache_directory() : std::nullopt;
  const std::string key = cache_key(backend, source.request);
  std::shared_ptr<Program> program;
  if (const auto cached = folder ? DiskCache(*folder).find(key) : std::nullopt) {
    try {
      step("load from the disk cache", [&] { program = load(*cached); });
      return program;
    } catch (const DeviceError&) {
      // A driver may refuse what its predecessor made, without a new version number. That is a miss.
    }
  }
  step("compile", [&] {
    Binary binary;
    try {
      binary = backend.compile(source.request);
    } catch (const CompileError& error) {
      throw CompileError(
          fmt::format("{} does not compile for {}:\n{}", source.name, backend.info().name, error.what()));
    }
    ++compiles_;
    program = load(binary);
    if (folder) DiskCache(*folder).store(key, binary);
  });
  return program;
}

std::shared_ptr<Program> ProgramCache::builtin(Backend& backend, const std::string& key,
                                               const std::function<ProgramSource()>& generate) {
  {
    const Lock lock(mutex_);
    if (const auto found = builtins_.find(key); found != builtins_.end()) {
      found->second.last_use = ++clock_;
      return found->second.program;
    }
  }
  auto program = build(backend, generate());
  // Unloading waits for the device, so the evicted program outlives the lock.
  std::shared_ptr<Program> evicted;
  const Lock lock(mutex_);
  if (builtins_.size() >= max_builtins) {
    const auto oldest =
        std::ranges::min_element(builtins_, {}, [](const auto& entry) { return entry.second.last_use; });
    evicted = std::move(oldest->second.program);
    builtins_.erase(oldest);
  }
  builtins_.try_emplace(key, Entry{program, ++clock_});
  return program;
}

}  // namespace kernlink
