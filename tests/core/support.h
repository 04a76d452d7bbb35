#pragma once

#include <gtest/gtest.h>

#include <initializer_list>

#include "ndops/ndops.h"
#include "verify/generate.h"

namespace ndops::test {

using verify::Array;
using verify::Attributes;
using verify::Case;
using verify::Code;
using verify::List;
using verify::Value;

inline constexpr int kOneThread[] = {1};
inline constexpr int kThreadCounts[] = {1, 2, 7};

/// `count` times NDOPS_TEST_SCALE, rounded up.
int scaled(int count);

/// A new seed each time. The sequence depends only on the running test and NDOPS_TEST_SEED.
uint64_t next_seed();

/// Whether the case is right on every SIMD target; a failure describes it in one line.
testing::AssertionResult passes(const Case& c, std::span<const int> thread_counts = kOneThread,
                                const verify::Allocator& allocator = {});

/// Whether the running test has failed so often that it should stop.
bool has_seen_enough();

const Operator& op_named(std::string_view name);
bool takes(std::string_view op, DType dtype);
std::vector<verify::Signature> signatures_of(std::string_view op);

}  // namespace ndops::test
