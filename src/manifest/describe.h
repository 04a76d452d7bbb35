#pragma once

#include <span>
#include <string>
#include <string_view>

#include "manifest/match.h"

// The matcher's verdicts in words.
namespace ndops::manifest {

/// The entry, and each way in which it is not exactly the call.
std::string describe_hit(const Match& match, const Query& query);

/// The argument at fault, the nearest entries, and a lossless cast that would find one.
std::string describe_miss(std::string_view op_type, std::span<const Candidate> candidates,
                          const Query& query);

}  // namespace ndops::manifest
