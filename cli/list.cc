#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "command.h"
#include "core/fail.h"
#include "ndops/manifest_tools.h"
#include "operands.h"
#include "text.h"
#include "values.h"

namespace ndops::cli {
namespace {

using manifest::Entry;
using manifest::File;
using manifest::Slot;
using Json = nlohmann::ordered_json;

/// "yes" if `op` keeps the dtype, else what it gives: one dtype, or how many to choose from.
std::string result_cell(const Operator& op, DType x) {
  std::vector<DType> results;
  for (DType y : all_dtypes()) {
    if (op.result_dtype(x, y) == y) results.push_back(y);
  }
  if (results.empty()) return "-";
  if (results.size() == all_dtypes().size()) return "any";
  if (results.size() > 1) {
    return std::ranges::all_of(results, is_complex) ? "complex"
                                                    : fmt::format("{} dtypes", results.size());
  }
  const DType y = results[0];
  // One dtype for all inputs, as a comparison gives.
  if (y == op.result_dtype(DType::float16) && y == op.result_dtype(DType::float64))
    return std::string(name(y));
  if (y == x) return "yes";
  if (y == real_part(x)) return "real";
  return std::string(is_unsigned_integer(y) && bits(y) == bits(x) ? "unsigned" : name(y));
}

/// Dtypes that operators treat alike share a column.
std::string_view column_of(DType x) {
  if (is_integer(x)) return is_signed_integer(x) ? "signed" : "unsigned";
  if (is_float(x) && x != DType::float8_e8m0) return "float";
  return is_complex(x) ? "complex" : name(x);
}

/// The cell of the column's first dtype, and then any dtypes whose own cell differs.
std::string column_cell(const Operator& op, std::string_view column) {
  std::vector<std::string> cells;
  for (DType x : all_dtypes()) {
    if (column_of(x) != column) continue;
    const std::string cell = result_cell(op, x);
    if (cells.empty()) cells.push_back(cell);
    if (cell != cells[0]) cells.push_back(fmt::format("{}: {}", name(x), cell));
  }
  return fmt::to_string(fmt::join(cells, "; "));
}

std::vector<Row> support_table(std::span<const Operator* const> operators) {
  Row columns;
  for (DType x : all_dtypes()) {
    if (std::ranges::count(columns, column_of(x)) == 0) columns.emplace_back(column_of(x));
  }
  std::vector<Row> rows = {{"operator", "function"}};
  rows[0].insert(rows[0].end(), columns.begin(), columns.end());
  for (const Operator* op : operators) {
    Row& row = rows.emplace_back(Row{std::string(op->info.name), std::string(op->info.function)});
    if (!op->info.synonym.empty()) row[0].append(", ").append(op->info.synonym);
    for (const std::string& column : columns) row.push_back(column_cell(*op, column));
  }
  return rows;
}

void print_catalogue(std::span<const Operator* const> operators) {
  if (operators.size() == 1) {
    const Operator& op = *operators[0];
    fmt::print("{} {}\n    {}\n\n", op.info.name, synopsis(op), op.info.summary);
  }
  print_table(support_table(operators));
  fmt::print("\nA cell gives the result's dtype for such inputs; \"yes\" is their own.\n");
  if (operators.size() > 1) fmt::print("`ndops list OP` shows an operator's arguments.\n");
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

Json slots_json(const std::vector<Slot>& slots) {
  Json items = Json::array();
  for (const Slot& slot : slots) {
    const Json tensor = {{"name", slot.name}, {"dtype", slot.dtype}, {"format", slot.format}};
    items += slot.kind == Slot::Kind::null ? Json() : tensor;
  }
  return items;
}

Json entry_json(const File& file, const Entry& entry) {
  Json attrs = Json::array();
  for (const auto& [name, type, value, at] : entry.attrs) {
    attrs += {{"name", name}, {"dtype", type}, {"value", value ? Json(*value) : Json()}};
  }
  const std::string problem = support(file, entry).problem;
  return {{"bin_filename", entry.bin_filename},
          {"inputs", slots_json(entry.inputs)},
          {"outputs", slots_json(entry.outputs)},
          {"attrs", attrs},
          {"runs", problem.empty()},
          {"problem", problem.empty() ? Json() : Json(problem)}};
}

void print_json(const std::vector<const File*>& files, bool on_disk) {
  Json all = Json::array();
  for (const File* file : files) {
    Json entries = Json::array();
    for (const Entry& entry : file->entries) entries += entry_json(*file, entry);
    all += {{"op_type", file->op_type},
            {"file", on_disk ? Json(file->path) : Json()},
            {"entries", entries}};
  }
  fmt::print("{}\n", all.dump(2, ' ', false, Json::error_handler_t::replace));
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
      if (op_.empty() || file.op_type == op_ || (op && manifest::operator_of(file.op_type) == op)) {
        files.push_back(&file);
      }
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
