// One pass over short rows, steps, reversals and broadcasts. A *window* is the elements that make
// one vector of results; a permute gathers each source's part of it, and the action follows.
//
// Example: maximum(x[:, ::-1], column) on rows of 3, in vectors of 8 lanes. A window is two rows.
//
//   results          r0 r1 r2 r3 r4 r5 .  .
//   x, one load      x0 x1 x2 x3 x4 x5 .  .     permuted by 2 1 0 5 4 3
//   column, one load c0 c1 .  .  .  .  .  .     permuted by 0 0 0 1 1 1
//
// The permutes are the same for every window, so they are made once. Each step then moves x and the
// results on by 6 elements, and the column by 2. With an odd number of rows, the last window starts
// one row early and overlaps the one before it.

#include <array>
#include <span>
#include <utility>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/window_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// How a source's elements lie in a window.
enum class Layout : uint8_t {
  dense,        ///< As the results do.
  broadcast,    ///< The same for every window of a row.
  one_vector,   ///< In any order, within one load.
  two_vectors,  ///< Within two adjacent loads.
  scattered,    ///< Within several loads that lie far apart.
};

/// `kQuotients[d][i]` is `i / d`.
constexpr auto kQuotients = [] {
  std::array<std::array<uint8_t, kVector>, kVector + 1> table{};
  for (int divisor = 1; divisor <= kVector; ++divisor) {
    for (int i = 0; i < kVector; ++i) table[divisor][i] = i / divisor;
  }
  return table;
}();

/// Where one side's windows lie, in bytes.
template <class Byte>
struct Strides {
  Byte* first;
  int64_t step, last, pitch;  ///< To the next window, to a row's last, and to the next row.
};

/// What the kernels need to know of a source.
struct Source : Strides<const std::byte> {
  Layout layout;
  int64_t span, ahead;
  const std::byte* origin;  ///< The lowest element of the box's first window.
  const std::byte* end;
  /// Each result's place in the span.
  alignas(kVector) uint8_t index[kVector];
  /// For `scattered`: result `i` is in the span at `loads[i % num_loads]`.
  int64_t num_loads, loads[kMostScatteredLoads];

  HWY_INLINE void open(const Box& box, const Window& window, const Input& input, Loops::Side side) {
    const Loops& loops = box.loops;
    const Tag<uint8_t> d;
    Vec<uint8_t> places = hn::Zero(d);
    int64_t low = 0, high = 1;
    bool dense = true;
    // Lane i has taken `i / inside` steps of a loop with `inside` elements in each. That quotient
    // never wraps to 0, so each step of a loop also undoes the `added` of the loop inside it.
    for (int64_t axis = 0, inside = 1, added = 0; axis <= window.axis; ++axis) {
      const int64_t stride = axis < window.scattered ? 0 : loops.axes[axis].*side;
      const int64_t steps = axis < window.axis ? loops.axes[axis].extent : window.group;
      const Vec<uint8_t> step = hn::LoadU(d, kQuotients[inside].data());
      places = hn::MulAdd(step, splat<uint8_t>(stride - added), places);
      (stride < 0 ? low : high) += (steps - 1) * stride;
      dense &= stride == loops.axes[axis].to;
      inside *= steps;
      added = steps * stride;
    }
    span = (high - low) * box.width;
    const bool broadcast = loops.axes[window.axis].*side == 0;
    layout = dense            ? Layout::dense
             : span > kVector ? Layout::two_vectors
             : broadcast      ? Layout::broadcast
                              : Layout::one_vector;
    if (const int last = window.scattered - 1; last >= 0) {
      layout = Layout::scattered;
      num_loads = loops.list(0, last, loops.axes[last].extent, side, box.width, loads);
    }
    // Lanes past the window must stay in range too.
    const int64_t lanes =
        lanes_in(layout == Layout::two_vectors ? 2 * kVector : kVector, box.width);
    hn::Store(hn::And(hn::Sub(places, splat<uint8_t>(low)), splat<uint8_t>(lanes - 1)), d, index);
    ahead = input.ahead;
    origin = input.data + low * box.width;
    end = PartialAccess::kExact ? nullptr : input.data + loops.reach(side).second * box.width;
  }
};

