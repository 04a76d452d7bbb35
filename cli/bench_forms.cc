#include <algorithm>
#include <cmath>

#include "bench.h"
#include "core/text.h"
#include "ndops/fuse.h"
#include "values.h"

namespace ndops::cli::bench {
namespace {

using List = std::vector<int64_t>;
constexpr auto kDense = Form::dense, kHard = Form::hard;
constexpr auto kElementwise = Operator::Family::elementwise,
               kReduction = Operator::Family::reduction, kSelection = Operator::Family::selection;
constexpr int64_t kFill = -1;

DType input_dtype(const Form& form, DType dtype) {
  return form.name == "from_float32" ? DType::float32 : dtype;
}

DType cast_dtype(const Form& form, DType dtype) {
  return form.name == "from_float32" ? dtype : DType::float32;
}

int64_t fill_for(const List& shape, int64_t elements) {
  for (int64_t extent : shape) elements /= std::abs(extent);
  if (std::ranges::count(shape, kFill) == 1) return std::max<int64_t>(elements, 1);
  return static_cast<int64_t>(std::sqrt(elements));
}

View view_in(const Tensor& buffer, DType dtype, List shape, int64_t fill) {
  std::ranges::replace(shape, kFill, fill);
  return {buffer.data, dtype, shape, buffer.device};
}

double total_bytes(const std::vector<View>& views) {
  double bytes = 0;
  for (const View& view : views) bytes += static_cast<double>(view.nbytes());
  return bytes;
}

const Form kForms[] = {
    {kElementwise, "dense", kDense, {"-1"}},
    {kElementwise, "transposed", kHard, {"-1,-1"}, "", true},
    {kElementwise, "dense", kDense, {"-1", "-1"}},
    {kElementwise, "scalar", kHard, {"-1", ""}},
    {kElementwise, "row_3", kHard, {"-1,3", "3"}},
    {kElementwise, "row_1000", kHard, {"-1,1000", "1000"}},
    {kElementwise, "column_3", kHard, {"-1,3", "-1,1"}},
    {kElementwise, "column_8", kHard, {"-1,8", "-1,1"}},
    {kElementwise, "column_1000", kHard, {"-1,1000", "-1,1"}},
    {kElementwise, "transposed", kHard, {"-1,-1", "-1,-1"}, "", true},
    {kElementwise, "dense", kDense, {"-1", "-1", "-1"}},
    {kElementwise, "scalar", kDense, {"-1", "", ""}},
    {kElementwise, "row_1000", kHard, {"-1,1000", "1000", "1000"}},
    {kElementwise, "column_1000", kHard, {"-1,1000", "-1,1", "-1,1"}},
    {kReduction, "all", kDense, {"-1"}},
    {kReduction, "rows_4096", kDense, {"-1,4096"}, "axis=1"},
    {kReduction, "rows_100", kHard, {"-1,100"}, "axis=1"},
    {kReduction, "rows_24", kHard, {"-1,24"}, "axis=1"},
    {kReduction, "rows_8", kHard, {"-1,8"}, "axis=1"},
    {kReduction, "rows_3", kHard, {"-1,3"}, "axis=1"},
    {kReduction, "few_rows", kHard, {"3,-1"}, "axis=1"},
    {kReduction, "kept_4096", kHard, {"-1,4096"}, "axis=0"},
    {kReduction, "kept_20", kHard, {"-1,20"}, "axis=0"},
    {kReduction, "kept_3", kHard, {"-1,3"}, "axis=0"},
    {kReduction, "middle", kHard, {"-1,32,96"}, "axis=1"},
    {kReduction, "middle_narrow", kHard, {"-1,50,6"}, "axis=1"},
    {kReduction, "scattered", kHard, {"-1,8,16,32"}, "axes=0,2"},
    {kReduction, "scattered_last", kHard, {"-1,12,10,28"}, "axes=1,3"},
    {kReduction, "transposed", kHard, {"-1,-1"}, "axis=1", true},
    {kSelection, "rows_3072", kDense, {"-1,4096"}, "offsets=0,512 size=-1,3072"},
    {kSelection, "rows_24", kHard, {"-1,32"}, "offsets=0,4 size=-1,24"},
    {kSelection, "rows_3", kHard, {"-1,8"}, "offsets=0,2 size=-1,3"},
    {kSelection, "odd_offset", kHard, {"-1,1024"}, "offsets=0,1 size=-1,1001"},
    {kSelection, "rows_3072", kDense, {"-1,4096"}, "begin=512 end=3584 axes=1 strides=1"},
    {kSelection, "step_2", kHard, {"-1,4096"}, "begin=0 end=4096 axes=1 strides=2"},
    {kSelection, "step_3", kHard, {"-1,4096"}, "begin=0 end=4096 axes=1 strides=3"},
    {kSelection, "reversed", kHard, {"-1,4096"}, "begin=4095 end=0 axes=1 strides=-1"},
    {kSelection, "matrix", kHard, {"-1,-1"}, "perm=1,0"},
    {kSelection, "rows_3", kHard, {"-1,3"}, "perm=1,0"},
    {kSelection, "outer_axes", kHard, {"-1,32,128"}, "perm=1,0,2"},
    {kReduction, "block_1x16", kHard, {"-1,1024"}, "block=1,16"},
    {kReduction, "block_1x32", kHard, {"-1,1024"}, "block=1,32"},
    {kReduction, "block_1x128", kHard, {"-1,1024"}, "block=1,128"},
    {kReduction, "block_128x128", kHard, {"-1,4096"}, "block=128,128"},
    {kElementwise, "from_float32", kHard, {"-1"}, "dtype="},
    {kElementwise, "to_float32", kHard, {"-1"}, "dtype="},
};

/// The text after "NAME=" among the form's attributes.
std::optional<std::string_view> value_for(const Form& form, const Param& param) {
  for (const std::string_view attribute : split(form.attributes, ' ')) {
    const std::string_view name = attribute.substr(0, attribute.find('='));
    if (!name.empty() && (name == param.name || name == param.alias)) {
      return attribute.substr(name.size() + 1);
    }
  }
  return std::nullopt;
}

bool suits(const Form& form, const Operator& op) {
  const auto is_given = [&](const Param& param) { return value_for(form, param).has_value(); };
  const auto is_served = [&](const Param& param) {
    return param.kind == Param::Kind::tensor || !param.required || is_given(param);
  };
  return op.family == form.family && op.num_inputs - op.num_conditions == form.shapes.size() &&
         std::ranges::count_if(op.info.params, is_given) ==
             std::ranges::count(form.attributes, '=') &&
         std::ranges::all_of(op.info.params, is_served);
}

}  // namespace

std::vector<Case> cases() {
  std::vector<Case> all;
  for (const Operator* op : catalogue()) {
    for (const Form& form : kForms) {
      if (suits(form, *op)) all.push_back({*op, form});
    }
  }
  static const Fused kMap =
      fuse([](const Expr& a, const Expr& b) { return maximum(neg(a), abs(b)); });
  static const Fused kRows =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), abs(b)), {1}); });
  static const Fused kCasts = fuse([](const Expr& a, const Expr& b) {
    return cast(add(cast(a, DType::float32), cast(b, DType::float32)), DType::float8_e4m3fn);
  });
  static const Fused kArithmetic =
      fuse([](const Expr& a, const Expr& b) { return clip((a - b) * b + a, 0, 1); });
  static const Form kFusedForms[] = {{kElementwise, "dense", kDense, {"-1", "-1"}},
                                     {kReduction, "rows_4096", kDense, {"-1,4096", "-1,4096"}},
                                     {kElementwise, "casts", kHard, {"-1", "-1"}},
                                     {kElementwise, "arithmetic", kHard, {"-1", "-1"}}};
  all.push_back({kMap.op(), kFusedForms[0]});
  all.push_back({kRows.op(), kFusedForms[1]});
  all.push_back({kCasts.op(), kFusedForms[2]});
  all.push_back({kArithmetic.op(), kFusedForms[3]});
  return all;
}

