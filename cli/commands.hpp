#pragma once

#include <optional>
#include <string>
#include <vector>

#include "errors.hpp"
#include "kernlink/device.hpp"

// Each command takes its options as they were typed, and returns the exit status.
namespace cli {

struct InfoOptions {
  bool json = false;
};
int info(const InfoOptions& options, std::optional<kl::Device> device);

struct RunOptions {
  std::string source;
  std::vector<std::string> arguments;
  std::string kernel;
  std::optional<std::string> block;
  std::optional<std::string> threads;
  std::optional<std::string> grid;
  std::string shared = "0";
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::optional<std::string> precision;
  std::vector<std::string> outputs;
  std::optional<std::string> dtype;
  bool clip = false;
};
int run(const RunOptions& options, std::optional<kl::Device> device);

struct EvalOptions {
  std::optional<std::string> expression;
  std::vector<std::string> bindings;
  std::optional<std::string> output;
  std::optional<std::string> dtype;
  bool clip = false;
  bool list = false;
};
int eval(const EvalOptions& options, std::optional<kl::Device> device);

}  // namespace cli