/// What one kernel call does: `rows` of windows. Each row has `steps` adjacent windows, and then a
/// last one that may overlap them.
struct Grid {
  int64_t rows, steps, window_bytes;
  bool stream;
  bool whole;  ///< Whether each access is all of one vector.
  Action action;
  Strides<std::byte> out;
  const Source* sources[2];  ///< A dense one first.
};

/// Reads a source's windows. `Layout::two_vectors` serves any but `scattered`.
template <class T, Layout kLayout>
class Gather {
 public:
  static constexpr bool kMayBeWhole = kLayout <= Layout::one_vector;

  HWY_INLINE explicit Gather(const Source& source)
      : strides_(source),
        ahead_(source.ahead),
        end_(source.end),
        low_(std::min<int64_t>(source.span, kVector)),
        high_(std::max<int64_t>(source.span - kVector, 0)) {
    index_ = hn::IndicesFromVec(Tag<T>(), widen(source.index));
    if constexpr (kLayout == Layout::scattered) {
      loads_ = {source.loads, source.loads + source.num_loads};
      owner_ = hn::Sub(hn::Iota(Tag<T>(), 0), hn::Mul(widen(kQuotients[source.num_loads].data()),
                                                      splat<T>(source.num_loads)));
    }
  }

  HWY_INLINE void begin_row() {
    next_ = strides_.first;
    if constexpr (kLayout == Layout::broadcast) held_ = read(next_);
  }
  HWY_INLINE Vec<T> next() { return at(std::exchange(next_, next_ + strides_.step)); }
  /// For a grid that is `whole`.
  HWY_INLINE Vec<T> next_whole(bool fetch) {
    if constexpr (kLayout == Layout::broadcast) return held_;
    if (fetch) prefetch(next_, ahead_);
    const Vec<T> v = load<T>(std::exchange(next_, next_ + strides_.step));
    return kLayout == Layout::dense ? v : look_up<T>(v, index_);
  }
  HWY_INLINE Vec<T> last() {
    return at(std::exchange(strides_.first, strides_.first + strides_.pitch) + strides_.last);
  }

 private:
  static HWY_INLINE Vec<T> widen(const uint8_t* from) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag<T>>(), from);
    if constexpr (sizeof(T) == 1) {
      return hn::BitCast(Tag<T>(), bytes);
    } else {
      return hn::PromoteTo(Tag<T>(), bytes);
    }
  }

  HWY_INLINE Vec<T> at(const std::byte* from) const {
    if constexpr (kLayout == Layout::broadcast) return held_;
    if constexpr (kLayout == Layout::scattered) {
      Vec<T> all = hn::Zero(Tag<T>()), load_number = all;
      for (const int64_t offset : loads_) {
        prefetch(from, offset + ahead_);
        all = hn::IfThenElse(hn::Eq(owner_, load_number), read(from + offset), all);
        load_number = hn::Add(load_number, splat<T>(1));
      }
      return all;
    }
    prefetch(from, ahead_);
    if constexpr (kLayout == Layout::two_vectors) prefetch(from, ahead_ + kVector);
    return read(from);
  }
  HWY_INLINE Vec<T> read(const std::byte* from) const {
    const Vec<T> low = low_.load<T>(from, end_);
    if constexpr (kLayout == Layout::dense) return low;
    if constexpr (kLayout != Layout::two_vectors) return look_up<T>(low, index_);
    return look_up<T>(low, high_.load<T>(from + kVector, end_), index_);
  }

  Strides<const std::byte> strides_;
  int64_t ahead_;
  const std::byte* end_;
  const std::byte* next_;
  PartialAccess low_, high_;
  Indices<T> index_;
  Vec<T> held_, owner_;
  std::span<const int64_t> loads_;
};

