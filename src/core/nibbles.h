#pragma once

#include <cstdint>

namespace ndops {

/// Gives each of `size` packed float4 elements a byte of its own, as ml_dtypes holds them.
void unpack_nibbles(const void* packed, void* bytes, int64_t size);

}  // namespace ndops
