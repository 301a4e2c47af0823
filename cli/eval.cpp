#include <algorithm>
#include <kernlink/kernlink.hpp>

#include "batch.hpp"
#include "commands.hpp"
#include "evaluator.hpp"
#include "literals.hpp"
#include "outputs.hpp"
#include "print.hpp"
#include "progress.hpp"
#include "tables.hpp"

namespace cli {
namespace {

constexpr std::string_view placeholder = "{name}";

/// The `NAME=VALUE` words, before any file is read.
struct Bindings {
  std::vector<std::string> names;
  std::vector<std::pair<std::string, std::string>> single, patterns;
};

bool is_list(const std::string& value) { return value.starts_with('[') && value.ends_with(']'); }

Bindings bindings_of(const std::vector<std::string>& words) {
  Bindings bindings;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (equals == word.npos || name.empty() || !std::ranges::all_of(name, fits) ||
        equals + 1 == word.size()) {
      wrong_usage("`{}` is not NAME=FILE; a pattern needs quotes, as in img='scans/*.png'", word);
    }
    if (std::ranges::count(bindings.names, name) > 0)
      wrong_usage("`{}` is given twice; for many files, give a pattern such as {}='scans/*.png'", name, name);
    bindings.names.push_back(name);
    const std::string value = word.substr(equals + 1);
    (is_pattern(value) && !is_list(value) ? bindings.patterns : bindings.single).emplace_back(name, value);
  }
  return bindings;
}

/// A large .npy file is mapped, and so may be larger than the host's memory.
kl::Array array_from(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::file_size(path, absent) > 256 << 20 ? kl::detail::map_or_read(path)
                                                              : kl::read(path);
}

kl::detail::Value value_of(const std::string& word) {
  std::error_code ignored;
  if (std::filesystem::exists(word, ignored)) return array_from(word);
  if (const auto number = parse_number(word)) return *number;
  if (const auto range = parse_range(word); range && range->last < INT64_MAX)
    return kl::arange(range->first, range->last + 1);
  if (is_list(word)) return array_in(Expression(word, {}).evaluate({}));
  return kl::read(word);
}

Variables variables_of(const Bindings& bindings) {
  Variables variables;
  for (const auto& [name, word] : bindings.single) variables[name] = value_of(word);
  return variables;
}

/// `{name}` and `{ext}` stand for those of `input`, whose own text is left as it is.
std::filesystem::path path_for(std::string_view pattern, const std::filesystem::path& input) {
  const std::string extension = input.extension();
  const std::array<std::pair<std::string_view, std::string>, 2> fields{
      {{placeholder, input.stem()}, {"{ext}", extension.substr(extension.empty() ? 0 : 1)}}};
  std::string path;
  while (!pattern.empty()) {
    const auto* field =
        std::ranges::find_if(fields, [&](const auto& each) { return pattern.starts_with(each.first); });
    path += field != fields.end() ? std::string_view(field->second) : pattern.substr(0, 1);
    pattern.remove_prefix(field != fields.end() ? field->first.size() : 1);
  }
  return path;
}

void write_result(const std::filesystem::path& path, const kl::detail::Value& value,
                  const EvalOptions& options) {
  const auto* table = std::get_if<kl::Table>(&value);
  if (table == nullptr)
    return kl::write(path, array_in(value),
                     {options.dtype, options.clip, options.quality, options.compression});
  if (extension_of(path) != ".csv") wrong_usage("-o {}: a table is written as a .csv file", path.string());
  kl::detail::write_text(path, table->csv());
}

/// Refuses outputs that would overwrite each other, or another item's input, and makes their folders.
void prepare_outputs(const std::vector<Item>& items, const std::string& pattern) {
  if (pattern.find("{ext}") == pattern.npos) kl::detail::require_writable_format(pattern);
  const auto place = [](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  std::map<std::filesystem::path, const Item*> readers, writers;
  for (const Item& item : items) {
    for (const auto& [variable, path] : item.files) readers.emplace(place(path), &item);
  }
  for (const Item& item : items) {
    const std::filesystem::path output = path_for(pattern, item.files[0].second);
    const auto [writer, is_new] = writers.emplace(place(output), &item);
    const auto reader = readers.find(writer->first);
    if (!is_new)
      wrong_usage("{} and {} would both be written to {}", writer->second->files[0].second.string(),
                  item.files[0].second.string(), output.string());
    if (reader != readers.end() && reader->second != &item)
      wrong_usage("the result of {} would replace the input {}", item.files[0].second.string(),
                  output.string());
  }
  for (const auto& [output, item] : writers) std::filesystem::create_directories(output.parent_path());
}

void print_results(const kl::detail::List& results) {
  for (const kl::detail::Value& each : results.items) {
    const auto* more = std::get_if<kl::detail::List>(&each);
    more != nullptr ? print_results(*more) : print("", array_in(each).get());
  }
}

int eval_many(const Expression& expression, const Bindings& bindings, const std::vector<kl::Device>& devices,
              const EvalOptions& options) {
  // An array settles on the device of the first thread that uses it.
  std::vector<Variables> shared(std::max<std::size_t>(devices.size(), 1));
  for (Variables& each : shared) each = variables_of(bindings);
  const std::vector<Item> items = match_files(bindings.patterns);
  const bool to_files = options.output && options.output->find(placeholder) != std::string::npos;
  const bool to_table = options.output && !to_files;
  if (to_table && extension_of(*options.output) != ".csv") {
    wrong_usage("with a pattern, -o needs {} in it, or is a .csv file for a number or a table from each",
                placeholder);
  }
  if (to_table) parse_outputs({"./" / std::filesystem::path(*options.output)});
  const auto is_table = [&](const auto& file) {
    std::error_code absent;
    return to_table && std::filesystem::equivalent(file.second, *options.output, absent);
  };
  if (std::ranges::any_of(items,
                          [&](const Item& item) { return std::ranges::any_of(item.files, is_table); })) {
    wrong_usage("the table would replace the input {}", *options.output);
  }
  if (to_files) check_format({.path = *options.output}, {1, 1}, {options.dtype});
  if (to_files) prepare_outputs(items, *options.output);
  std::vector<std::optional<kl::Table>> tables(items.size());
  const auto work = [&](const Item& item) -> std::string {
    Variables variables =
        shared[devices.empty() ? 0 : std::ranges::find(devices, kl::default_device()) - devices.begin()];
    for (const auto& [variable, path] : item.files) variables[variable] = array_from(path);
    const kl::detail::Value value = expression.evaluate(variables);
    const std::filesystem::path& file = item.files[0].second;
    if (to_files) return write_result(path_for(*options.output, file), value, options), "";
    if (const auto* own = std::get_if<kl::Table>(&value)) {
      // A device's memory is not held until the last file is done.
      kl::Table kept = *own;
      for (auto& [name, column] : kept.columns) column = kl::load(column.get());
      tables[&item - items.data()] = std::move(kept);
      return "";
    }
    const kl::Array result = array_in(value);
    if (result.size() != 1)
      wrong_usage("the result is not one number or a table; to write each to a file, give -o 'FOLDER/{}.png'",
                  placeholder);
    return fmt::format("{},{}", csv_cell(file), text_of(result.reshape({}).get()));
  };
  std::string table = "file,value\n";
  const std::size_t failures = run_batch(items, devices, work, [&](const std::string& row) {
    if (row.empty()) return;
    table += row;
    if (!to_table) std::fputs(std::exchange(table, {}).c_str(), stdout);
    std::fflush(stdout);
  });
  if (std::ranges::any_of(tables, [](const auto& each) { return each.has_value(); })) {
    table = joined_csv(items, tables);
    if (!to_table) std::fputs(table.c_str(), stdout);
  }
  if (to_table && failures < items.size()) kl::detail::write_text(*options.output, table);
  if (failures > 0) report(fmt::format("{} of {} files failed", failures, items.size()));
  return failures > 0 ? failure_status : 0;
}

}  // namespace

int eval(const EvalOptions& options, const std::vector<kl::Device>& devices) {
  if (options.list) return std::fputs(function_list().c_str(), stdout), 0;
  if (!options.expression) wrong_usage("an expression is needed\nSee `kernlink eval --help`.");
  const Bindings bindings = bindings_of(options.bindings);
  const Expression expression(std::string(trimmed(*options.expression)), bindings.names);
  if (!devices.empty()) kl::set_default_device(devices[0]);
  std::optional<std::filesystem::path> output = options.output;
  if (bindings.patterns.empty() && output) {
    const auto is_file = [](const auto& binding) {
      return !parse_number(binding.second) && !is_list(binding.second);
    };
    const auto first = std::ranges::find_if(bindings.single, is_file);
    if (first != bindings.single.end()) output = path_for(output->native(), first->second);
    if (*output != *options.output)
      std::filesystem::create_directories(std::filesystem::absolute(*output).parent_path());
    parse_outputs({"./" / *output});
  }
  if (options.source && !bindings.patterns.empty()) wrong_usage("--source takes single files, not a pattern");
  if (!bindings.patterns.empty()) return eval_many(expression, bindings, devices, options);

  const ShownProgress progress;
  const kl::detail::Value value = expression.evaluate(variables_of(bindings));
  if (options.source) return fmt::print("{}\n", kl::kernel_source(array_in(value))), 0;
  if (const auto* word = std::get_if<std::string>(&value); word != nullptr && !output)
    return std::puts(word->c_str()), 0;
  if (const auto* several = std::get_if<kl::detail::List>(&value);
      several != nullptr && are_results(*several) && !output)
    return print_results(*several), 0;
  if (const auto* type = std::get_if<kl::DType>(&value); type != nullptr && !output)
    return std::puts(type->name().c_str()), 0;
  const auto* table = std::get_if<kl::Table>(&value);
  if (table != nullptr && !output) return std::fputs(table->csv().c_str(), stdout), 0;
  if (!output) return print("", array_in(value).get()), 0;
  if (table == nullptr) kl::evaluate(array_in(value));
  try {
    write_result(*output, value, options);
  } catch (const kl::ArgumentError& error) {
    throw kl::FileError(error.what());
  }
  return 0;
}

}  // namespace cli
