// One pass over short rows, steps, reversals and broadcasts: a permute gathers each source's part
// of a vector of results.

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

/// How a source lies in a window: as the results do; the same all along a row; within one vector;
/// within two; in several that lie far apart.
enum class Kind : uint8_t { dense, still, one, two, many };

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
struct Track {
  Byte* first;
  int64_t step, last, pitch;  ///< To the next window, to a row's last, and to the next row.
};

/// What the kernels need to know of a source.
struct Feed : Track<const std::byte> {
  Kind kind;
  int64_t span, ahead;
  const std::byte* origin;  ///< The lowest element of the box's first window.
  const std::byte* end;
  /// Each result's place in the span.
  alignas(kVector) uint8_t index[kVector];
  /// For `many`: result `i` is in the span at `far[i % num_far]`.
  int64_t num_far, far[kMostFarSteps];

  HWY_INLINE void open(const Box& box, const Window& window, const Input& input, Loops::Side side) {
    const Loops& loops = box.loops;
    const Tag<uint8_t> d;
    Vec<uint8_t> places = hn::Zero(d);
    int64_t low = 0, high = 1;
    bool dense = true;
    // Each loop adds its stride, and takes back what the loop inside it has added by then.
    for (int64_t axis = 0, inside = 1, added = 0; axis <= window.axis; ++axis) {
      const int64_t stride = axis < window.far ? 0 : loops.axes[axis].*side;
      const int64_t steps = axis < window.axis ? loops.axes[axis].extent : window.group;
      const Vec<uint8_t> step = hn::LoadU(d, kQuotients[inside].data());
      places = hn::MulAdd(step, splat<uint8_t>(stride - added), places);
      (stride < 0 ? low : high) += (steps - 1) * stride;
      dense &= stride == loops.axes[axis].to;
      inside *= steps;
      added = steps * stride;
    }
    span = (high - low) * box.width;
    const bool still = loops.axes[window.axis].*side == 0;
    kind = dense ? Kind::dense : span > kVector ? Kind::two : still ? Kind::still : Kind::one;
    if (const int last = window.far - 1; last >= 0) {
      kind = Kind::many;
      num_far = loops.list(0, last, loops.axes[last].extent, side, box.width, far);
    }
    // Lanes past the window must stay in range too.
    const int64_t lanes = lanes_in(kind == Kind::two ? 2 * kVector : kVector, box.width);
    hn::Store(hn::And(hn::Sub(places, splat<uint8_t>(low)), splat<uint8_t>(lanes - 1)), d, index);
    ahead = input.ahead;
    origin = input.data + low * box.width;
    end = Part::kExact ? nullptr : input.data + loops.reach(side).second * box.width;
  }
};

/// What one kernel call does: `rows` of windows, each with `steps` that follow each other and a
/// last one that may overlap them.
struct Sheet {
  int64_t rows, steps, window_bytes;
  bool stream;
  bool whole;  ///< Whether each access is all of one vector.
  Action action;
  Track<std::byte> out;
  const Feed* feeds[2];  ///< A dense one first.
};

/// Reads a feed's windows. `Kind::two` serves any but `many`.
template <class T, Kind kKind>
class Gather {
 public:
  static constexpr bool kMayBeWhole = kKind <= Kind::one;

  HWY_INLINE explicit Gather(const Feed& feed)
      : track_(feed),
        ahead_(feed.ahead),
        end_(feed.end),
        low_(std::min<int64_t>(feed.span, kVector)),
        high_(std::max<int64_t>(feed.span - kVector, 0)) {
    index_ = hn::IndicesFromVec(Tag<T>(), widen(feed.index));
    if constexpr (kKind == Kind::many) {
      far_ = {feed.far, feed.far + feed.num_far};
      owner_ = hn::Sub(hn::Iota(Tag<T>(), 0),
                       hn::Mul(widen(kQuotients[feed.num_far].data()), splat<T>(feed.num_far)));
    }
  }

