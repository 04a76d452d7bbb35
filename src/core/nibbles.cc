#include "core/nibbles.h"

#include <cstring>

namespace ndops {

void unpack_nibbles(const void* packed, void* bytes, int64_t size) {
  const auto* pairs = static_cast<const uint8_t*>(packed);
  auto* codes = static_cast<uint8_t*>(bytes);
  for (int64_t i = 0; i < size / 2; ++i) {
    const auto spread = static_cast<uint16_t>((pairs[i] | pairs[i] << 4) & 0x0F0F);
    std::memcpy(codes + 2 * i, &spread, 2);
  }
  if (size % 2 != 0) codes[size - 1] = pairs[size / 2] & 15;
}

}  // namespace ndops
