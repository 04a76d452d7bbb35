#pragma once

#include <cstdint>

// The numbers that shape the launches.
namespace ndops::cuda {

inline constexpr int kThreads = 256;
/// A thread has this many 16-byte loads in flight, and so a block takes 16 KiB in a *step*.
inline constexpr int kUnroll = 4;
inline constexpr uint32_t kTilePacks = kThreads * kUnroll;

/// Four resident blocks leave each thread 64 registers. Several inputs need the 80 that three do.
constexpr int blocks_per_multiprocessor(bool unary) { return unary ? 4 : 3; }

/// The rows of a transposing tile, for lanes of 16 bits or more. Narrower ones take twice as many.
inline constexpr uint32_t kTransposeRows = 64;

/// Runs shorter than this many bytes go through shared memory: as slabs, and else as columns.
inline constexpr uint32_t kSlabRunBytes = 256;
inline constexpr uint32_t kColumnRunBytes = 128;

/// From this many packs, a run is read from aligned addresses at the cost of one more pack.
inline constexpr uint32_t kAlignedRunPacks = 256;
/// The steps over which a thread spreads the cost of combining its keys with its neighbours'.
inline constexpr uint32_t kRunSteps = 2;
/// The fewest threads on a run.
inline constexpr uint32_t kLeastGroup = 4;

/// The width in packs of a column window, unless full-width ones make `kPlentyWaves` of blocks.
inline constexpr uint32_t kWindowPacks = 32;
inline constexpr uint32_t kPlentyWaves = 4;
/// Rows of up to this many packs follow each other in a window without padding.
inline constexpr uint32_t kDensePacks = 8;

/// A reduction is split into parts of at least `kFillSteps` to fill the GPU, and into parts of at
/// least `kWaveSteps` to make `kWaves` of blocks, so that the last wave hardly counts.
inline constexpr uint32_t kFillSteps = 2;
inline constexpr uint32_t kWaveSteps = 16;
inline constexpr uint32_t kWaves = 8;

/// A search aims at this many threads for each multiprocessor. Each reads at least this many
/// elements, or merges this many candidates.
inline constexpr int kSearchThreads = 2048, kSearchFanIn = 32;

}  // namespace ndops::cuda