template <class T, class F, class... Gathers>
HWY_INLINE void for_each_window(const Grid& grid, const F f, Gathers... from) {
  const PartialAccess part(grid.window_bytes);
  const auto [first, step, last, pitch] = grid.out;
  const int64_t steps = grid.steps, length = last + grid.window_bytes;
  const bool streams = grid.stream;
  [[maybe_unused]] const bool whole = grid.whole;
  std::byte* row = first;
  for (int64_t rows = grid.rows; rows > 0; --rows, row += pitch) {
    const auto put = [&](Vec<T> v, std::byte* to) HWY_ATTR {
      if (HWY_UNLIKELY(streams)) return stream(v, to);
      prefetch(to, kAheadOfStream);
      part.store(v, to, row + length);
    };
    (from.begin_row(), ...);
    std::byte* to = row;
    int64_t left = steps;
    // Short vectors go a line at a time where they can, which saves checks and prefetches.
    if constexpr (kVector < kLine && (Gathers::kMayBeWhole && ...)) {
      for (; whole && left >= kLine / kVector; left -= kLine / kVector) {
        for (int64_t i = 0; i < kLine; i += kVector, to += step) {
          const Vec<T> v = f(from.next_whole(i == 0)...);
          HWY_UNLIKELY(streams) ? stream(v, to) : store(v, to);
        }
      }
    }
    for (; left > 0; --left, to += step) put(f(from.next()...), to);
    put(f(from.last()...), row + last);
  }
}

template <class T, class F, Layout kLayout>
HWY_FLATTEN void run_grid(const Grid& grid) {
  for_each_window<T>(grid, F(grid.action.sign), Gather<T, kLayout>(*grid.sources[0]));
}

template <class T, class F, Layout kFirst, Layout kSecond>
HWY_FLATTEN void run_grid(const Grid& grid) {
  for_each_window<T>(grid, F(grid.action.dtype), Gather<T, kFirst>(*grid.sources[0]),
                     Gather<T, kSecond>(*grid.sources[1]));
}

using Kernel = void (*)(const Grid&);

// Only the usual layouts get a loop of their own.

template <class T, class F>
Kernel kernel_for(Layout x) {
  using enum Layout;
  if constexpr (kVector < kLine) {  // On short vectors a permute can be several instructions.
    if (x == dense) return run_grid<T, F, dense>;
  }
  return x == scattered     ? run_grid<T, F, scattered>
         : x == two_vectors ? run_grid<T, F, two_vectors>
                            : run_grid<T, F, one_vector>;
}

template <class T, class F>
Kernel kernel_for(Layout x, Layout y) {
  using enum Layout;
  static constexpr Kernel kBesideDense[] = {
      run_grid<T, F, dense, dense>, run_grid<T, F, dense, broadcast>,
      run_grid<T, F, dense, one_vector>, run_grid<T, F, dense, two_vectors>};
  return x == dense ? kBesideDense[static_cast<int>(y)] : run_grid<T, F, two_vectors, two_vectors>;
}

Kernel kernel_for(const Grid& grid, int width) {
  const Action& action = grid.action;
  const Layout x = grid.sources[0]->layout;
  return with_lane(width, [&]<class T>(T) {
    if (action.extremum) {
      return with_extremum<T>(*action.extremum, action.dtype, [&]<class F>() {
        return kernel_for<T, F>(x, grid.sources[1]->layout);
      });
    }
    const bool by_masks = action.sign == Sign::keep || is_sign_magnitude(action.dtype);
    return by_masks ? kernel_for<T, FloatSign<T>>(x) : kernel_for<T, IntegerSign<T>>(x);
  });
}