  HWY_INLINE void begin_row() {
    next_ = track_.first;
    if constexpr (kKind == Kind::still) held_ = read(next_);
  }
  HWY_INLINE Vec<T> next() { return at(std::exchange(next_, next_ + track_.step)); }
  /// For a sheet that is `whole`.
  HWY_INLINE Vec<T> next_whole(bool fetch) {
    if constexpr (kKind == Kind::still) return held_;
    if (fetch) prefetch(next_, ahead_);
    const Vec<T> v = load<T>(std::exchange(next_, next_ + track_.step));
    return kKind == Kind::dense ? v : look_up<T>(v, index_);
  }
  HWY_INLINE Vec<T> last() {
    return at(std::exchange(track_.first, track_.first + track_.pitch) + track_.last);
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
    if constexpr (kKind == Kind::still) return held_;
    if constexpr (kKind == Kind::many) {
      Vec<T> all = hn::Zero(Tag<T>()), turn = all;
      for (const int64_t offset : far_) {
        prefetch(from, offset + ahead_);
        all = hn::IfThenElse(hn::Eq(owner_, turn), read(from + offset), all);
        turn = hn::Add(turn, splat<T>(1));
      }
      return all;
    }
    prefetch(from, ahead_);
    if constexpr (kKind == Kind::two) prefetch(from, ahead_ + kVector);
    return read(from);
  }
  HWY_INLINE Vec<T> read(const std::byte* from) const {
    const Vec<T> low = low_.load<T>(from, end_);
    if constexpr (kKind == Kind::dense) return low;
    if constexpr (kKind != Kind::two) return look_up<T>(low, index_);
    return look_up<T>(low, high_.load<T>(from + kVector, end_), index_);
  }

  Track<const std::byte> track_;
  int64_t ahead_;
  const std::byte* end_;
  const std::byte* next_;
  Part low_, high_;
  Indices<T> index_;
  Vec<T> held_, owner_;
  std::span<const int64_t> far_;
};

