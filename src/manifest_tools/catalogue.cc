#include "manifest_tools/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manifest/vocabulary.h"
#include "ndops/manifest_tools.h"

namespace ndops {
namespace manifest {
namespace {

bool is_input(const Param& param) {
  return param.kind == Param::Kind::tensor || param.kind == Param::Kind::indices;
}

Slot make_slot(std::string_view name, DType dtype) {
  return {.name = std::string(name),
          .dtype = std::string(dtype_name(dtype)),
          .format_match = Slot::FormatMatch::any};
}

Entry make_entry(const Operator& op, DType x, DType index, DType y) {
  Entry entry{.bin_filename = fmt::format("{}_{}", op.info.name, dtype_name(x))};
  for (const Output& output : op.info.outputs) entry.outputs.push_back(make_slot(output.name, y));
  if (op.has(Param::Kind::indices)) entry.bin_filename += fmt::format("_{}", dtype_name(index));
  if (op.has(Param::Kind::dtype)) entry.bin_filename += fmt::format("_to_{}", dtype_name(y));
  for (const Param& param : inputs_of(op)) {
    entry.inputs.push_back(make_slot(param.name, param.kind == Param::Kind::tensor ? x : index));
  }
  for (const Param& param : attrs_of(op)) {
    const char* type = param.kind == Param::Kind::flag   ? "bool"
                       : param.kind == Param::Kind::list ? "list_int"
                       : param.kind == Param::Kind::real ? "float"
                                                         : "int";
    entry.attrs.push_back({std::string(param.name), type});
  }
  return entry;
}

/// Why ndops has no tensor that the slot describes; empty if it has.
std::string slot_problem(const Slot& slot) {
  if (slot.kind == Slot::Kind::null) return "a slot that ndops needs is null";
  if (!find_dtype(slot.dtype)) return "ndops has no dtype " + shown(slot.dtype);
  if (slot.format != "ND") return "ndops has no format " + shown(slot.format);
  if (slot.rank > kMaxRank) return fmt::format("ndops has no rank above {}", kMaxRank);
  return {};
}

/// Fills in the dtypes and rank, or says why they do not suit the operator.
std::string read_tensors(const Entry& entry, Support& support) {
  const Operator& op = *support.op;
  const std::vector<Param> inputs = inputs_of(op);
  if (entry.inputs.size() != inputs.size() || entry.outputs.size() != op.info.outputs.size()) {
    return wrong_counts(op, entry);
  }
  for (const auto* side : {&entry.inputs, &entry.outputs}) {
    for (const Slot& slot : *side) {
      if (std::string problem = slot_problem(slot); !problem.empty()) return problem;
    }
  }
  support.input = parse_dtype(entry.inputs[0].dtype);
  support.output = parse_dtype(entry.outputs[0].dtype);
  DType common = support.input;
  support.rank = entry.inputs[0].rank;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType dtype = parse_dtype(entry.inputs[i].dtype);
    if (inputs[i].kind == Param::Kind::tensor) {
      const std::optional<DType> promoted = promote(common, dtype);
      if (!promoted) return "no dtype holds the values of all the data inputs";
      if (dtype != support.input) support.other_input = dtype;
      common = *promoted;
    } else if (dtype != DType::int32 && dtype != DType::int64) {
      return fmt::format("{} must be int32 or int64", inputs[i].name);
    } else if (std::exchange(support.index_dtype, dtype).value_or(dtype) != dtype) {
      return "the index inputs differ in dtype";
    }
  }
  const std::optional<DType> result = op.result_dtype(common, support.output);
  if (!result) return fmt::format("{} does not take {}", op.info.name, dtype_name(common));
  return *result == support.output ? "" : wrong_result(op, entry, *result);
}

}  // namespace

const Operator* operator_of(std::string_view op_type) {
  const Operator* op = find_operator(op_type);
  return op && op->info.name == op_type ? op : nullptr;
}

std::vector<Param> inputs_of(const Operator& op) {
  std::vector<Param> params(op.info.params.begin(), op.info.params.end());
  std::erase_if(params, [](const Param& param) { return !is_input(param); });
  return params;
}

std::vector<Param> attrs_of(const Operator& op) {
  std::vector<Param> params(op.info.params.begin(), op.info.params.end());
  std::erase_if(params, is_input);
  return params;
}

std::string wrong_counts(const Operator& op, const Entry& entry) {
  return fmt::format("the inputs and outputs of {} number {} and {}, not {} and {}", op.info.name,
                     inputs_of(op).size(), op.info.outputs.size(), entry.inputs.size(),
                     entry.outputs.size());
}

std::string wrong_result(const Operator& op, const Entry& entry, DType result) {
  return fmt::format("{} of {} gives {}, not {}", op.info.name, entry.inputs[0].dtype,
                     dtype_name(result), entry.outputs[0].dtype);
}

Support support(const File& file, const Entry& entry) {
  Support result{.op = operator_of(file.op_type)};
  if (!result.op) return {.problem = "ndops has no operator " + shown(file.op_type)};
  result.problem = read_tensors(entry, result);
  for (const Param& param : result.op->info.params) {
    if (param.kind != Param::Kind::flag) continue;
    for (const Attr& attr : entry.attrs) {
      if (attr.name == param.name && attr.value) result.flags[param.slot] = attr.value == "true";
    }
  }
  return result;
}

File manifest_of(const Operator& op) {
  File file{fmt::format("{}_binary.json", op.info.function), std::string(op.info.name)};
  for (DType x : all_dtypes()) {
    for (DType y : all_dtypes()) {
      if (op.result_dtype(x, y) != y) continue;
      file.entries.push_back(make_entry(op, x, DType::int32, y));
      if (op.has(Param::Kind::indices)) file.entries.push_back(make_entry(op, x, DType::int64, y));
    }
  }
  return file;
}

}  // namespace manifest

Manifests Manifests::of_catalogue() {
  std::vector<manifest::File> files;
  for (const Operator* op : catalogue()) files.push_back(manifest::manifest_of(*op));
  return Manifests(std::move(files));
}

}  // namespace ndops
