#pragma once

#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/folds.h"
#include "cpu/keying.h"
#include "cpu/route.h"

// Reductions to an extremum: each tile is folded down to its outputs' keys, and tiles that share
// outputs are merged.
namespace ndops::cpu {

/// What the first fold reads: inputs where they lie, or else the program's results.
struct FoldSource {
  Ref terms[kMaxInputs];
  int num_terms = 0;            ///< None, unless in place.
  std::optional<Keying> pairs;  ///< Set if the input is bytes of float4.

  FoldSource() = default;
  /// Rewrites `plan` as its route needs.
  FoldSource(Plan& plan, Route route) {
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

/// A tile of up to `most_bytes` for inputs that are read where they lie.
TileShape in_place_tile(const Plan& plan, int threads, int64_t most_bytes);
/// The time that a byte takes in cache, as a multiple of that in a bare read.
double fold_effort(const Plan& plan, const FoldSource& source);

class Folder;

/// A reduction, with its tiles chosen.
struct FoldJob {
  using Worker = Folder;
  using Space = FoldScratch;

  const Plan& plan;
  const FoldSource source;
  const Traffic traffic{plan};
  const int threads = threads_for(traffic.effort * fold_effort(plan, source));
  const TileShape shape;
  const int64_t key_bytes = std::min(shape.elements * lane_bytes(plan.out.dtype),
                                     source.in_place() ? kKeyBytes : Scratch::kTileSpace);

  FoldJob(Plan& plan, Route route, int64_t in_place_bytes)
      : plan(plan),
        source(plan, route),
        shape(source.in_place() ? in_place_tile(plan, threads, in_place_bytes)
                                : buffered_tile(plan, traffic.stream, threads)) {}
};

/// One thread's keys for some outputs; see `Reducer`.
class Folder {
 public:
  Folder(const FoldJob& job, Scratch& scratch)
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
  const FoldSource& source_;
  int width_;
  int64_t ahead_;
  Level level_;
  std::byte *keys_, *more_, *lanes_ = nullptr;
  std::byte* stages_[2];
  Run out_ = {};
  Writer writer_;
  std::optional<Evaluator> evaluator_;
};

}  // namespace ndops::cpu
