#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "acl/acl_base.h"
#include "ndops/tensor.h"

// aclnn's rules for dtypes.
namespace ndops::acl {

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (DType dtype : dtypes) bits_ |= 1U << static_cast<int>(dtype);
  }
  static constexpr DTypeSet all() { return DTypeSet(~0U); }

  constexpr DTypeSet operator|(DTypeSet other) const { return DTypeSet(bits_ | other.bits_); }
  constexpr bool has(DType dtype) const { return bits_ >> static_cast<int>(dtype) & 1; }
  /// "int8, int32, float16".
  std::string names() const;

 private:
  constexpr explicit DTypeSet(uint32_t bits) : bits_(bits) {}
  uint32_t bits_ = 0;
};

/// Nothing for the types that ndops lacks, such as ACL_STRING.
std::optional<DType> to_dtype(aclDataType type);

/// All but complex to non-complex, float to integer, and non-bool to bool.
bool castable(DType from, DType to);

/// The common type of two real tensors. Within its class of type, one of rank 0 gives way.
DType promote_as_cann(const View& a, const View& b);

}  // namespace ndops::acl
