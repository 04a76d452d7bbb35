#pragma once

#include "support.h"

namespace ndops::test {

/// A call of argmax or argmin in which the winning value comes many times in each group, so that
/// only the order of the search decides. Groups are longer than 8-bit and 16-bit counters reach,
/// and lie in memory as rows or columns, forwards or backwards.
Case search_among_ties(uint64_t seed);

}  // namespace ndops::test
