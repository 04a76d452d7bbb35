// Reductions that find a position. Each tile is searched along one reduced loop, which leaves a
// `Candidate` for each step of its other loops. Those for the same output are then merged.

#include "core/candidate.h"
#include "cpu/evaluator.h"
#include "cpu/reducer.h"
#include "cpu/route.h"

namespace ndops::cpu {
namespace {

/// The innermost, where several are as long.
int longest_loop(const Plan& plan) {
  int best = 0;
  for (int axis = 1; axis < plan.rank; ++axis) {
    if (plan.extent[axis] >= plan.extent[best]) best = axis;
  }
  return best;
}

/// Rows that are too short for the kernels get the longest loop moved inside them, so that tiles
/// are transposed as they are read. Returns whether that happened.
bool lengthen_inner_loop(Plan& plan) {
  const int inner = plan.rank - 1, longest = longest_loop(plan);
  if (longest == inner || plan.out.stride[inner] != 0 || plan.size() <= kTinySearchElements ||
      plan.extent[inner] * lane_bytes(plan.program.dtype) >= kTransposedSearchBytes) {
    return false;
  }
  const auto rotate = [&](int64_t* axes) {
    std::rotate(axes + longest, axes + longest + 1, axes + plan.rank);
  };
  rotate(plan.extent);
  rotate(plan.out.stride);
  rotate(plan.position.stride);
  for (Operand& x : plan.inputs()) rotate(x.stride);
  return true;
}

class Searcher;

struct Job {
  using Worker = Searcher;
  using Space = StackScratch;

  const Plan& plan;
  const bool transposes;
  const int inner = plan.rank - 1;
  /// A plan of one output may have several reduced loops. Any other plan has only one.
  const int searched = plan.size(plan.out) == 1 ? inner : first_reduced_loop(plan);
  const bool in_place =
      plan.program.num_steps == 0 && !plan.in[0].is_packed() && plan.in[0].stride[inner] == 1;
  const Traffic traffic{plan};
  const int threads = threads_for(traffic.effort * kBufferEffort);
  TileShape shape{plan};

  explicit Job(Plan& plan) : plan(plan), transposes(lengthen_inner_loop(plan)) {
    const int width = plan.widest_lane();
    const int buffers = plan.num_inputs + plan.program.num_buffers + 1;
    const int64_t share =
        threads == 1 ? plan.size() : static_cast<int64_t>(plan.size() * kInPlaceShare / threads);
    const int64_t buffered =
        std::min(transposes ? kTileBytes : kSearchTileBytes, Scratch::kTileSpace / buffers);
    const int64_t budget =
        std::clamp<int64_t>(share, 1, (in_place ? kInPlaceSearchBytes : buffered) / width);
    const auto widen = [&](int axis, int64_t most) {
      const int64_t others = shape.elements / shape.size[axis];
      if (axis != searched)
        most = std::min(most, kMostCandidates / (others / shape.size[searched]));
      shape.widen(plan, axis, std::min(most, budget / others), threads);
    };
    // First what keeps reads long, then the depth, which makes candidates few, then the rest.
    if (transposes) widen(inner - 1, budget);
    if (inner != searched) widen(inner, (in_place ? kSearchStripBytes : kShortRowBytes) / width);
    widen(searched, budget);
    for (int axis = inner; axis >= 0; --axis) widen(axis, budget);
  }

  bool may_join_rows() const {
    return searched != inner && shape.elements * lane_bytes(plan.program.dtype) >= kLeastFoldBytes;
  }
  int64_t workspace_bytes() const { return search_workspace_bytes(shape.elements); }
  int64_t candidates() const { return shape.elements / shape.size[searched]; }
};

/// One thread's best candidates for some outputs; see `Reducer`.
class Searcher {
 public:
  Searcher(const Job& job, Scratch& scratch)
      : job_(job),
        plan_(job.plan),
        best_(scratch, job.candidates()),
        found_(scratch, job.candidates()),
        joined_(scratch, job.may_join_rows() ? 2 * kJoinedRowBytes : 0),
        workspace_(scratch.take(job.workspace_bytes()), job.workspace_bytes()),
        writer_(plan_, reinterpret_cast<std::byte*>(best_.positions), job.traffic.stream) {
    if (job.in_place) return;
    evaluator_.emplace(plan_, scratch, job.shape, job.traffic);
    lanes_ = scratch.take(job.shape.elements * lane_bytes(plan_.program.dtype));
  }

  void begin(const Tile& tile) { outputs_ = writer_.begin(tile).bytes / sizeof(int64_t); }

  void add(const Tile& tile, bool merge) {
    const Candidates& found = merge ? found_ : best_;
    const int64_t first = tile.offset(plan_.position);
    search_tile(tile, found);
    if (outputs_ == 1) keep_best_row(tile, found);
    for (int64_t i = 0; first != 0 && i < outputs_; ++i) found.positions[i] += first;
    if (merge) keep_better(found.keys, found.positions);
  }

  void save(std::byte* to) const {
    std::copy_n(best_.positions, outputs_,
                std::copy_n(best_.keys, outputs_, reinterpret_cast<int64_t*>(to)));
  }
  void load(const std::byte* from, bool merge) {
    const auto* keys = reinterpret_cast<const int64_t*>(from);
    if (merge) return keep_better(keys, keys + outputs_);
    std::copy_n(keys, outputs_, best_.keys);
    std::copy_n(keys + outputs_, outputs_, best_.positions);
  }

