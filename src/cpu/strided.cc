// Elementwise plans of one action, from strided inputs straight to `out`.

#include <bit>
#include <cstdlib>

#include "cpu/run.h"
#include "cpu/tile_io.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

constexpr int64_t kTileBytes = 48 << 10;
/// Rows up to this are short: the loop over them costs as much as their vectors do.
constexpr int64_t kShortRowBytes = 512;
/// Streamed rows pay for two partial cache lines each.
constexpr int64_t kStreamedRowBytes = 3 << 10;

/// In bytes, from an element of `x` to one that the loops reach about `bytes` of reading later. It
/// steps along the innermost loop that is long enough for few prefetches to run off its end.
int64_t distance_ahead(const Plan& plan, const int64_t* extent, const Operand& x, int64_t bytes) {
  const int width = lane_bytes(plan.dtype);
  int64_t distance = 0, read = width;
  for (int axis = plan.rank; bytes > 0 && axis-- > 0;) {
    const int64_t step = x.stride[axis] * width;
    if (step == 0) continue;
    read = std::max(read, std::min<int64_t>(std::abs(step), 64));
    distance = step * std::max<int64_t>(bytes >> (std::bit_width<uint64_t>(read) - 1), 1);
    read *= extent[axis];
    if (read >= 4 * bytes) break;
  }
  return distance;
}

/// A plan's action, on boxes of one shape.
class Pass {
 public:
  explicit Pass(const Plan& plan) : plan_(plan), step_(plan.num_steps > 0 ? plan.steps : nullptr) {}

  /// The action's operand 0 or 1.
  const Operand& input(int i) const {
    return plan_.in[step_ == nullptr ? 0 : (i == 0 ? step_->a : step_->b).value];
  }

  /// `strides(x)` gives those of an input.
  template <class Strides>
  const Window* prepare(const int64_t* extent, const Strides& strides) {
    mover_.loops.assign(plan_.rank, extent, plan_.out.stride, strides(input(0)),
                        step_ != nullptr ? strides(input(1)) : nullptr);
    mover_.prepare({plan_.dtype, plan_.result.sign, step_ != nullptr ? &step_->order : nullptr});
    return mover_.window();
  }

  /// `find(i)` gives the `Input` of an operand.
  template <class Find>
  void run(std::byte* to, bool stream, const Find& find) const {
    mover_.run(to, find(0), stream, step_ != nullptr ? find(1) : Input{});
  }

 private:
  const Plan& plan_;
  const Step* step_;
  Mover mover_;
};

/// A `transposed` input goes through a buffer.
void run_tiles(const Plan& plan, const Traffic& traffic, const Operand* transposed) {
  const int width = lane_bytes(plan.dtype), threads = threads_for(traffic.total * 3 / 2);
  const TileShape shape = transposed != nullptr
                              ? buffered_tile(plan, traffic.stream, threads)
                              : TileShape(plan).fill(plan, kTileBytes / width, threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total, threads);
  work.run([&, transposed, width, each = traffic.ahead_each, stream = traffic.stream](int part) {
    warm(plan, work, tiling);
    Pass pass(plan);
    const int64_t* const walked = transposed != nullptr ? shape.size : plan.extent;
    const int64_t ahead[] = {distance_ahead(plan, walked, pass.input(0), each),
                             distance_ahead(plan, walked, pass.input(1), each)};
    Scratch scratch;
    Reader reader;
    if (transposed != nullptr) {
      reader.open(plan, *transposed, scratch.take(shape.elements * width), nullptr, 0);
    }
    uint64_t key = Tile::kNoShape;
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      if (std::exchange(key, tile.shape_key()) != tile.shape_key()) {
        pass.prepare(tile.extent(),
                     [&](const Operand& x) { return &x == transposed ? tile.dense() : x.stride; });
      }
      pass.run(plan.out.data + tile.offset(plan.out) * width, stream, [&](int i) {
        const Operand& x = pass.input(i);
        return &x == transposed ? reader.read(tile)
                                : Input{x.data + tile.offset(x) * width, ahead[i]};
      });
    });
    if (stream) end_streaming();
  });
}

/// Whether one input is dense and the other a row of a few vectors. A buffer can repeat that row,
/// and then one long loop does what many short ones would.
bool repeats_a_short_row(const Plan& plan) {
  if (plan.rank != 2 || plan.num_inputs != 2) return false;
  const int64_t length = plan.extent[1], bytes = length * lane_bytes(plan.dtype);
  const auto beside = [&](const Operand& row, const Operand& x) {
    return row.stride[0] == 0 && x.stride[0] == length && x.stride[1] == 1;
  };
  return bytes > vector_bytes() && bytes <= kShortRowBytes &&
         (beside(plan.in[0], plan.in[1]) || beside(plan.in[1], plan.in[0]));
}

}  // namespace

bool run_strided(const Plan& plan) {
  if (plan.kind != Plan::Kind::map) return false;
  if (plan.num_steps > 0 && !is_plain(plan.steps[0], plan.dtype)) return false;
  const int width = lane_bytes(plan.dtype);
  const int64_t bytes = plan.size() * width;
  Pass pass(plan);
  const Window* window = pass.prepare(plan.extent, [](const Operand& x) { return x.stride; });
  const bool exact = window == nullptr || window->exact;
  // Windows overlap, which only a maximum can bear in place.
  if (!(exact && plan.num_steps > 0) && writes_in_place(plan)) return false;
  const int64_t least = std::min<int64_t>(vector_bytes() * 3 / 8, bytes);
  const bool full_enough = plan.is_copy() || window->elements * width >= least;
  if (bytes <= kTileBytes) {
    const auto find = [&](int i) { return Input{pass.input(i).data, 0}; };
    if (full_enough) pass.run(plan.out.data, false, find);
    return full_enough;
  }

  const Traffic traffic(plan);
  const int inner = plan.rank - 1;
  const int64_t row = plan.extent[inner] * width;
  const Operand* const transposed = transposed_input(plan);
  const auto in_rows = [&](const Operand& x) {
    return &x == transposed || x.stride[inner] == 0 || x.stride[inner] == 1;
  };
  const bool suits = transposed != nullptr
                         ? traffic.stream && !plan.is_copy() && row > kShortRowBytes &&
                               std::all_of(plan.in, plan.in + plan.num_inputs, in_rows)
                         : full_enough && !repeats_a_short_row(plan) &&
                               (!traffic.stream || (exact && row >= kStreamedRowBytes));
  if (suits) run_tiles(plan, traffic, transposed);
  return suits;
}

}  // namespace ndops::cpu
