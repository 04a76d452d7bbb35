// Reductions: each tile is folded down to its outputs' keys, and tiles that share outputs are
// merged.

#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/folds.h"
#include "cpu/keying.h"
#include "cpu/reducer.h"
#include "cpu/route.h"

namespace ndops::cpu {
namespace {

/// What the first fold reads: inputs where they lie, or else the program's results.
struct Source {
  Ref terms[kMaxInputs];
  int num_terms = 0;            ///< None, unless in place.
  std::optional<Keying> pairs;  ///< Set if the input is bytes of float4.

  Source() = default;
  /// Rewrites `plan` as its route needs.
  Source(Plan& plan, Route route) {
    if (route == Route::reduce_pairs) fold_pairs(plan);
    if (route == Route::reduce_tiles) leave_a_keyable_sign(plan);
    if (route == Route::reduce_in_place || (pairs && can_reduce_in_place(plan))) list_terms(plan);
  }

  /// Both codes of each byte go to one output, so a table gives their keys, with any sign action.
  void fold_pairs(Plan& plan) {
    pairs = {.kind = Keying::Kind::pairs, .order = plan.order()};
    const SignMasks<int8_t> sign(std::exchange(plan.program.result.sign, Sign::keep));
    for (int code = 0; code < 16; ++code) {
      pairs->table[code] = pairs->order.key(sign.apply(static_cast<int8_t>(code << 4), true));
    }
    pair_nibbles(plan);
  }

  bool in_place() const { return num_terms > 0; }
  Keying keying(const Plan& plan, Sign sign) const {
    return pairs ? *pairs : keying_for(plan, sign);
  }

  /// The maximum of a Maximum is the larger of its operands' maxima, so a program of such steps is
  /// no more than a list of inputs to fold; likewise for minima. Lists them, or returns false if
  /// there is any other step, or the inputs do not all have the same positive strides.
  bool list_terms(const Plan& plan) {
    terms[0] = plan.program.result;
    num_terms = 1;
    for (int i = 0; i < num_terms;) {
      const Ref ref = terms[i];
      if (ref.is_input()) {
        const Operand& x = plan.in[ref.value];
        const auto alike = [](int64_t a, int64_t b) { return a == b && a > 0; };
        if (x.is_packed() || !can_key(plan, ref.sign) ||
            !std::equal(x.stride, x.stride + plan.rank, plan.in[0].stride, alike)) {
          return false;
        }
        ++i;
        continue;
      }
      const Step& step = plan.program.steps[ref.step()];
      if (ref.sign != Sign::keep || as_extremum(step.op) != plan.program.reduction ||
          step.to != plan.out.dtype || num_terms == kMaxInputs) {
        return false;
      }
      terms[i] = step.a;
      terms[num_terms++] = step.b;
    }
    return true;
  }
};

/// The first fold removes the longest reduced loop, so that adds no keys, and can be as long as the
/// threads allow. The other loops are cut to keep the keys in L1.
TileShape in_place_tile(const Plan& plan, int threads, int64_t most_bytes) {
  int first = -1;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.out.stride[axis] == 0 && (first < 0 || plan.extent[axis] > plan.extent[first]))
      first = axis;
  }
  const int64_t width = lane_bytes(plan.out.dtype) * plan.in[0].stride[plan.rank - 1];
  const int64_t budget = std::min<int64_t>(
      most_bytes / width,
      threads == 1 ? plan.size() : static_cast<int64_t>(plan.size() * kInPlaceShare / threads));
  TileShape shape(plan);
  int64_t keys = 1;
  for (int axis = plan.rank; axis-- > 0;) {
    const int64_t extent = plan.extent[axis];
    int64_t most = extent * shape.elements <= budget ? extent : budget / shape.elements;
    if (axis != first && most * keys * width > kKeyBytes) most = kKeyBytes / (keys * width);
    shape.widen(plan, axis, most, threads);
    if (axis != first) keys *= shape.size[axis];
    if (axis <= first && shape.size[axis] < extent) break;
  }
  return shape;
}

/// The time that a byte takes in cache, as a multiple of that in a bare read.
double effort(const Plan& plan, const Source& source) {
  const bool long_runs = plan.extent[plan.rank - 1] * lane_bytes(plan.out.dtype) >= kShortRowBytes;
  return source.in_place() && long_runs ? 1 : kBufferEffort;
}

class Folder;

/// A reduction, with its tiles chosen.
struct Job {
  using Worker = Folder;
  using Space = StackScratch;

  const Plan& plan;
  const Source source;
  const Traffic traffic{plan};
  const int threads = threads_for(traffic.effort * effort(plan, source));
  const TileShape shape;
  const int64_t key_bytes = std::min(shape.elements * lane_bytes(plan.out.dtype),
                                     source.in_place() ? kKeyBytes : Scratch::kTileSpace);

  Job(Plan& plan, Route route, int64_t in_place_bytes)
      : plan(plan),
        source(plan, route),
        shape(source.in_place() ? in_place_tile(plan, threads, in_place_bytes)
                                : buffered_tile(plan, traffic.stream, threads)) {}
};

/// One thread's keys for some outputs; see `Reducer`.
class Folder {
 public:
  Folder(const Job& job, Scratch& scratch)
      : plan_(job.plan),
        source_(job.source),
        width_(lane_bytes(plan_.out.dtype)),
        ahead_(job.traffic.ahead),
        level_(job.traffic.level),
        keys_(scratch.take(job.key_bytes + kKeyOverrun)),
        more_(scratch.take(job.key_bytes + kKeyOverrun)),
        writer_(plan_, keys_, job.traffic.stream) {
    for (std::byte*& stage : stages_) {
      stage =
          scratch.take((source_.in_place() ? kSparsestColumns : 1) * job.key_bytes + kKeyOverrun);
    }
    if (source_.in_place()) return;
    evaluator_.emplace(plan_, scratch, job.shape, job.traffic);
    lanes_ = scratch.take(job.shape.elements * width_);
  }