bool Workload::exists(const Case& c, DType dtype) {
  if (c.converts() && dtype == DType::float32) return false;
  return c.op.result_dtype(input_dtype(c.form, dtype), cast_dtype(c.form, dtype)).has_value();
}

Workload::Workload(const Case& c, DType dtype, int64_t elements, const Buffers& buffers)
    : op_(c.op) {
  const Form& form = c.form;
  const List shape = parse_list("shape", form.shapes[0]);
  const int64_t fill = fill_for(shape, elements);
  inputs_.assign(op_.num_conditions, view_in(buffers.condition, DType::bool_, shape, fill));
  for (size_t i = 0; i < form.shapes.size(); ++i) {
    const List own_shape = parse_list("shape", form.shapes[i]);
    inputs_.push_back(view_in(buffers.inputs[i], input_dtype(form, dtype), own_shape, fill));
  }
  if (form.transposed) inputs_.back().strides = {1, fill};
  for (const View& input : inputs_) input_pointers_.push_back(&input);
  args_.tensors = input_pointers_;
  args_.dtype = cast_dtype(form, dtype);
  set_attributes(form);

  const Call call(op_, args_);
  for (size_t i = 0; i < call.num_results(); ++i) {
    View& out =
        outs_.emplace_back(buffers.result.data, call.dtype(i), call.shape(i), call.device());
    if (i > 0 || out.nbytes() > buffers.result.nbytes()) {
      out = own_results_.emplace_back(call.dtype(i), call.shape(i), call.device());
    }
  }
  for (const View& out : outs_) out_pointers_.push_back(&out);
}

void Workload::set_attributes(const Form& form) {
  for (const Param& param : op_.info.params) {
    args_.set_default(param);
    const std::optional<std::string_view> text = value_for(form, param);
    if (text && param.is_list()) {
      args_.lists[param.slot] = Ints(lists_[param.slot] = parse_list(param.name, *text));
    }
  }
}

double Workload::bytes_written() const { return total_bytes(outs_); }

double Workload::bytes_read() const {
  if (op_.family != Operator::Family::selection || bytes_written() == total_bytes(inputs_)) {
    return total_bytes(inputs_);
  }
  // A slice takes some columns of every row. The pattern repeats, so the first rows stand for all.
  constexpr int64_t kLineBits = 512;
  const View& x = inputs_[0];
  const int64_t rows = std::min(x.shape[0], kLineBits);
  const AxisSource columns = Call(op_, args_).source(1);
  const auto [first, last] =
      std::minmax({columns.start, columns.start + (outs_[0].shape[1] - 1) * columns.step});
  int64_t lines = 0, next_line = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const auto line_of = [&](int64_t column) {
      return (row * x.strides[0] + column) * bits(x.dtype) / kLineBits;
    };
    lines += line_of(last) + 1 - std::max(next_line, line_of(first));
    next_line = line_of(last) + 1;
  }
  return 64.0 * static_cast<double>(lines * x.shape[0]) / static_cast<double>(rows);
}

}  // namespace ndops::cli::bench
