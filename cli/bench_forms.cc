#include <algorithm>
#include <cmath>

#include "bench.h"
#include "ndops/fuse.h"
#include "values.h"

namespace ndops::cli::bench {
namespace {

using List = std::vector<int64_t>;
constexpr auto kDense = Form::dense, kHard = Form::hard;
constexpr int64_t kFill = -1;

const Operator& operator_of(const Form& form) {
  if (form.op != "Fused") return *find_operator(form.op);
  static const Fused kMap =
      fuse([](const Expr& a, const Expr& b) { return maximum(neg(a), abs(b)); });
  static const Fused kRows =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), abs(b)), {1}); });
  return (form.is_flat() ? kMap : kRows).op();
}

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

}  // namespace

std::span<const Form> forms() {
  static constexpr Form kForms[] = {
      {"Neg", "dense", kDense, "-1"},
      {"Neg", "transposed", kHard, "-1,-1", {}, {}, true},
      {"Abs", "dense", kDense, "-1"},
      {"Maximum", "dense", kDense, "-1", "-1"},
      {"Maximum", "scalar", kHard, "-1", ""},
      {"Maximum", "row_3", kHard, "-1,3", "3"},
      {"Maximum", "row_1000", kHard, "-1,1000", "1000"},
      {"Maximum", "column_3", kHard, "-1,3", "-1,1"},
      {"Maximum", "column_8", kHard, "-1,8", "-1,1"},
      {"Maximum", "column_1000", kHard, "-1,1000", "-1,1"},
      {"Maximum", "transposed", kHard, "-1,-1", "-1,-1", {}, true},
      {"ReduceMax", "all", kDense, "-1"},
      {"ReduceMax", "rows_4096", kDense, "-1,4096", {}, {"1"}},
      {"ReduceMax", "rows_100", kHard, "-1,100", {}, {"1"}},
      {"ReduceMax", "rows_24", kHard, "-1,24", {}, {"1"}},
      {"ReduceMax", "rows_8", kHard, "-1,8", {}, {"1"}},
      {"ReduceMax", "rows_3", kHard, "-1,3", {}, {"1"}},
      {"ReduceMax", "few_rows", kHard, "3,-1", {}, {"1"}},
      {"ReduceMax", "kept_4096", kHard, "-1,4096", {}, {"0"}},
      {"ReduceMax", "kept_20", kHard, "-1,20", {}, {"0"}},
      {"ReduceMax", "kept_3", kHard, "-1,3", {}, {"0"}},
      {"ReduceMax", "middle", kHard, "-1,32,96", {}, {"1"}},
      {"ReduceMax", "middle_narrow", kHard, "-1,50,6", {}, {"1"}},
      {"ReduceMax", "scattered", kHard, "-1,8,16,32", {}, {"0,2"}},
      {"ReduceMax", "scattered_last", kHard, "-1,12,10,28", {}, {"1,3"}},
      {"ReduceMax", "transposed", kHard, "-1,-1", {}, {"1"}, true},
      {"Slice", "rows_3072", kDense, "-1,4096", {}, {"0,512", "-1,3072"}},
      {"Slice", "rows_24", kHard, "-1,32", {}, {"0,4", "-1,24"}},
      {"Slice", "rows_3", kHard, "-1,8", {}, {"0,2", "-1,3"}},
      {"Slice", "odd_offset", kHard, "-1,1024", {}, {"0,1", "-1,1001"}},
      {"AbsMax", "all", kDense, "-1"},
      {"AbsMax", "rows_4096", kDense, "-1,4096", {}, {"1"}},
      {"AbsMax", "block_1x16", kHard, "-1,1024", {}, {{}, "1,16"}},
      {"AbsMax", "block_1x32", kHard, "-1,1024", {}, {{}, "1,32"}},
      {"AbsMax", "block_1x128", kHard, "-1,1024", {}, {{}, "1,128"}},
      {"AbsMax", "block_128x128", kHard, "-1,4096", {}, {{}, "128,128"}},
      {"Fused", "dense", kDense, "-1", "-1"},
      {"Fused", "rows_4096", kDense, "-1,4096", "-1,4096"},
      {"Cast", "from_float32", kHard, "-1"},
      {"Cast", "to_float32", kHard, "-1"},
  };
  return kForms;
}

bool Workload::exists(const Form& form, DType dtype) {
  if (form.op == "Cast" && dtype == DType::float32) return false;
  return operator_of(form)
      .result_dtype(input_dtype(form, dtype), cast_dtype(form, dtype))
      .has_value();
}

Workload::Workload(const Form& form, DType dtype, int64_t elements,
                   std::span<const Tensor, 3> buffers)
    : op_(operator_of(form)) {
  const List shape = parse_list("shape", form.shape);
  const int64_t fill = fill_for(shape, elements);
  inputs_[0] = view_in(buffers[0], input_dtype(form, dtype), shape, fill);
  if (form.second) inputs_[1] = view_in(buffers[1], dtype, parse_list("shape", form.second), fill);
  args_.tensors = std::span(tensors_, form.second ? 2 : 1);
  if (form.transposed) inputs_[args_.tensors.size() - 1].strides = {1, fill};
  for (int i = 0; i < 2; ++i) {
    if (form.lists[i]) args_.lists[i] = Ints(lists_[i] = parse_list("list", form.lists[i]));
  }
  args_.dtype = cast_dtype(form, dtype);
  const Call call(op_, args_);
  out_ = View(buffers[2].data, call.dtype(), call.shape(), call.device());
}

double Workload::bytes_read() const {
  const View& x = inputs_[0];
  if (op_.info.role != Operator::Role::slice) {
    return static_cast<double>(x.nbytes() + (args_.tensors.size() > 1 ? inputs_[1].nbytes() : 0));
  }
  // The pattern repeats, so the first rows stand for all.
  constexpr int64_t kLineBits = 512;
  const int64_t rows = std::min(x.shape[0], kLineBits);
  int64_t lines = 0, next_line = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t begin = (row * x.strides[0] + (*args_.lists[0])[1]) * bits(x.dtype);
    const int64_t end_line = (begin + out_.shape[1] * bits(x.dtype) - 1) / kLineBits + 1;
    lines += end_line - std::max(next_line, begin / kLineBits);
    next_line = end_line;
  }
  return 64.0 * static_cast<double>(lines * x.shape[0]) / static_cast<double>(rows);
}

}  // namespace ndops::cli::bench
