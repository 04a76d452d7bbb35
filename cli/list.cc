#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "command.h"
#include "core/fail.h"
#include "ndops/manifest_tools.h"
#include "text.h"
#include "values.h"

namespace ndops::cli {
namespace {

using manifest::Entry;
using manifest::File;
using manifest::Slot;

/// As in "ReduceMax x [axes] [keep_dims=false]".
std::string usage(const Operator& op) {
  std::string text(op.info.name);
  for (const Param& param : op.info.params) {
    const bool flag = param.kind == Param::Kind::flag;
    const std::string item =
        flag ? fmt::format("{}={}", param.name, param.flag_default) : std::string(param.name);
    text += param.required && !flag ? ' ' + item : " [" + item + ']';
  }
  return text;
}

/// "yes" if `op` keeps the dtype, else what it gives: one dtype, or how many to choose from.
std::string result_cell(const Operator& op, DType x) {
  std::vector<DType> results;
  for (DType y : all_dtypes()) {
    if (op.result_dtype(x, y) == y) results.push_back(y);
  }
  if (results.empty()) return "-";
  if (results.size() == 1) return results[0] == x ? "yes" : std::string(name(results[0]));
  if (results.size() == all_dtypes().size()) return "any";
  if (std::ranges::all_of(results, is_complex)) return "complex";
  return fmt::format("{} dtypes", results.size());
}

std::vector<Row> support_table(std::span<const Operator* const> operators) {
  std::vector<Row> rows = {{"dtype"}};
  for (const Operator* op : operators) rows[0].emplace_back(op->info.name);
  for (DType x : all_dtypes()) {
    Row& row = rows.emplace_back(1, std::string(name(x)));
    for (const Operator* op : operators) row.push_back(result_cell(*op, x));
  }
  return rows;
}

void print_catalogue(std::span<const Operator* const> operators) {
  for (const Operator* op : operators) fmt::print("{}\n    {}\n", usage(*op), op->info.summary);
  fmt::print("\n");
  print_table(support_table(operators));
  fmt::print("\nA cell gives the result's dtype; \"yes\" is the input's own.\n");
}

void print_markdown(std::span<const Operator* const> operators) {
  std::vector<Row> rows = support_table(operators);
  rows.insert(rows.begin() + 1, Row(rows[0].size(), "---"));
  for (const Row& row : rows) fmt::print("| {} |\n", fmt::join(row, " | "));
}

void print_file(const File& file) {
  std::vector<Row> rows = {{"  signature", "ndops runs it", "bin_filename"}};
  size_t runs = 0;
  for (const Entry& entry : file.entries) {
    const std::string problem = support(file, entry).problem;
    runs += problem.empty();
    rows.push_back(
        {"  " + signature(entry), problem.empty() ? "yes" : "no: " + problem, entry.bin_filename});
  }
  fmt::print("{} ({}): ndops runs {} of {} entries\n", printable(file.op_type),
             printable(file.path), runs, file.entries.size());
  if (!file.entries.empty()) print_table(rows);
}

std::string slots_json(const std::vector<Slot>& slots) {
  std::vector<std::string> items;
  items.reserve(slots.size());
  for (const Slot& slot : slots) {
    items.push_back(slot.kind == Slot::Kind::null
                        ? "null"
                        : fmt::format(R"({{"name": {}, "dtype": {}, "format": {}}})",
                                      json_string(slot.name), json_string(slot.dtype),
                                      json_string(slot.format)));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string entry_json(const File& file, const Entry& entry) {
  std::vector<std::string> attrs;
  for (const manifest::Attr& attr : entry.attrs) {
    attrs.push_back(fmt::format(R"({{"name": {}, "dtype": {}, "value": {}}})",
                                json_string(attr.name), json_string(attr.type),
                                attr.value ? json_string(*attr.value) : "null"));
  }
  const std::string problem = support(file, entry).problem;
  return fmt::format(R"({{"bin_filename": {}, "inputs": {}, "outputs": {}, "attrs": [{}], )"
                     R"("runs": {}, "problem": {}}})",
                     json_string(entry.bin_filename), slots_json(entry.inputs),
                     slots_json(entry.outputs), fmt::join(attrs, ", "), problem.empty(),
                     problem.empty() ? "null" : json_string(problem));
}

void print_json(const std::vector<const File*>& files, bool on_disk) {
  fmt::print("[");
  for (const File* file : files) {
    std::vector<std::string> entries;
    for (const Entry& entry : file->entries) entries.push_back(entry_json(*file, entry));
    fmt::print("{}\n  {{\"op_type\": {}, \"file\": {}, \"entries\": [\n    {}]}}",
               file == files[0] ? "" : ",", json_string(file->op_type),
               on_disk ? json_string(file->path) : "null", fmt::join(entries, ",\n    "));
  }
  fmt::print("\n]\n");
}

class List : public Command {
 public:
  List()
      : Command({.name = "list",
                 .summary = "Show the operators and their dtypes, or the entries of manifests",
                 .details =
                     "In a signature, [x] is optional, x... is variadic, and a dtype with *\n"
                     "stands for every dtype of its width.\n\n"
                     "Examples:\n"
                     "  ndops list\n"
                     "  ndops list Slice --manifests ops-math/conversion",
                 .takes_manifests = true}) {}

  std::vector<Option> options() override {
    return {{"OP", &op_, "Show this operator alone"},
            {"--json", &json_, "Print every entry as JSON"},
            {"--markdown", &markdown_, "Print the catalogue's dtype table as Markdown"}};
  }

  Status run() override {
    const std::optional<Manifests> active = get_manifests();
    if (markdown_ && (json_ || active)) {
      throw UsageError("--markdown goes with neither --json nor manifests");
    }
    const Operator* const op = op_.empty() || active ? find_operator(op_) : &parse_operator(op_);
    if (!active && !json_) {
      const std::span<const Operator* const> operators = op ? std::span(&op, 1) : catalogue();
      markdown_ ? print_markdown(operators) : print_catalogue(operators);
      return Status::done;
    }

    const Manifests manifests = active ? *active : Manifests::of_catalogue();
    std::vector<const File*> files;
    for (const File& file : manifests.files()) {
      if (op_.empty() || file.op_type == (op ? op->info.name : op_)) files.push_back(&file);
    }
    if (files.empty()) fail(Error::Kind::no_kernel, "none of the manifests is for {}", op_);
    if (json_) {
      print_json(files, active.has_value());
      return Status::done;
    }
    for (const File* file : files) {
      if (file != files[0]) fmt::print("\n");
      print_file(*file);
    }
    return Status::done;
  }

 private:
  std::string op_;
  bool json_ = false, markdown_ = false;
} list;

}  // namespace
}  // namespace ndops::cli
