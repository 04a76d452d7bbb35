// Two reductions of one input, in one pass.

#include "cpu/folder.h"
#include "cpu/reducer.h"

namespace ndops::cpu {
namespace {

/// The reduced loop that `keep_extremes` can shorten, if the plan is of one input read in place: a
/// long inner loop, or a deep one outside wide columns.
std::optional<int> loop_to_shorten(const Plan& plan, Route route) {
  const int inner = plan.rank - 1;
  if (route != Route::reduce_in_place || plan.program.num_steps > 0 ||
      plan.program.result.sign != Sign::keep || plan.in[0].stride[inner] != 1) {
    return std::nullopt;
  }
  const int64_t bytes = plan.extent[inner] * lane_bytes(plan.out.dtype);
  if (plan.out.stride[inner] == 0)
    return bytes >= kShortenedRowBytes ? std::optional(inner) : std::nullopt;
  const bool is_deep = plan.out.stride[inner - 1] == 0 && plan.extent[inner - 1] >= kShortenedDepth;
  return is_deep && bytes >= kLine ? std::optional(inner - 1) : std::nullopt;
}

class TwoFolders;

/// Two reductions with the same tiles. Where it can, one kernel first drops the elements that
/// neither needs. Otherwise tiles are small, so that the second reduction finds them in L1.
struct TwoJobs {
  using Worker = TwoFolders;
  using Space = Scratch;  // The second plan has taken its room on the stack.

  std::optional<int> shortened;
  FoldJob first, second;

  TwoJobs(Plan& a, Plan& b, Route route)
      : shortened(loop_to_shorten(a, route)),
        first(a, route, shortened ? kInPlaceTileBytes : kTwiceReadTileBytes),
        second(b, route, shortened ? kInPlaceTileBytes : kTwiceReadTileBytes) {}

  /// The steps that the shortened loop is left with.
  int64_t short_extent() const {
    return *shortened == first.plan.rank - 1
               ? lanes_in(2 * vector_bytes(), lane_bytes(first.plan.out.dtype))
               : 2;
  }
};

/// A `Folder` for each job; see `Reducer`.
class TwoFolders {
 public:
  TwoFolders(const TwoJobs& jobs, Scratch& scratch)
      : jobs_(jobs),
        plan_(jobs.first.plan),
        width_(lane_bytes(plan_.out.dtype)),
        first_(jobs.first, scratch),
        second_(jobs.second, scratch) {
    if (!jobs.shortened) return;
    const TileShape& shape = jobs.first.shape;
    const int64_t depth = shape.size[*jobs.shortened];
    extremes_ =
        scratch.take(shape.elements / depth * std::min(depth, jobs.short_extent()) * width_);
  }

  void begin(const Tile& tile) {
    first_.begin(tile);
    second_.begin(tile);
  }
  void add(const Tile& tile, bool merge) {
    // A ragged tile may be too small to shorten.
    if (jobs_.shortened && tile.extent()[*jobs_.shortened] > jobs_.short_extent() &&
        tile.extent()[plan_.rank - 1] * width_ >= kLine) {
      return add_extremes(tile, *jobs_.shortened, merge);
    }
    first_.add(tile, merge);
    second_.add(tile, merge);
  }
  void save(std::byte* to) const {
    first_.save(to);
    second_.save(to + first_.bytes());
  }
  void load(const std::byte* from, bool merge) {
    first_.load(from, merge);
    second_.load(from + first_.bytes(), merge);
  }
  void finish() {
    first_.finish();
    second_.finish();
  }

 private:
  void add_extremes(const Tile& tile, int axis, bool merge) {
    const int inner = plan_.rank - 1;
    const Operand& x = plan_.in[0];
    int64_t extent[kMaxAxes], dense[kMaxAxes];  // Of the shortened tile.
    Loops batches;
    for (int64_t i = inner, count = 1; i >= 0; count *= extent[i--]) {
      extent[i] = i == axis ? jobs_.short_extent() : tile.extent()[i];
      dense[i] = count;
      if (i < axis) batches.add(extent[i], count, x.stride[i]);
    }
    const std::byte* const from = x.data + tile.offset(x) * width_;
    batches.each(1, width_, [&](Loops::Offsets at) {
      keep_extremes({.keys = extremes_ + at.to,
                     .from = from + at.from,
                     .batch = batches[0].extent,
                     .batch_stride = batches[0].from,
                     .depth = tile.extent()[axis],
                     .depth_stride = x.stride[axis],
                     .columns = axis == inner ? 1 : tile.extent()[inner],
                     .ahead = jobs_.first.traffic.ahead},
                    plan_.out.dtype);
    });
    first_.add_box({extremes_}, extent, dense, Sign::keep, merge);
    second_.add_box({extremes_}, extent, dense, Sign::keep, merge);
  }

  const TwoJobs& jobs_;
  const Plan& plan_;
  int width_;
  Folder first_, second_;
  std::byte* extremes_ = nullptr;
};

}  // namespace

void reduce_together(Plan& first, Plan& second, Route route) {
  const TwoJobs jobs(first, second, route);
  const FoldJob& job = jobs.first;
  Reducer(jobs, first, job.shape, job.traffic.effort, job.threads).run(2 * job.key_bytes);
}

}  // namespace ndops::cpu