  void finish() { writer_.finish({reinterpret_cast<std::byte*>(best_.positions)}); }

 private:
  struct Candidates {
    int64_t *keys, *positions;

    Candidates(Scratch& scratch, int64_t count)
        : keys(reinterpret_cast<int64_t*>(scratch.take(count * sizeof(int64_t)))),
          positions(reinterpret_cast<int64_t*>(scratch.take(count * sizeof(int64_t)))) {}
    void set(int64_t i, Candidate x) const {
      keys[i] = x.key;
      positions[i] = x.position;
    }
  };

  /// The loops that are not searched. `to` counts candidates.
  void other_loops(const Tile& tile, const int64_t* strides, Loops& loops) const {
    for (int64_t axis = job_.inner, count = 1; axis >= 0; --axis) {
      if (axis == job_.searched) continue;
      loops.add(tile.extent()[axis], count, strides[axis]);
      count *= tile.extent()[axis];
    }
  }

  /// Finds the candidates, with indices along the searched loop.
  void search_tile(const Tile& tile, const Candidates& found) {
    const Operand& x = plan_.in[0];
    const int width = lane_bytes(plan_.program.dtype);
    const Input from = job_.in_place
                           ? Input{x.data + tile.offset(x) * width, job_.traffic.ahead}
                           : evaluator_->evaluate(tile, {lanes_, tile.elements() * width});
    const int64_t* const strides = job_.in_place ? x.stride : tile.dense();
    const int64_t depth = tile.extent()[job_.searched], pitch = strides[job_.searched];
    Loops loops;
    other_loops(tile, strides, loops);
    const std::byte* const end =
        from.data + (loops.reach().second + std::max<int64_t>((depth - 1) * pitch, 0)) * width;
    // The kernel takes one or two of the loops: any dense columns, and then a batch.
    const bool has_columns = job_.searched != job_.inner && loops[0].from == 1;
    const Loops::Axis batch = loops[has_columns ? 1 : 0];
    Fold f = {.from = from.data,
              .from_end = end,
              .batch = batch.extent,
              .batch_stride = batch.from,
              .depth = depth,
              .depth_stride = pitch,
              .columns = has_columns ? loops[0].extent : 1,
              .ahead = from.ahead};
    const bool is_dense_matrix = has_columns && loops.rank == 1 && pitch == f.columns;
    if (is_dense_matrix && 2 * pitch * width <= kJoinedRowBytes &&
        depth * pitch * width >= kLeastFoldBytes) {
      return search_joined_rows(f, found);
    }
    loops.each(has_columns ? 2 : 1, 1, [&](Loops::Offsets at) {
      f.from = from.data + at.from * width;
      run_kernel(f, found, at.to);
    });
  }

  void run_kernel(Fold f, const Candidates& found, int64_t first) const {
    f.keys = reinterpret_cast<std::byte*>(found.keys + first);
    search({f, found.positions + first, workspace_}, *plan_.program.reduction, plan_.program.dtype);
  }

  /// Takes several short rows as one, and then the rows left over as another. Each column thus gets
  /// several candidates.
  void search_joined_rows(Fold f, const Candidates& found) const {
    const int64_t columns = f.columns, row_bytes = columns * lane_bytes(plan_.program.dtype);
    const int64_t joined = kJoinedRowBytes / row_bytes, rest = f.depth % joined,
                  whole = f.depth - rest;
    f.depth /= joined;
    f.depth_stride = f.columns = joined * columns;
    run_kernel(f, joined_, 0);
    f.from += whole * row_bytes;
    f.depth = 1;
    f.columns = rest * columns;
    if (rest > 0) run_kernel(f, joined_, joined * columns);
    for (int64_t column = 0; column < columns; ++column) {
      Candidate best;
      for (int64_t row = 0, i = column; row < joined + rest; ++row, i += columns) {
        best.offer({joined_.keys[i],
                    row < joined ? joined_.positions[i] * joined + row : whole + row - joined});
      }
      found.set(column, best);
    }
  }

  /// Where all candidates are for one output, moves the best to the front.
  void keep_best_row(const Tile& tile, const Candidates& found) const {
    Loops rows;
    other_loops(tile, plan_.position.stride, rows);
    Candidate best;
    rows.each(0, 1, [&](Loops::Offsets at) {
      best.offer({found.keys[at.to],
                  at.from + found.positions[at.to] * plan_.position.stride[job_.searched]});
    });
    found.set(0, best);
  }

  void keep_better(const int64_t* keys, const int64_t* positions) const {
    for (int64_t i = 0; i < outputs_; ++i) {
      Candidate best = {best_.keys[i], best_.positions[i]};
      best.offer({keys[i], positions[i]});
      best_.set(i, best);
    }
  }

  const Job& job_;
  const Plan& plan_;
  Candidates best_, found_, joined_;
  std::span<std::byte> workspace_;
  Writer writer_;
  int64_t outputs_ = 0;
  std::byte* lanes_ = nullptr;
  std::optional<Evaluator> evaluator_;
};

}  // namespace

void run_search(Plan& plan) {
  const Job job(plan);
  Reducer(job, plan, job.shape, job.traffic.effort, job.threads)
      .run(2 * job.candidates() * sizeof(int64_t));
}

}  // namespace ndops::cpu
