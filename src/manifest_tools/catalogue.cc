#include "manifest_tools/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manifest/vocabulary.h"
#include "ndops/manifest_tools.h"

namespace ndops {
namespace manifest {
namespace {

/// CANN's operators that resemble one of ours, and how they differ from it.
constexpr std::pair<std::string_view, std::string_view> kLookalikes[] = {
    {"ClipByValue", "it gives min where min > max, and clip gives max, as ClipByValueV2 does"},
    {"Select",
     "it aligns the condition with the leading axes, and where broadcasts, as SelectV2 does"},
    {"StridedSlice", "it takes masks, and strided_slice has none, like StridedSliceV3"},
    {"StridedSliceV2", "it takes masks, and strided_slice has none, like StridedSliceV3"},
    {"ArgMaxWithValue", "it gives values too, and argmax only indices, as ArgMaxV2 does"},
    {"ArgMinWithValue", "it gives values too, and argmin only indices, as ArgMin does"},
};

std::string why_no_operator(std::string_view op_type) {
  std::string text = "ndops has no operator " + shown(op_type);
  for (const auto& [name, difference] : kLookalikes) {
    if (name == op_type) text.append(": ").append(difference);
  }
  return text;
}

/// Optional slots do not tell entries apart, so the first index input, which does, is never one.
bool has_optional_slot(const Param& param, const Operator& op) {
  return param.kind == Param::Kind::indices && !param.required &&
         param.slot != std::ranges::find(op.info.params, param.kind, &Param::kind)->slot;
}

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
    const DType dtype = param.is_condition                  ? DType::bool_
                        : param.kind == Param::Kind::tensor ? x
                                                            : index;
    entry.inputs.push_back(make_slot(param.name, dtype));
    if (has_optional_slot(param, op)) entry.inputs.back().kind = Slot::Kind::optional;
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
  const auto is_left_out = [&](size_t i) {
    return entry.inputs[i].kind == Slot::Kind::null && has_optional_slot(inputs[i], op);
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_left_out(i)) continue;
    if (std::string problem = slot_problem(entry.inputs[i]); !problem.empty()) return problem;
  }
  for (const Slot& slot : entry.outputs) {
    if (std::string problem = slot_problem(slot); !problem.empty()) return problem;
  }
  const Slot& first = entry.inputs[op.num_conditions];
  support.input = parse_dtype(first.dtype);
  support.output = parse_dtype(entry.outputs[0].dtype);
  DType common = support.input;
  support.rank = first.rank;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_left_out(i)) continue;
    const DType dtype = parse_dtype(entry.inputs[i].dtype);
    if (inputs[i].is_condition) {
      if (dtype != DType::bool_) return fmt::format("{} must be bool", inputs[i].name);
    } else if (inputs[i].kind == Param::Kind::tensor) {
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
  const std::string subject = fmt::format("ndops' {}", op.info.function);
  if (!result) return fmt::format("{} does not take {}", subject, dtype_name(common));
  return *result == support.output ? "" : wrong_result(subject, common, *result, entry);
}

}  // namespace

const Operator* operator_of(std::string_view op_type) {
  const Operator* op = find_operator(op_type);
  const bool is_exact = op && (op->info.name == op_type || op->info.synonym == op_type);
  return is_exact && !op_type.empty() ? op : nullptr;
}

ExtraNames extra_names(std::string_view op_type, const Operator& op) {
  if (op_type == "Round") return {"result", "decimals"};
  if (op.has(Param::Kind::dtype)) return {.attr = "dst_type"};
  return {.attr = op.info.outputs[0].is_index ? "dtype" : ""};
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

std::string wrong_result(std::string_view subject, DType x, DType result, const Entry& entry) {
  return fmt::format("{} of {} gives {}, not {}", subject, dtype_name(x), dtype_name(result),
                     entry.outputs[0].dtype);
}

Support support(const File& file, const Entry& entry) {
  Support result{.op = operator_of(file.op_type)};
  if (!result.op) return {.problem = why_no_operator(file.op_type)};
  result.problem = read_tensors(entry, result);
  for (const Attr& attr : entry.attrs) {
    if (attr.name == "decimals" && attr.value.value_or("0") != "0") {
      result.problem = "ndops rounds only to 0 decimals";
    }
  }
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
