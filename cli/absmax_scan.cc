#include "absmax_scan.h"

#include "ndops/catalogue.h"
#include "ndops/error.h"
#include "ndops/ops.h"
#include "ndops/runtime.h"
#include "pieces.h"

namespace ndops::cli {
namespace {

// A piece and its results each take at most this.
constexpr int64_t kPieceBytes = 16 << 20;

/// AbsMax, checked for one input.
class Reduction {
 public:
  Reduction(const View& x, const Grouping& grouping)
      : x_(&x),
        args_{.tensors = {&x_, 1}, .lists = {grouping.axes, grouping.block}},
        call_(*find_operator("AbsMax"), args_) {}
  const Call* operator->() const { return &call_; }

 private:
  const View* x_;
  Args args_;
  Call call_;
};

/// Stands in for a tensor whose elements are not needed.
View outline(DType dtype, Ints shape) {
  static constexpr std::byte kElement[16] = {};
  return {static_cast<const void*>(kElement), dtype, shape, std::vector<int64_t>(shape.size(), 0)};
}

template <class Number>
Number read_scalar(const View& scalar, DType dtype) {
  Number number = 0;
  cast(scalar, View(static_cast<void*>(&number), dtype, {}));
  return number;
}

}  // namespace

void Grouping::check() const {
  Reduction(outline(DType::float32, std::vector<int64_t>(kMaxRank, 1)), *this);
}

AbsmaxScan::AbsmaxScan(const io::StoredTensor& tensor, const Grouping& grouping)
    : tensor_(tensor), grouping_(grouping) {
  const View x = outline(tensor.dtype(), tensor.shape);
  const auto infer = [&] {
    const Reduction reduction(x, grouping_);
    dtype_ = reduction->dtype();
    shape_ = reduction->shape();
  };
  rank_too_low_ = x.rank() == 0 && !grouping.is_whole();
  try {
    if (!rank_too_low_) infer();
  } catch (const Error&) {
    rank_too_low_ = true;  // The grouping passed `check`, so no other cause is left.
  }
  if (rank_too_low_) grouping_ = {};
  if (grouping_.is_whole()) infer();
}

Dims AbsmaxScan::group() const {
  const View x = outline(tensor_.dtype(), tensor_.shape);
  Dims group = Reduction(x, grouping_)->group();
  for (int axis = 0; axis < group.size(); ++axis) {
    if (group[axis] == Call::kWholeAxis) group[axis] = x.shape[axis];
  }
  return group;
}

Magnitude AbsmaxScan::run(io::Checkpoint& checkpoint, std::optional<io::SafetensorsOutput>& output,
                          size_t index, Progress& progress) const {
  uint64_t largest_bits = 0, piece_bits = 0;
  const View largest(static_cast<void*>(&largest_bits), dtype_, {});
  const View piece_largest(static_cast<void*>(&piece_bits), dtype_, {});

  const int64_t limit = kPieceBytes * 8 / std::max(bits(tensor_.dtype()), bits(dtype()));
  for_each_piece(tensor_.shape, group(), limit, [&](const Piece& piece) {
    const Tensor x = checkpoint.read(tensor_, piece.first, piece.shape);
    if (output) {
      const Tensor found = Reduction(x, grouping_)->run();
      absmax(found, kAllAxes, false, piece_largest);
      const Tensor saved = dtype() == dtype_ ? found : cast(found, dtype());
      if (piece.continues) {
        maximum(output->read(index, piece.first_result, saved.shape), saved, saved);
      }
      output->write(index, piece.first_result, saved);
    } else {
      absmax(x, kAllAxes, false, piece_largest);
    }
    maximum(largest, piece_largest, largest);
    if (cached_bytes() > kPieceBytes) empty_cache();
    progress.advance(x.nbytes());
  });
  if (!is_float(dtype_)) return read_scalar<uint64_t>(largest, DType::uint64);
  return read_scalar<double>(largest, DType::float64);
}

}  // namespace ndops::cli
