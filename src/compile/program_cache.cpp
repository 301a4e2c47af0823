#include "compile/program_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "compile/disk_cache.hpp"
#include "kernlink/error.hpp"

namespace kernlink {
namespace {

constexpr std::size_t max_builtins = 1024;
/// Changes with the layout of an entry, or the meaning of a request.
constexpr int cache_format = 2;

std::string cache_key(const Backend& backend, const CompileRequest& request) {
  const std::string_view end("\0", 1);
  std::string texts = digest(request.source) + digest(request.image) + request.symbol;
  for (const auto& [name, text] : request.headers) texts += digest(text);
  return digest(fmt::format("{} {} {} {}\n{}\n{}\n{}\n{}\n{}", cache_format, KERNLINK_VERSION,
                            static_cast<int>(request.subject), request.checked, backend.compiler_identity(),
                            request.entry, fmt::join(request.include_dirs, end),
                            fmt::join(request.options, end), texts));
}

std::optional<DiskCache> disk_cache_for(const ProgramSource& source) {
  const auto folder = source.cacheable ? settings::cache_directory() : std::nullopt;
  return folder ? std::optional(DiskCache(*folder)) : std::nullopt;
}

void step(const Backend& backend, std::string_view verb, const ProgramSource& source, const auto& work) {
  traced(backend.info().name, [&] { return fmt::format("{} {}", verb, source.name); }, work);
}

}  // namespace

void ProgramSource::refuse(std::string_view target, std::string_view log) const {
  std::string message = fmt::format("{} does not compile for {}:\n{}", name, target, log);
  std::set<std::string_view> words;
  for (const std::string_view line : split(log, '\n')) {
    for (auto at = line.begin() + std::min(line.find("error"), line.size()); at != line.end();) {
      const auto end = std::find_if_not(at, line.end(), is_name_character);
      words.emplace(at, end);
      at = std::find_if(end, line.end(), is_name_character);
    }
  }
  for (const auto& [word, note] : notes) {
    if (word.empty() || words.contains(word)) message += "\n" + note;
  }
  throw CompileError(message);
}

Prepared ProgramCache::compile(Backend& backend, ProgramSource source) {
  Binary binary;
  try {
    step(backend, "compile", source, [&] { binary = backend.compile(source.request); });
  } catch (const CompileError& error) {
    source.refuse(backend.info().name, error.what());
  }
  ++compiles_;
  if (const auto cache = disk_cache_for(source)) cache->store(cache_key(backend, source.request), binary);
  return {std::move(source), std::move(binary)};
}

Prepared ProgramCache::prepare(Backend& backend, ProgramSource source) {
  if (!source.cacheable) return compile(backend, std::move(source));
  const std::pair key(cache_key(backend, source.request), fork_generation());
  std::packaged_task<Prepared()> task([&]() -> Prepared {
    const auto cache = disk_cache_for(source);
    if (auto cached = cache ? cache->find(key.first) : std::nullopt)
      return {source, *std::move(cached), true};
    return compile(backend, source);
  });
  Lock lock(mutex_);
  const auto [entry, is_first] = under_way_.try_emplace(key, task.get_future());
  const std::shared_future<Prepared> result = entry->second;
  lock.unlock();
  if (is_first) {
    task();
    lock.lock();
    under_way_.erase(entry);
    lock.unlock();
  }
  return {std::move(source), result.get().binary, result.get().from_disk};
}

bool ProgramCache::is_on_disk(const Backend& backend, const ProgramSource& source) {
  const auto cache = disk_cache_for(source);
  return cache && cache->find(cache_key(backend, source.request));
}

Prepared ProgramCache::prepare_builtin(Backend& backend, ProgramSource source) {
  source.request.checked = backend.capabilities().checks_accesses && settings::emulates("checked");
  return prepare(backend, std::move(source));
}

std::shared_ptr<Program> ProgramCache::load(Backend& backend, const Prepared& prepared) {
  const ProgramSource& source = prepared.source;
  const Binary& binary = prepared.binary;
  std::unique_ptr<Module> module;
  try {
    step(backend, prepared.from_disk ? "load from the disk cache" : "load", source,
         [&] { module = backend.load(source.request, binary, source.name); });
  } catch (const DeviceError&) {
    if (!prepared.from_disk) throw;
    // A driver may refuse what its predecessor made, without a new version number. That is a miss.
    return load(backend, compile(backend, source));
  }
  return std::make_shared<Program>(Program{source.name, binary.symbol, binary.parameters, binary.log,
                                           std::move(module), source.request.checked});
}

std::shared_ptr<Program> ProgramCache::builtin(Backend& backend, const std::string& key,
                                               const std::function<Prepared()>& prepared) {
  {
    const Lock lock(mutex_);
    if (const auto found = builtins_.find(key); found != builtins_.end()) {
      found->second.last_use = ++clock_;
      return found->second.program;
    }
  }
  auto program = load(backend, prepared());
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
