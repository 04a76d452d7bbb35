#pragma once

#include "ndops/export.h"

// Borrowing the threads of another runtime. Where those spin between its calls, as OpenMP's do for
// milliseconds, ndops' own threads would find the cores taken.
namespace ndops {

/// Calls `run(context, part)` for each part below `parts`, in parallel, and returns true when all
/// are done; or declines, by returning false at once.
using Team = bool (*)(int parts, void (*run)(void* context, int part) noexcept, void* context);

/// While it lives, this thread offers its large CPU calls to `team`, which may be null.
class NDOPS_API TeamScope {
 public:
  explicit TeamScope(Team team);
  ~TeamScope();
  TeamScope(const TeamScope&) = delete;
  TeamScope& operator=(const TeamScope&) = delete;

 private:
  Team previous_;
};

}  // namespace ndops
