#include "backends/cpu/check/access_profile.hpp"

#include <algorithm>
#include <ranges>

#include "backends/cpu/lockstep.hpp"
#include "base/shape.hpp"

namespace kernlink::cpu {
namespace {

constexpr std::int64_t sector_bytes = 32, bank_bytes = 4, bank_count = 32, widest_access = 16;
/// A longer loop between two barriers is judged by its start.
constexpr std::size_t most_uses = 1024;

std::vector<Address> distinct(std::vector<Address> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace

void AccessProfile::note(Stamp access, const Region& region, std::int64_t offset, std::int64_t size,
                         bool writes) {
  const Region::Name& name = region.name_at(offset);
  const auto [entry, is_new] = known_.try_emplace({access.code(), &name, writes});
  if (is_new && !source_.lines_of(access.code()).empty()) {
    const auto& [file, number] = source_.lines_of(access.code()).back();
    Line& line = lines_[{file, number, name.text, writes}];
    if (line.instructions.empty())
      line.pattern = {file, number, name.text, region.kind == Region::Kind::shared, writes};
    entry->second = &line.instructions.try_emplace(access.code(), 1024).first->second;
  }
  if (entry->second == nullptr) return;
  threads_ = std::max<std::size_t>(threads_, access.thread() + 1);
  std::vector<Piece>& uses = (*entry->second)[access.thread()];
  if (uses.size() < most_uses) uses.push_back({region.start + offset, std::min<std::int64_t>(size, 256)});
}

void AccessProfile::count(AccessPattern& pattern, const std::vector<Piece>& request) {
  if (request.empty()) return;
  const auto units_of = [&](std::int64_t unit) {
    std::vector<Address> units;
    for (const auto& [address, size] : request) {
      for (Address at = address / unit; at * unit < address + size; ++at) units.push_back(at);
    }
    return distinct(std::move(units));
  };
  ++pattern.requests;
  const std::vector<Address> words = units_of(bank_bytes);
  if (pattern.shared) {
    std::array<std::int64_t, bank_count> depths{};
    for (const Address word : words) ++depths[word % bank_count];
    pattern.transactions += std::ranges::max(depths);
    pattern.ideal += divided_up(std::ssize(words), bank_count);
  } else {
    pattern.transactions += std::ssize(units_of(sector_bytes));
    pattern.ideal += divided_up(std::ssize(words) * bank_bytes, sector_bytes);
  }
}

void AccessProfile::settle(Line& line, std::size_t first_thread) {
  for (std::size_t use = 0;; ++use) {
    std::vector<std::vector<Piece>> requests;
    // The host's compiler takes a vector's components one by one, where a GPU makes one access.
    std::array<Address, warp_size> vectors{};
    bool is_one_access = true;
    for (const Uses& uses : std::views::values(line.instructions)) {
      std::vector<Piece>& request = requests.emplace_back();
      for (std::size_t lane = 0; lane < warp_size; ++lane) {
        if (use >= uses[first_thread + lane].size()) continue;
        const Address vector = request.emplace_back(uses[first_thread + lane][use]).address / widest_access;
        is_one_access = is_one_access && (vectors[lane] == 0 || vectors[lane] == vector);
        vectors[lane] = vector;
      }
    }
    if (std::ranges::all_of(requests, &std::vector<Piece>::empty)) return;
    for (; is_one_access && requests.size() > 1; requests.pop_back())
      requests[0].insert(requests[0].end(), requests.back().begin(), requests.back().end());
    for (const std::vector<Piece>& request : requests) count(line.pattern, request);
  }
}

void AccessProfile::settle() {
  for (Line& line : std::views::values(lines_)) {
    for (std::size_t first = 0; first < threads_; first += warp_size) settle(line, first);
    for (Uses& uses : std::views::values(line.instructions)) {
      for (std::size_t thread = 0; thread < threads_; ++thread) uses[thread].clear();
    }
  }
  threads_ = 0;
}

std::vector<AccessPattern> AccessProfile::patterns() const {
  std::vector<AccessPattern> all;
  for (const Line& line : std::views::values(lines_)) all.push_back(line.pattern);
  return all;
}

}  // namespace kernlink::cpu