/// Cuts a box into grids.
class GridRunner {
 public:
  HWY_INLINE GridRunner(const Box& box, const Window& window, const Action& action)
      : box_(box),
        window_(window),
        row_(box.loops[window.axis]),
        binary_(action.extremum.has_value()) {
    x_.open(box, window, box.from, &Loops::Axis::from);
    if (binary_) y_.open(box, window, box.other, &Loops::Axis::other);
    // An extremum is commutative, so a dense source can go first.
    const bool swap = binary_ && y_.layout == Layout::dense;
    grid_.sources[swap] = &x_;
    grid_.sources[!swap] = &y_;
    grid_.window_bytes = window.elements * box.width;
    const auto whole = [](const Source& source) {
      return source.layout == Layout::broadcast || source.span == kVector;
    };
    grid_.whole =
        grid_.window_bytes == kVector && (binary_ ? whole(x_) && whole(y_) : x_.span == kVector);
    grid_.action = action;
    kernel_ = kernel_for(grid_, box.width);
  }

  HWY_INLINE void run() {
    shape(row_.extent, box_.loops[window_.axis + 1], false);
    box_.loops.each(window_.axis + 2, box_.width, [&](Loops::Offsets at) HWY_ATTR { call(at, 0); });
  }

  /// Cuts each row in three. The middle is whole cache lines, and streams. The head and the tail go
  /// through the cache, and each takes one more line so that it is at least a window long.
  void run_streaming() {
    const int64_t bytes = row_.extent * box_.width, pitch = box_.loops[1].to * box_.width;
    box_.loops.each(1, box_.width, [&](Loops::Offsets at) HWY_ATTR {
      const auto ragged = [](uintptr_t part) -> int64_t {
        return part % kLine == 0 ? 0 : part % kLine + kLine;
      };
      const std::byte* const to = box_.to + at.to;
      const auto address = reinterpret_cast<uintptr_t>(to);
      for (const auto& [edge, inwards] :
           {std::pair{2 * pitch, kLine}, {2 * pitch + bytes, -kLine}}) {
        if (ragged(address + edge) == 0) continue;
        prefetch(to, edge);
        prefetch(to, edge + inwards);
      }
      const int64_t cuts[] = {0, ragged(-address), bytes - ragged(address + bytes), bytes};
      for (int i = 0; i < 3; ++i) {
        if (cuts[i] == cuts[i + 1]) continue;
        shape(lanes_in(cuts[i + 1] - cuts[i], box_.width), {1}, i == 1);
        call(at, cuts[i]);
      }
    });
  }

 private:
  HWY_INLINE void shape(int64_t length, const Loops::Axis& rows, bool stream) {
    const auto lay = [&](auto& side_strides, Loops::Side side) {
      side_strides.step = window_.group * box_.width * (row_.*side);
      side_strides.last = (length - window_.group) * box_.width * (row_.*side);
      side_strides.pitch = box_.width * (rows.*side);
    };
    lay(grid_.out, &Loops::Axis::to);
    lay(x_, &Loops::Axis::from);
    if (binary_) lay(y_, &Loops::Axis::other);
    grid_.rows = rows.extent;
    grid_.steps = (length - 1) / window_.group;
    grid_.stream = stream;
  }

  /// Runs the grid that starts `skip` bytes of results into a row.
  HWY_INLINE void call(Loops::Offsets at, int64_t skip) {
    grid_.out.first = box_.to + at.to + skip;
    x_.first = x_.origin + at.from + skip * row_.from;
    if (binary_) y_.first = y_.origin + at.other + skip * row_.other;
    kernel_(grid_);
  }

  const Box& box_;
  const Window& window_;
  const Loops::Axis row_;
  const bool binary_;
  Kernel kernel_;
  Grid grid_;
  Source x_, y_;
};

}  // namespace

void transform_windows(const Box& box, const Window& window, const Action& action) {
  GridRunner runner(box, window, action);
  const bool streams = box.stream && window.is_whole_vector &&
                       box.loops[0].extent * box.width >= 8 * kLine &&
                       reinterpret_cast<uintptr_t>(box.to) % box.width == 0;
  streams ? runner.run_streaming() : runner.run();
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void transform_windows(const Box& box, const Window& window, const Action& action) {
  NDOPS_DISPATCH(transform_windows, box, window, action);
}

}  // namespace ndops::cpu
#endif
