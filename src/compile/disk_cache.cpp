#include "compile/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"

// An entry is the digest of its key and body, and then the body, which is CBOR.
namespace kernlink {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view extension = ".klbin";

std::string serialize(const Binary& binary) {
  json parameters = json::array();
  for (const Parameter& each : binary.parameters) {
    parameters.push_back({each.name, each.type, each.kind, each.dtype ? each.dtype->name() : "", each.size,
                          each.alignment, each.writable});
  }
  const json body{json::binary({binary.image.begin(), binary.image.end()}), binary.symbol, binary.log,
                  parameters, binary.cooperative};
  std::string bytes;
  json::to_cbor(body, bytes);
  return bytes;
}

Binary deserialize(std::string_view bytes) {
  const json body = json::from_cbor(bytes);
  const auto& image = body.at(0).get_binary();
  Binary binary{.image = {image.begin(), image.end()},
                .symbol = body.at(1),
                .parameters = {},
                .log = body.at(2),
                .cooperative = body.at(4)};
  for (const json& each : body.at(3)) {
    const std::string dtype = each.at(3);
    binary.parameters.push_back({each.at(0), each.at(1), each.at(2),
                                 dtype.empty() ? std::nullopt : std::optional<DType>(dtype), each.at(4),
                                 each.at(5), each.at(6)});
  }
  return binary;
}

std::string checksum(const std::string& key, std::string_view body) { return digest(key + digest(body)); }

}  // namespace

std::optional<Binary> DiskCache::find(const std::string& key) const {
  const fs::path path = entry(key);
  // An entry is code that will run in this process.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_uid != geteuid()) return {};
  try {
    const std::string bytes = read_file(path, max_bytes_);
    const std::size_t header = std::min(bytes.size(), digest("").size());
    const std::string_view body = std::string_view(bytes).substr(header);
    if (bytes.substr(0, header) != checksum(key, body)) return {};
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return deserialize(body);
  } catch (const FileError&) {
    return {};
  }
}

void DiskCache::store(const std::string& key, const Binary& binary) const {
  const std::string body = serialize(binary);
  const std::string bytes = checksum(key, body) + body;
  std::error_code ignored;
  if (fs::create_directories(folder_, ignored)) fs::permissions(folder_, fs::perms::owner_all, ignored);
  try {
    replace_file(entry(key), Durability::cached,
                 [&](std::FILE* file) { std::fwrite(bytes.data(), 1, bytes.size(), file); });
  } catch (const FileError&) {
    return;
  }
  prune();
}

fs::path DiskCache::entry(const std::string& key) const { return folder_ / (key + std::string(extension)); }

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder_, error), end; !error && at != end; at.increment(error)) {
    struct stat status{};
    if (at->path().extension() != extension || stat(at->path().c_str(), &status) != 0) continue;
    entries.push_back(
        {status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec, status.st_size, at->path()});
  }
  return entries;
}

CacheInfo DiskCache::info() const {
  CacheInfo info{.folder = folder_, .limit_bytes = max_bytes_};
  for (const Entry& entry : entries()) ++info.entries, info.bytes += entry.bytes;
  return info;
}

void DiskCache::clear() const {
  for (const Entry& entry : entries()) {
    std::error_code error;
    fs::remove(entry.path, error);
    if (error) fail<FileError>("cannot remove {}: {}", entry.path.string(), error.message());
  }
}

void DiskCache::prune() const {
  std::vector<Entry> entries = this->entries();
  std::int64_t total = 0;
  for (const Entry& entry : entries) total += entry.bytes;
  std::error_code error;
  if (total <= max_bytes_) return;
  std::ranges::sort(entries, {}, &Entry::last_use);
  for (const auto& [time, size, path] : entries) {
    if (total <= max_bytes_ / 4 * 3) break;
    fs::remove(path, error);
    total -= size;
  }
}

CacheInfo cache_info() {
  const auto folder = settings::cache_directory();
  return folder ? DiskCache(*folder).info() : CacheInfo();
}

void clear_cache() {
  if (const auto folder = settings::cache_directory()) DiskCache(*folder).clear();
}

}  // namespace kernlink
