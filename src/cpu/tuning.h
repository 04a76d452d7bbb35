#pragma once

#include <cstdint>

// Every threshold of the CPU back end. No result depends on any of them.
//
// They were measured on two Zen 5 cores, each with 48 KiB of L1 and 1 MiB of L2, that share 32 MiB
// of L3; mostly with AVX-512, and checked with AVX2. The size of the last level is the machine's.
namespace ndops::cpu {

inline constexpr int64_t kLine = 64;

// Caches and prefetching.

/// What stays in a core's own cache between calls.
inline constexpr int64_t kCoreCacheBytes = 1 << 20;
/// The last level, where the system does not say; and the range that one caller can count on, as a
/// server's hundreds of MiB are shared among as many cores.
inline constexpr int64_t kUsualCacheBytes = 32 << 20;
inline constexpr int64_t kLeastCacheBytes = 4 << 20, kMostCacheBytes = 64 << 20;
/// Stores bypass the cache once a call moves this share of it, and writes that share. Until then,
/// enough of the result survives for the next call to gain more.
inline constexpr double kStreamTraffic = 1.5, kStreamWrites = 0.1;
/// Prefetch distances. Reads from memory gain a fifth from the longest, and maps in the last level
/// a tenth from the shortest.
inline constexpr int64_t kAheadInMemory = 8 << 10, kAheadOfReads = 4 << 10, kAheadOfMaps = 2 << 10;
/// A call counts as reading only if it reads this many times what it writes.
inline constexpr int64_t kReadsPerWrite = 4;
/// Inputs share the distance if together they are this many times the largest.
inline constexpr double kSeveralStreams = 1.5;
/// The distance for each of a fold's four streams, and for a window's stores, which often straddle
/// two lines and wait for both.
inline constexpr int64_t kAheadOfStream = 2 << 10;
/// Within a core's cache, memmove copies runs of this length a quarter faster than vectors do.
inline constexpr int64_t kMemmoveBytes = 4 << 10;

// Threads.

/// The least traffic that pays for a thread whose core is on the caller's die.
inline constexpr int64_t kLeastBytesPerThread = 48 << 10;
/// That grows by this much for each nanosecond that a cache line takes between the cores, which is
/// 110 across dies. Reading the clock adds to each sample, and longer ones are noise.
inline constexpr int64_t kBytesPerNanosecond = 2500;
inline constexpr float kClockNanoseconds = 25, kLongestNanoseconds = 160;
/// How long an idle thread spins before it sleeps: longer than Python takes between calls.
inline constexpr int64_t kSpinMicroseconds = 50;
/// A lone job smaller than this is done before a sleeping thread could join it.
inline constexpr int64_t kWorthWakingBytes = 2 << 20;
/// A borrowed team takes 1 us to start (libgomp) and cannot be left asleep.
inline constexpr int64_t kWorthBorrowingBytes = 1 << 20;
/// What the caller gets through while the other threads start up and report back.
inline constexpr int64_t kHeadStartBytes = 64 << 10;
/// With at least `kLeastPieces` of this size each, threads that finish take from those that lag.
inline constexpr int64_t kPieceBytes = 512 << 10, kLeastPieces = 8;
/// With fewer tiles or groups than this for each thread, they must be shared out exactly.
inline constexpr int64_t kPlentyPerThread = 8;
/// The time that a byte takes, relative to a dense pass: through windows, and through buffers.
inline constexpr double kWindowEffort = 1.5, kBufferEffort = 2;

// Dense maps.

/// Up to these sizes, even working out the traffic would show in a call's time.
inline constexpr int64_t kTinyElements = 2048, kTinyCopyBytes = 32 << 10;
/// Threads split a dense loop at multiples of this, which are whole lines in every dtype.
inline constexpr int64_t kDenseGrain = 256;
/// The size of each buffer between steps. Reads and writes overlap better with a smaller one.
inline constexpr int64_t kBlockBytes = 4 << 10, kStreamedBlockBytes = 2 << 10;
/// The two halves of a cast take 10 ns each to start, and split a block into pieces by themselves.
inline constexpr int64_t kCastBlockBytes = 8 << 10;
/// Shorter rows are gathered into tiles, so that each step has enough to do. Threads take longer
/// ones in tiles of this size.
inline constexpr int64_t kLeastBlockBytes = 1 << 10, kRowsTileBytes = 128 << 10;
/// With fewer elements at a time, compiling a chain takes longer than it saves.
inline constexpr int64_t kLeastChainElements = 512;
/// With this many steps, a plan takes longer to compute than to move.
inline constexpr int kManySteps = 3;
/// A cast alternates reading and streaming, or prefetching and reading, after this many elements.
inline constexpr int64_t kStreamedCastElements = 128, kPrefetchedCastElements = 512;

// Strided maps.

/// Up to this, one kernel call does a whole plan; it is also the tile of a larger one.
inline constexpr int64_t kWindowTileBytes = 48 << 10;
/// Windows that fill less of a vector lose to gathering into buffers first.
inline constexpr double kLeastWindowFill = 3.0 / 8;
/// Rows up to this are short: the loop over them costs as much as their vectors do.
inline constexpr int64_t kShortRowBytes = 512;
/// Rows that are written one by one bypass the cache only from this length.
inline constexpr int64_t kStreamedRowBytes = 3 << 10;
/// An input is repacked if a plan of this size reads it this often, and all such inputs fit L2.
inline constexpr int64_t kRepackLeastElements = 4096, kRepackReads = 4, kRepackBytes = 256 << 10;

// Tiles that pass through buffers.

/// Buffers that together fit L1 need no tiles.
inline constexpr int64_t kSmallBytes = 32 << 10;
/// Smaller tiles overlap reads with writes better; larger ones cost less to set up.
inline constexpr int64_t kTileBytes = 8 << 10, kStreamedTileBytes = 4 << 10;
/// Where inputs are read in place, a tile's one buffer is for the results to fold.
inline constexpr int64_t kRowResultsBytes = 16 << 10;
/// A transposed tile fits L2, and reads this many lines of each row of its input.
inline constexpr int64_t kTransposedTileBytes = 256 << 10;
inline constexpr int64_t kTransposedLines = 8, kStreamedTransposedLines = 4;
/// A shorter run that an input shares with `out` is only a wider element of a transpose.
inline constexpr int64_t kWideElementBytes = 256;
/// Tiles hold multiples of this many elements where they can: a cache line even of float4.
inline constexpr int64_t kTileGrain = 128;
/// float4 in shorter runs is unpacked with its gaps, if those are at most this many times as large.
inline constexpr int64_t kLongNibbleRun = 256, kSparsestNibbles = 16;
/// Up to this many float4 elements are unpacked one by one.
inline constexpr int64_t kFewNibbles = 4;

// Strided copies. Costs are in cycles, roughly.

/// This many runs are copied sooner than a better kernel is chosen and set up.
inline constexpr int64_t kFewRuns = 64;
inline constexpr float kRunCycles = 2.9F;
/// Each of these takes one more for each load and each further store.
inline constexpr float kWindowCycles = 2, kSquareCycles = 6;
/// A kernel's own loop pays for its call from this many steps, or bytes.
inline constexpr int64_t kLongLoopSteps = 8, kLongLoopBytes = 512;

// Reductions.

/// The most keys that a tile's first fold gives, so that they stay in L1.
inline constexpr int64_t kKeyBytes = 16 << 10;
/// The most input in a tile that is read in place; and the most of it for one thread, relative to
/// an even share, which leaves room to round to whole rows.
inline constexpr int64_t kInPlaceTileBytes = 1 << 20;
inline constexpr double kInPlaceShare = 1.25;
/// A fold may load this many columns for each that it needs, if its runs would else be shorter
/// than `kShortColumnsBytes`.
inline constexpr int64_t kSparsestColumns = 4, kShortColumnsBytes = 4 * kLine;
/// With less than this for each call of the fold kernel, gathering first is quicker.
inline constexpr int64_t kLeastFoldBytes = 2 << 10;
/// From this many vectors, a row is scanned on its own and not halved together with others.
inline constexpr int64_t kLongRowVectors = 12;
/// Short rows are halved this much at a time, on the stack.
inline constexpr int64_t kHalvedBytes = 4 << 10;
/// In cache, short rows are folded in bands of this size, so that a column stays in a register.
inline constexpr int64_t kBandBytes = 2 << 10;
/// A tile that two reductions read in turn stays in L1.
inline constexpr int64_t kTwiceReadTileBytes = 32 << 10;
/// From these, a row or a depth is first shortened to its extremes.
inline constexpr int64_t kShortenedRowBytes = 768, kShortenedDepth = 16;

// Searches.

/// The most columns that are searched together, and the most candidates in a tile.
inline constexpr int64_t kSearchStripBytes = 4 << 10, kMostCandidates = 4096;
/// Deep tiles leave few candidates to merge: where they are read in place, and through buffers.
inline constexpr int64_t kInPlaceSearchBytes = 4 << 20, kSearchTileBytes = 32 << 10;
/// Up to this many elements are searched as they lie.
inline constexpr int64_t kTinySearchElements = 512;
/// In more, rows shorter than this are transposed first.
inline constexpr int64_t kTransposedSearchBytes = 32;
/// Longer rows are searched one at a time.
inline constexpr int64_t kLongSearchRowBytes = 2 << 10;
/// Narrow dense columns are searched as if their rows were this long.
inline constexpr int64_t kJoinedRowBytes = 256;

// Tables.

/// From this many bytes, it pays to run the steps on every code first.
inline constexpr int64_t kLeastTableBytes = 2 << 10;

}  // namespace ndops::cpu
