#include "batch.hpp"

#include <glob.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <utility>

#include "kernlink/detail/operations.hpp"
#include "progress.hpp"

namespace cli {
namespace {

std::vector<std::filesystem::path> matches_of(const std::string& pattern) {
  if (pattern.find("**") != pattern.npos)
    throw kl::ArgumentError(
        fmt::format("{}: `**` is not supported; name each depth, as in 'scans/{{,*/,*/*/}}*.png'", pattern));
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE, nullptr, &found);
  std::vector<std::filesystem::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::error_code ignored;
  std::erase_if(paths, [&](const auto& path) { return std::filesystem::is_directory(path, ignored); });
  if (paths.empty()) throw kl::FileError(fmt::format("no file matches {}", pattern));
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

}  // namespace

bool is_pattern(const std::string& word) {
  std::error_code ignored;
  return word.find_first_of("*?[{") != word.npos && !std::filesystem::exists(word, ignored);
}

std::vector<Item> match_files(const std::vector<std::pair<std::string, std::string>>& patterns) {
  std::vector<Item> items;
  for (const auto& path : matches_of(patterns[0].second))
    items.push_back({path.stem(), {{patterns[0].first, path}}});
  for (const auto& [variable, pattern] : std::span(patterns).subspan(1)) {
    std::multimap<std::string, std::filesystem::path> by_name;
    for (const auto& path : matches_of(pattern)) by_name.emplace(path.stem(), path);
    for (Item& item : items) {
      const std::size_t count = by_name.count(item.name);
      if (count == 1) item.files.emplace_back(variable, by_name.find(item.name)->second);
      if (count != 1)
        item.problem = fmt::format("{} has {} files called {}, not one", pattern, count, item.name);
    }
  }
  return items;
}

std::size_t run_batch(const std::vector<Item>& items, const std::vector<kl::Device>& devices,
                      const std::function<std::string(const Item&)>& work,
                      const std::function<void(const std::string&)>& emit) {
  std::vector<std::optional<std::string>> results(items.size());
  // Each holds one item's pictures, which bounds the memory.
  const std::size_t workers = std::min(
      std::max<std::size_t>(std::clamp(std::thread::hardware_concurrency(), 3U, 16U), 3 * devices.size()),
      items.size());
  std::atomic<std::size_t> next = workers;
  std::size_t done = 0, emitted = 0, failures = 0;
  std::mutex mutex;
  const auto worker = [&](std::size_t first) {
    if (!devices.empty()) kl::detail::set_thread_device(devices[first % devices.size()]);
    for (std::size_t index = first; index < items.size(); index = next++) {
      std::string result, problem = items[index].problem;
      try {
        if (problem.empty()) result = work(items[index]);
      } catch (const std::exception& error) {
        problem = error.what();
      }
      const std::lock_guard lock(mutex);
      clear_progress();
      const std::string path = items[index].files[0].second;
      if (!problem.empty())
        report(problem.find(path) != problem.npos ? problem : fmt::format("{}: {}", path, problem));
      failures += problem.empty() ? 0 : 1;
      results[index] = std::move(result);
      for (; emitted < items.size() && results[emitted]; ++emitted)
        emit(std::exchange(*results[emitted], {}));
      draw_progress(static_cast<std::int64_t>(++done), std::ssize(items));
    }
  };
  draw_progress(0, std::ssize(items));
  {
    std::vector<std::jthread> threads(workers);
    for (std::size_t index = 0; index < workers; ++index) threads[index] = std::jthread(worker, index);
  }
  clear_progress();
  return failures;
}

}  // namespace cli
