#include "status.h"

#include <array>
#include <cstdio>
#include <new>
#include <stdexcept>

#include "ndops/error.h"

namespace ndops::acl {
namespace {

struct Refusal : std::runtime_error {
  Refusal(int status, const std::string& message) : std::runtime_error(message), status(status) {}
  int status;
};

// Plain arrays, so that recording cannot fail and works while a thread exits.
using Text = std::array<char, 4096>;
thread_local Text latest, returned;

int status_of(const Codes& codes, Error::Kind kind) {
  switch (kind) {
    case Error::Kind::memory:
      return codes.memory;
    case Error::Kind::device:
      return codes.device;
    case Error::Kind::no_kernel:
    case Error::Kind::file:
      return codes.internal;
    default:
      return codes.invalid;
  }
}

}  // namespace

void vrefuse(int status, fmt::string_view text, fmt::format_args args) {
  throw Refusal(status, fmt::vformat(text, args));
}

int report(const Codes& codes, const char* function) noexcept {
  const auto record = [&](int status, const char* message) {
    std::snprintf(latest.data(), latest.size(), "%s: %s", function, message);
    return status == kNull ? codes.null : status == kInvalid ? codes.invalid : status;
  };
  try {
    throw;
  } catch (const Refusal& refusal) {
    return record(refusal.status, refusal.what());
  } catch (const Error& error) {
    return record(status_of(codes, error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return record(codes.memory, "out of memory");
  } catch (const std::exception& error) {
    return record(codes.internal, error.what());
  } catch (...) {
    return record(codes.internal, "unknown failure");
  }
}

}  // namespace ndops::acl

const char* aclGetRecentErrMsg() {
  using ndops::acl::latest, ndops::acl::returned;
  if (latest[0] == '\0') return nullptr;
  returned = latest;
  latest[0] = '\0';
  return returned.data();
}