  void begin(const Tile& tile) { out_ = writer_.begin(tile); }

  void add(const Tile& tile, bool merge) {
    for (const Ref& term : std::span(source_.terms, source_.num_terms)) {
      const Operand& x = plan_.in[term.value];
      add_box({x.data + tile.offset(x) * width_, ahead_, level_}, tile.extent(), x.stride,
              term.sign, std::exchange(merge, true));
    }
    if (source_.in_place()) return;
    const Input lanes = evaluator_->evaluate(tile, {lanes_, tile.elements() * width_});
    add_box({lanes.data}, tile.extent(), tile.dense(), plan_.program.result.sign, merge);
  }

  void add_box(const Input& from, const int64_t* extent, const int64_t* strides, Sign sign,
               bool merge) {
    Loops loops;
    reduction_loops(plan_, extent, strides, loops);
    fold_box(loops, width_, from, source_.keying(plan_, sign), merge ? more_ : keys_, stages_);
    if (merge) load(more_, true);
  }

  int64_t bytes() const { return out_.bytes; }
  void save(std::byte* to) const { std::memcpy(to, keys_, bytes()); }
  void load(const std::byte* from, bool merge) {
    merge ? merge_keys({keys_, bytes()}, from, width_) : void(std::memcpy(keys_, from, bytes()));
  }

  void finish() {
    keys_to_elements(plan_, out_, keys_);
    writer_.finish({out_.to});
  }

 private:
  const Plan& plan_;
  const Source& source_;
  int width_;
  int64_t ahead_;
  Level level_;
  std::byte *keys_, *more_, *lanes_ = nullptr;
  std::byte* stages_[2];
  Run out_ = {};
  Writer writer_;
  std::optional<Evaluator> evaluator_;
};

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

/// Two reductions with the same tiles. Where it can, one kernel first drops the elements that
/// neither needs. Otherwise tiles are small, so that the second reduction finds them in L1.
struct TwoJobs {
  using Space = Scratch;  // The second plan has taken its room on the stack.

  std::optional<int> shortened;
  Job first, second;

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

  struct Worker {
    const TwoJobs& jobs;
    Folder first, second;
    std::byte* extremes = nullptr;

    Worker(const TwoJobs& jobs, Scratch& scratch)
        : jobs(jobs), first(jobs.first, scratch), second(jobs.second, scratch) {
      if (!jobs.shortened) return;
      const TileShape& shape = jobs.first.shape;
      const int64_t depth = shape.size[*jobs.shortened];
      extremes = scratch.take(shape.elements / depth * std::min(depth, jobs.short_extent()) *
                              lane_bytes(jobs.first.plan.out.dtype));
    }
    void begin(const Tile& tile) {
      first.begin(tile);
      second.begin(tile);
    }
    void add(const Tile& tile, bool merge) {
      const Plan& plan = jobs.first.plan;
      const int inner = plan.rank - 1, axis = jobs.shortened.value_or(0),
                width = lane_bytes(plan.out.dtype);
      if (!jobs.shortened || tile.extent()[axis] <= jobs.short_extent() ||
          tile.extent()[inner] * width < kLine) {
        first.add(tile, merge);
        return second.add(tile, merge);
      }
      const Operand& x = plan.in[0];
      int64_t extent[kMaxAxes], dense[kMaxAxes];
      Loops batches;
      for (int64_t i = inner, count = 1; i >= 0; count *= extent[i--]) {
        extent[i] = i == axis ? jobs.short_extent() : tile.extent()[i];
        dense[i] = count;
        if (i < axis) batches.add(extent[i], count, x.stride[i]);
      }
      const std::byte* const from = x.data + tile.offset(x) * width;
      batches.each(1, width, [&](Loops::Offsets at) {
        keep_extremes({extremes + at.to, from + at.from, nullptr, batches[0].extent,
                       batches[0].from, tile.extent()[axis], x.stride[axis],
                       axis == inner ? 1 : extent[inner], jobs.first.traffic.ahead},
                      plan.out.dtype);
      });
      first.add_box({extremes}, extent, dense, Sign::keep, merge);
      second.add_box({extremes}, extent, dense, Sign::keep, merge);
    }
    void save(std::byte* to) const {
      first.save(to);
      second.save(to + first.bytes());
    }
    void load(const std::byte* from, bool merge) {
      first.load(from, merge);
      second.load(from + first.bytes(), merge);
    }
    void finish() {
      first.finish();
      second.finish();
    }
  };
};

}  // namespace

bool can_reduce_in_place(const Plan& plan) {
  const int64_t* strides = plan.in[0].stride;
  if (strides[plan.rank - 1] > kSparsestColumns || !Source().list_terms(plan)) return false;
  Loops loops;
  reduction_loops(plan, plan.extent, strides, loops);
  return folds_well(loops, lane_bytes(plan.out.dtype));
}

void reduce(Plan& plan, Route route) {
  const Job job(plan, route, kInPlaceTileBytes);
  Reducer(job, plan, job.shape, job.traffic.effort, job.threads).run(job.key_bytes);
}

void reduce_together(Plan& first, Plan& second, Route route) {
  const TwoJobs jobs(first, second, route);
  const Job& job = jobs.first;
  Reducer(jobs, first, job.shape, job.traffic.effort, job.threads).run(2 * job.key_bytes);
}

}  // namespace ndops::cpu
