// Reductions that find a position. Many threads share each output, and each finds the best of its
// own elements. Further launches then merge those candidates, a few at a time, down to one.

#include "core/candidate.h"
#include "cuda/backend.h"
#include "cuda/elements.cuh"
#include "cuda/kernels.h"
#include "cuda/value_keys.cuh"

namespace ndops::cuda {
namespace {

/// The kept loops or the reduced ones, innermost first.
struct Nest {
  /// In the input, and in `out` or in positions.
  struct Offsets {
    int64_t from, to;
  };

  int rank = 0;
  int64_t size = 1;
  int64_t extent[kMaxAxes];
  Offsets stride[kMaxAxes];

  __device__ Offsets locate(int64_t index) const {
    Offsets at = {};
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t rest = axis + 1 < rank ? index / extent[axis] : 0;
      at.from += (index - rest * extent[axis]) * stride[axis].from;
      at.to += (index - rest * extent[axis]) * stride[axis].to;
      index = rest;
    }
    return at;
  }
};

/// One launch. Thread number `share` of an output takes every `shares`th element or candidate.
struct Round {
  Nest kept, reduced;
  std::byte *in, *out;
  uint8_t nibble;
  DType dtype;
  Extremum which;
  bool by_rows;  ///< Neighbouring threads share an output, as the inner loop is reduced.
  int64_t shares;
  int64_t num_earlier;       ///< For each output.
  const Candidate* earlier;  ///< Null in the first round, which reads the elements.
  Candidate* found;          ///< Null in the last, which writes `out`.

  __device__ int64_t slot(int64_t output, int64_t share, int64_t count) const {
    return by_rows ? output * count + share : share * kept.size + output;
  }
};

template <int B>
__device__ Candidate search_elements(const Round& round, int64_t first, int64_t share) {
  const ValueKeys<int64_t> key(round.which, round.dtype);
  Candidate best;
  for (int64_t i = share; i < round.reduced.size; i += round.shares) {
    const Nest::Offsets at = round.reduced.locate(i);
    const int64_t bit = (first + at.from) * B + 4 * round.nibble;
    Access element = {};
    element.data = round.in + (bit >> 3);
    element.nibble = (bit >> 2) & 1;
    Word<B> lane = load_element<B>(element, 0) << (B == 4 ? 4 : 0);
    if (B == 8 && round.dtype == DType::hifloat8) lane = __ldg(kHiFloat8Tables.lane + lane);
    best.offer({key(lane), at.to});
  }
  return best;
}

template <int B>
__global__ void __launch_bounds__(kThreads) search_kernel(const __grid_constant__ Round round) {
  const int64_t thread = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (thread >= round.kept.size * round.shares) return;
  const int64_t output = round.by_rows ? thread / round.shares : thread % round.kept.size;
  const int64_t share = round.by_rows ? thread % round.shares : thread / round.kept.size;
  const Nest::Offsets start = round.kept.locate(output);
  Candidate best =
      round.earlier == nullptr ? search_elements<B>(round, start.from, share) : Candidate();
  for (int64_t i = share; i < round.num_earlier; i += round.shares) {
    best.offer(round.earlier[round.slot(output, i, round.num_earlier)]);
  }
  if (round.found != nullptr) {
    round.found[thread] = best;
    return;
  }
  Access out = {};
  out.data = round.out + start.to * 8;
  store_element<64>(out, 0, best.position);
}

}  // namespace

void launch_search(const Gpu& gpu, const Plan& plan, int device) {
  const Operand& x = plan.in[0];
  Round round = {.in = x.data,
                 .out = plan.out.data,
                 .nibble = x.nibble,
                 .dtype = plan.program.dtype,
                 .which = *plan.program.reduction,
                 .by_rows = plan.out.stride[plan.rank - 1] == 0};
  for (int axis = plan.rank; axis-- > 0;) {
    const bool kept = plan.out.stride[axis] != 0;
    Nest& nest = kept ? round.kept : round.reduced;
    nest.size *= nest.extent[nest.rank] = plan.extent[axis];
    nest.stride[nest.rank++] = {x.stride[axis], (kept ? plan.out : plan.position).stride[axis]};
  }
  const int64_t enough = int64_t{gpu.multiprocessors()} * kSearchThreads / round.kept.size;
  round.shares = std::max<int64_t>(std::min(round.reduced.size / kSearchFanIn, enough), 1);
  const int width = bits(round.dtype);
  const auto kernel = width == 4    ? search_kernel<4>
                      : width == 8  ? search_kernel<8>
                      : width == 16 ? search_kernel<16>
                      : width == 32 ? search_kernel<32>
                                    : search_kernel<64>;
  for (std::shared_ptr<void> earlier;;) {
    const int64_t threads = round.kept.size * round.shares;
    const std::shared_ptr<void> found =
        round.shares > 1 ? allocate(threads * sizeof(Candidate), device) : nullptr;
    round.earlier = static_cast<const Candidate*>(earlier.get());
    round.found = static_cast<Candidate*>(found.get());
    gpu.launch(kernel, (threads + kThreads - 1) / kThreads, round);
    if (round.shares == 1) return;
    earlier = found;
    round.num_earlier = round.shares;
    round.shares = (round.shares + kSearchFanIn - 1) / kSearchFanIn;
  }
}

}  // namespace ndops::cuda
