#pragma once

#include <atomic>
#include <string_view>

#include "ndops/catalogue.h"

// Where dispatch meets the manifests.
namespace ndops::manifest {

/// Zero only while no thread can be restricted, which spares most programs any further look.
[[gnu::visibility("hidden")]] extern std::atomic<int> restrictions;
bool restricts_this_thread();

/// Whether any manifests restrict this thread's calls. Every call asks, so it must be cheap.
inline bool active() {
  return restrictions.load(std::memory_order_relaxed) != 0 && restricts_this_thread();
}

/// Whether the active manifests include one for `op`.
bool describes(const Operator& op);

/// The `bin_filename` of the active entry that serves the call; an error if there is none.
/// It reads only the dtypes and shapes of `args.tensors`.
std::string_view admit(const Operator& op, const Args& args, std::span<const Inferred> results);

}  // namespace ndops::manifest
