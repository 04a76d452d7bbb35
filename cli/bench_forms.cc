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

constexpr Form kForms[] = {
    {"x", "dense", kDense, "-1"},
    {"x", "transposed", kHard, "-1,-1", {}, {}, true},
    {"x1 x2", "dense", kDense, "-1", "-1"},
    {"x1 x2", "scalar", kHard, "-1", ""},
    {"x1 x2", "row_3", kHard, "-1,3", "3"},
    {"x1 x2", "row_1000", kHard, "-1,1000", "1000"},
    {"x1 x2", "column_3", kHard, "-1,3", "-1,1"},
    {"x1 x2", "column_8", kHard, "-1,8", "-1,1"},
    {"x1 x2", "column_1000", kHard, "-1,1000", "-1,1"},
    {"x1 x2", "transposed", kHard, "-1,-1", "-1,-1", {}, true},
    {"x axes", "all", kDense, "-1"},
    {"x axes", "rows_4096", kDense, "-1,4096", {}, {"1"}},
    {"x axes", "rows_100", kHard, "-1,100", {}, {"1"}},
    {"x axes", "rows_24", kHard, "-1,24", {}, {"1"}},
    {"x axes", "rows_8", kHard, "-1,8", {}, {"1"}},
    {"x axes", "rows_3", kHard, "-1,3", {}, {"1"}},
    {"x axes", "few_rows", kHard, "3,-1", {}, {"1"}},
    {"x axes", "kept_4096", kHard, "-1,4096", {}, {"0"}},
    {"x axes", "kept_20", kHard, "-1,20", {}, {"0"}},
    {"x axes", "kept_3", kHard, "-1,3", {}, {"0"}},
    {"x axes", "middle", kHard, "-1,32,96", {}, {"1"}},
    {"x axes", "middle_narrow", kHard, "-1,50,6", {}, {"1"}},
    {"x axes", "scattered", kHard, "-1,8,16,32", {}, {"0,2"}},
    {"x axes", "scattered_last", kHard, "-1,12,10,28", {}, {"1,3"}},
    {"x axes", "transposed", kHard, "-1,-1", {}, {"1"}, true},
    {"x offsets size", "rows_3072", kDense, "-1,4096", {}, {"0,512", "-1,3072"}},
    {"x offsets size", "rows_24", kHard, "-1,32", {}, {"0,4", "-1,24"}},
    {"x offsets size", "rows_3", kHard, "-1,8", {}, {"0,2", "-1,3"}},
    {"x offsets size", "odd_offset", kHard, "-1,1024", {}, {"0,1", "-1,1001"}},
    {"x block", "block_1x16", kHard, "-1,1024", {}, {"1,16"}},
    {"x block", "block_1x32", kHard, "-1,1024", {}, {"1,32"}},
    {"x block", "block_1x128", kHard, "-1,1024", {}, {"1,128"}},
    {"x block", "block_128x128", kHard, "-1,4096", {}, {"128,128"}},
    {"x dtype", "from_float32", kHard, "-1"},
    {"x dtype", "to_float32", kHard, "-1"},
};

bool gives(const Form& form, const Param& param) {
  return std::ranges::count(split(form.params, ' '), param.name) > 0;
}

/// A reduction needs its axes or its block, though neither is required.
bool suits(const Form& form, const Operator& op) {
  const std::vector<std::string_view> given = split(form.params, ' ');
  const auto is_given = [&](const Param& param) { return gives(form, param); };
  const auto is_served = [&](const Param& param) { return !param.required || is_given(param); };
  return std::ranges::count_if(op.info.params, is_given) == std::ssize(given) &&
         std::ranges::all_of(op.info.params, is_served) && op.info.outputs.size() == 1 &&
         (op.family != Operator::Family::reduction || given.size() > 1);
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
  static constexpr Form kFusedForms[] = {{"", "dense", kDense, "-1", "-1"},
                                         {"", "rows_4096", kDense, "-1,4096", "-1,4096"},
                                         {"", "casts", kHard, "-1", "-1"}};
  all.push_back({kMap.op(), kFusedForms[0]});
  all.push_back({kRows.op(), kFusedForms[1]});
  all.push_back({kCasts.op(), kFusedForms[2]});
  return all;
}

bool Workload::exists(const Case& c, DType dtype) {
  if (c.converts() && dtype == DType::float32) return false;
  return c.op.result_dtype(input_dtype(c.form, dtype), cast_dtype(c.form, dtype)).has_value();
}

Workload::Workload(const Case& c, DType dtype, int64_t elements, std::span<const Tensor, 3> buffers)
    : op_(c.op) {
  const Form& form = c.form;
  const List shape = parse_list("shape", form.shape);
  const int64_t fill = fill_for(shape, elements);
  inputs_[0] = view_in(buffers[0], input_dtype(form, dtype), shape, fill);
  if (form.second) inputs_[1] = view_in(buffers[1], dtype, parse_list("shape", form.second), fill);
  args_.tensors = std::span(tensors_, form.second ? 2 : 1);
  if (form.transposed) inputs_[args_.tensors.size() - 1].strides = {1, fill};
  int lists = 0;
  for (const Param& param : op_.info.params) {
    args_.set_default(param);
    if (!param.is_list() || !gives(form, param) || !form.lists[lists]) continue;
    args_.lists[param.slot] = Ints(lists_[lists] = parse_list("list", form.lists[lists]));
    ++lists;
  }
  args_.dtype = cast_dtype(form, dtype);
  const Call call(op_, args_);
  out_ = View(buffers[2].data, call.dtype(), call.shape(), call.device());
}

double Workload::bytes_read() const {
  const View& x = inputs_[0];
  if (op_.family != Operator::Family::selection) {
    return static_cast<double>(x.nbytes() + (args_.tensors.size() > 1 ? inputs_[1].nbytes() : 0));
  }
  // The pattern repeats, so the first rows stand for all.
  constexpr int64_t kLineBits = 512;
  const int64_t rows = std::min(x.shape[0], kLineBits);
  const int64_t first_column = Call(op_, args_).source(1).start;
  int64_t lines = 0, next_line = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t begin = (row * x.strides[0] + first_column) * bits(x.dtype);
    const int64_t end_line = (begin + out_.shape[1] * bits(x.dtype) - 1) / kLineBits + 1;
    lines += end_line - std::max(next_line, begin / kLineBits);
    next_line = end_line;
  }
  return 64.0 * static_cast<double>(lines * x.shape[0]) / static_cast<double>(rows);
}

}  // namespace ndops::cli::bench
