#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "ndops/export.h"

namespace ndops {

inline constexpr int kMaxRank = 32;

/// A borrowed list of integers: a braced list, a vector, an array or `Dims`.
class Ints : public std::span<const int64_t> {
 public:
  using span::span;
  constexpr Ints() = default;
  constexpr Ints(std::initializer_list<int64_t> list) : span(list.begin(), list.size()) {}
};

/// Up to `kMaxRank` extents or strides, held inline. A copy moves only the entries in use.
class NDOPS_API Dims {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): `Dims{}` must not zero the unused entries.
  Dims(Ints values) { assign(values); }
  Dims(std::initializer_list<int64_t> values) { assign(values); }
  Dims(const Dims& other) { assign(other); }
  Dims& operator=(const Dims& other) {
    if (this != &other) assign(other);
    return *this;
  }

  void assign(Ints values) {
    size_ = 0;
    for (int64_t value : values) push_back(value);
  }
  void push_back(int64_t value) {
    if (size_ == kMaxRank) refuse_rank();
    values_[size_++] = value;
  }
  /// New entries are left unset.
  void resize(size_t size) {
    if (size > kMaxRank) refuse_rank();
    size_ = static_cast<int>(size);
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return values_; }
  const int64_t* data() const { return values_; }
  int64_t* begin() { return values_; }
  int64_t* end() { return values_ + size_; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + size_; }
  int64_t& operator[](int i) { return values_[i]; }
  int64_t operator[](int i) const { return values_[i]; }

  friend bool operator==(const Dims& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), std::equal_to<>());
  }

 private:
  [[noreturn]] static void refuse_rank();

  int size_ = 0;
  int64_t values_[kMaxRank];
};

/// "(2, 3)", "(5,)" or "()", as Python prints a shape.
NDOPS_API std::string to_string(Ints values);

}  // namespace ndops
