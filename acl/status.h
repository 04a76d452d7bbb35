#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "aclnn/opdev/op_errno.h"
#include "core/fail.h"

// Failures are exceptions inside the library, and a status with a message at its C boundary.
namespace ndops::acl {

[[noreturn, gnu::cold]] void vrefuse(int status, fmt::string_view text, fmt::format_args args);

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(int status,
                                                   fmt::format_string<const Values&...> text,
                                                   const Values&... values) {
  vrefuse(status, text_of(text), fmt::make_format_args(values...));
}

/// The statuses that one family of functions has for the failures that all of them share.
struct Codes {
  int null, invalid, memory, device, internal;
};
inline constexpr Codes kAclnn{ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_PARAM_INVALID,
                              ACLNN_ERR_INNER_CREATE_EXECUTOR, ACLNN_ERR_RUNTIME_ERROR,
                              ACLNN_ERR_INNER};
inline constexpr Codes kRuntime{ACL_ERROR_INVALID_PARAM, ACL_ERROR_RT_PARAM_INVALID,
                                ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_ERROR_RT_FAILURE,
                                ACL_ERROR_INTERNAL_ERROR};

/// In place of a status, these stand for that of the family whose function is running.
enum : int { kNull = -1, kInvalid = -2 };

template <class T>
T* non_null(T* pointer, const char* name, int status = kNull) {
  if (!pointer) refuse(status, "{} is null", name);
  return pointer;
}

/// Records the exception in flight for `aclGetRecentErrMsg`, and returns its status.
int report(const Codes& codes, const char* function) noexcept;

/// The body of every exported function.
template <class Body>
int guard(const Codes& codes, const char* function, const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    return report(codes, function);
  }
}

/// The state of the library is never destroyed, as programs call it from their own destructors.
template <class T>
T& immortal() {
  static T& instance = *new T();
  return instance;
}

}  // namespace ndops::acl
