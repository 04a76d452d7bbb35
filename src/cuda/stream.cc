#include <utility>

#include "ndops/cuda.h"

namespace ndops::cuda {
namespace {
thread_local void* current = nullptr;
}

void* current_stream() { return current; }
StreamScope::StreamScope(void* stream) : previous_(std::exchange(current, stream)) {}
StreamScope::~StreamScope() { current = previous_; }

}  // namespace ndops::cuda