template <class T, class F, class... Gathers>
HWY_INLINE void sweep(const Sheet& sheet, const F f, Gathers... from) {
  const Part part(sheet.window_bytes);
  const auto [first, step, last, pitch] = sheet.out;
  const int64_t steps = sheet.steps, length = last + sheet.window_bytes;
  const bool streams = sheet.stream;
  [[maybe_unused]] const bool whole = sheet.whole;
  std::byte* row = first;
  for (int64_t rows = sheet.rows; rows > 0; --rows, row += pitch) {
    const auto put = [&](Vec<T> v, std::byte* to) HWY_ATTR {
      if (HWY_UNLIKELY(streams)) return stream(v, to);
      prefetch(to, 2048);  // Stores that straddle lines wait for both.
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

template <class T, class F, Kind kKind>
HWY_FLATTEN void run_sheet(const Sheet& sheet) {
  sweep<T>(sheet, F(sheet.action.sign), Gather<T, kKind>(*sheet.feeds[0]));
}

template <class T, class F, Kind kFirst, Kind kSecond>
HWY_FLATTEN void run_sheet(const Sheet& sheet) {
  sweep<T>(sheet, F(*sheet.action.order), Gather<T, kFirst>(*sheet.feeds[0]),
           Gather<T, kSecond>(*sheet.feeds[1]));
}

using Kernel = void (*)(const Sheet&);

// Only the usual kinds get a loop of their own.

template <class T, class F>
Kernel kernel_for(Kind x) {
  using enum Kind;
  if constexpr (kVector < kLine) {  // There a permute can be several instructions.
    if (x == dense) return run_sheet<T, F, dense>;
  }
  return x == many ? run_sheet<T, F, many> : x == two ? run_sheet<T, F, two> : run_sheet<T, F, one>;
}

template <class T, class F>
Kernel kernel_for(Kind x, Kind y) {
  using enum Kind;
  static constexpr Kernel kBesideDense[] = {
      run_sheet<T, F, dense, dense>, run_sheet<T, F, dense, still>, run_sheet<T, F, dense, one>,
      run_sheet<T, F, dense, two>};
  return x == dense ? kBesideDense[static_cast<int>(y)] : run_sheet<T, F, two, two>;
}

Kernel kernel_for(const Sheet& sheet, int width) {
  const Action& action = sheet.action;
  const Kind x = sheet.feeds[0]->kind;
  Kernel kernel;
  with_lane(width, [&]<class T>(T) HWY_ATTR {
    if (action.order != nullptr) {
      const Kind y = sheet.feeds[1]->kind;
      kernel = is_signed(*action.order) ? kernel_for<T, LargerSigned<T>>(x, y)
                                        : kernel_for<T, LargerBits<T>>(x, y);
    } else if (action.sign == Sign::keep || is_sign_magnitude(action.dtype)) {
      kernel = kernel_for<T, FloatSign<T>>(x);
    } else {
      kernel = kernel_for<T, IntegerSign<T>>(x);
    }
  });
  return kernel;
}

/// Cuts a box into sheets.
class Sweeper {
 public:
  HWY_INLINE Sweeper(const Box& box, const Window& window, const Action& action)
      : box_(box), window_(window), row_(box.loops[window.axis]), two_(action.order != nullptr) {
    x_.open(box, window, box.from, &Loops::Axis::from);
    if (two_) y_.open(box, window, box.other, &Loops::Axis::other);
    const bool swap = two_ && y_.kind == Kind::dense;
    sheet_.feeds[swap] = &x_;
    sheet_.feeds[!swap] = &y_;
    sheet_.window_bytes = window.elements * box.width;
    const auto whole = [](const Feed& feed) {
      return feed.kind == Kind::still || feed.span == kVector;
    };
    sheet_.whole =
        sheet_.window_bytes == kVector && (two_ ? whole(x_) && whole(y_) : x_.span == kVector);
    sheet_.action = action;
    kernel_ = kernel_for(sheet_, box.width);
  }

  HWY_INLINE void run() {
    shape(row_.extent, box_.loops[window_.axis + 1], false);
    box_.loops.each(window_.axis + 2, box_.width, [&](Loops::Offsets at) HWY_ATTR { call(at, 0); });
  }

  /// A row's ragged ends go through the cache, so they must not share a line with the rest. Each
  /// takes a line more, which makes it a window or longer.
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
    const auto lay = [&](auto& track, Loops::Side side) {
      track.step = window_.group * box_.width * (row_.*side);
      track.last = (length - window_.group) * box_.width * (row_.*side);
      track.pitch = box_.width * (rows.*side);
    };
    lay(sheet_.out, &Loops::Axis::to);
    lay(x_, &Loops::Axis::from);
    if (two_) lay(y_, &Loops::Axis::other);
    sheet_.rows = rows.extent;
    sheet_.steps = (length - 1) / window_.group;
    sheet_.stream = stream;
  }

  /// Runs the sheet that starts `skip` bytes of results into a row.
  HWY_INLINE void call(Loops::Offsets at, int64_t skip) {
    sheet_.out.first = box_.to + at.to + skip;
    x_.first = x_.origin + at.from + skip * row_.from;
    if (two_) y_.first = y_.origin + at.other + skip * row_.other;
    kernel_(sheet_);
  }

  const Box& box_;
  const Window& window_;
  const Loops::Axis row_;
  const bool two_;
  Kernel kernel_;
  Sheet sheet_;
  Feed x_, y_;
};

}  // namespace

void transform_windows(const Box& box, const Window& window, const Action& action) {
  Sweeper sweeper(box, window, action);
  const bool streams = box.stream && window.exact && box.loops[0].extent * box.width >= 8 * kLine &&
                       reinterpret_cast<uintptr_t>(box.to) % box.width == 0;
  streams ? sweeper.run_streaming() : sweeper.run();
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
