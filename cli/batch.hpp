#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "errors.hpp"
#include "kernlink/device.hpp"

// One expression on many files.
namespace cli {

struct Item {
  /// What `{name}` stands for: a file's name without its folder and extension.
  std::string name;
  /// The file for each variable that was given a pattern.
  std::vector<std::pair<std::string, std::filesystem::path>> files;
  /// Why it cannot be done, if a pattern has no file of that name.
  std::string problem = {};
};

bool is_pattern(const std::string& word);
/// The files that match the first pattern, in order, each with those of the same name that match the others.
/// Throws FileError for a pattern that matches nothing.
std::vector<Item> match_files(const std::vector<std::pair<std::string, std::string>>& patterns);

/// Runs `work` on several items at once, so that one is decoded while another is computed and a third
/// encoded. What each returns goes to `emit`, in order. A failure is reported, and stops nothing else.
/// Each thread has one of `devices`, if there are any, as its default. Returns how many failed.
std::size_t run_batch(const std::vector<Item>& items, const std::vector<kl::Device>& devices,
                      const std::function<std::string(const Item&)>& work,
                      const std::function<void(const std::string&)>& emit);

}  // namespace cli
