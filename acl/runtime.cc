// Devices, contexts, streams and events. The CPU runs work at once and a GPU has a single queue,
// so a stream is no more than its device, and every order that events could ask for already holds.
#include "runtime.h"

#include <chrono>
#include <cstdlib>
#include <map>
#include <string_view>

#include "handles.h"
#include "ndops/cuda.h"

namespace ndops::acl {
namespace {

using Clock = std::chrono::steady_clock;

struct Context {
  using Handle = aclrtContext;
  static constexpr Kind kKind = Kind::context;
  int32_t device_id;
  bool is_default;
};

struct Stream {
  using Handle = aclrtStream;
  static constexpr Kind kKind = Kind::stream;
  Device device;
};

struct Event {
  using Handle = aclrtEvent;
  static constexpr Kind kKind = Kind::event;
  std::optional<Clock::time_point> recorded;
};

/// The devices on which `aclrtSetDevice` has been called more often than `aclrtResetDevice`.
struct OpenDevices {
  struct Entry {
    int64_t count = 0;
    aclrtContext context = nullptr;
  };
  std::mutex mutex;
  std::map<int32_t, Entry> entries;
};

enum class Phase : uint8_t { fresh, initialised, finalised };
std::atomic<Phase> phase = Phase::fresh;

// The id is kept beside the context so that no call reads a context that another thread ends.
thread_local aclrtContext current_context = nullptr;
thread_local int32_t current_id = 0;

bool on_gpu() {
  static const bool gpu = [] {
    const char* value = std::getenv("NDOPS_DEVICE");
    const std::string_view name = value && *value ? value : "cpu";
    if (name != "cpu" && name != "cuda") {
      refuse(ACL_ERROR_INVALID_DEVICE, "NDOPS_DEVICE is '{}'; expected cpu or cuda", name);
    }
    if (name == "cuda" && cuda::device_count() == 0) {
      refuse(ACL_ERROR_INVALID_DEVICE, "NDOPS_DEVICE is cuda, but there is no GPU: {}",
             cuda::describe());
    }
    return name == "cuda";
  }();
  return gpu;
}

int device_count() { return on_gpu() ? cuda::device_count() : 1; }

void check_id(int32_t id) {
  const int count = device_count();
  if (id < 0 || id >= count) {
    refuse(ACL_ERROR_RT_INVALID_DEVICEID, "deviceId is {}; expected 0 to {}", id, count - 1);
  }
}

void make_current(aclrtContext context) {
  current_id = get<Context>(context, "context", ACL_ERROR_RT_CONTEXT_NULL).device_id;
  current_context = context;
}

void require_context() {
  if (!find<Context>(current_context)) {
    refuse(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context; call aclrtSetDevice first");
  }
}

void wait_for(Device device) {
  if (device.is_cuda()) cuda::synchronize(device.index);
}

Clock::time_point time_of(aclrtEvent event, const char* name) {
  const auto& recorded = get<Event>(event, name).recorded;
  if (!recorded) refuse(kInvalid, "{} has not been recorded", name);
  return *recorded;
}

/// Reads the environment now, so that a mistake in it is reported by a program's first call.
void check_environment() {
  on_gpu();
  lift_manifests();
}

}  // namespace

Device current_device() { return on_gpu() ? Device::cuda(current_id) : Device::cpu(); }

Device device_of(aclrtStream stream, int status) {
  return stream ? get<Stream>(stream, "stream", status).device : current_device();
}

const std::optional<Manifests>& lift_manifests() {
  struct Lifted {
    const std::optional<Manifests> manifests = get_manifests();
    Lifted() { set_manifests(std::nullopt); }
  };
  return immortal<Lifted>().manifests;
}

}  // namespace ndops::acl

using namespace ndops::acl;

aclError aclInit(const char* /*configPath*/) {
  return guard(kRuntime, __func__, [] {
    check_environment();
    if (phase.exchange(Phase::initialised) == Phase::initialised) {
      refuse(ACL_ERROR_REPEAT_INITIALIZE, "already initialised");
    }
  });
}

aclError aclFinalize() {
  return guard(kRuntime, __func__, [] {
    if (phase.exchange(Phase::finalised) == Phase::finalised) {
      refuse(ACL_ERROR_REPEAT_FINALIZE, "already finalised");
    }
  });
}

aclnnStatus aclnnInit(const char* /*configPath*/) {
  return guard(kAclnn, __func__, check_environment);
}
aclnnStatus aclnnFinalize() { return OK; }

const char* aclrtGetSocName() { return "Ascend950"; }

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
  return guard(kRuntime, __func__, [&] { *non_null(runMode, "runMode") = ACL_HOST; });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return guard(kRuntime, __func__, [&] { *non_null(count, "count") = device_count(); });
}

aclError aclrtSetDevice(int32_t deviceId) {
  return guard(kRuntime, __func__, [&] {
    check_id(deviceId);
    auto& open = immortal<OpenDevices>();
    const std::lock_guard lock(open.mutex);
    auto& entry = open.entries[deviceId];
    if (entry.count == 0)
      entry.context = publish(std::make_unique<Context>(Context{deviceId, true}));
    ++entry.count;
    make_current(entry.context);
  });
}

aclError aclrtResetDevice(int32_t deviceId) {
  return guard(kRuntime, __func__, [&] {
    check_id(deviceId);
    auto& open = immortal<OpenDevices>();
    const std::lock_guard lock(open.mutex);
    auto& entry = open.entries[deviceId];
    // Programs that only create contexts of their own reset the device too.
    if (entry.count > 0 && --entry.count == 0) take<Context>(entry.context, "the default context");
  });
}

aclError aclrtGetDevice(int32_t* deviceId) {
  return guard(kRuntime, __func__, [&] {
    non_null(deviceId, "deviceId");
    require_context();
    *deviceId = current_id;
  });
}

aclError aclrtSynchronizeDevice() {
  return guard(kRuntime, __func__, [] { wait_for(current_device()); });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
  return guard(kRuntime, __func__, [&] {
    non_null(context, "context");
    check_id(deviceId);
    *context = publish(std::make_unique<Context>(Context{deviceId, false}));
    make_current(*context);
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return guard(kRuntime, __func__, [&] {
    if (get<Context>(context, "context", ACL_ERROR_RT_CONTEXT_NULL).is_default) {
      refuse(kInvalid, "context is a device's default one, which aclrtResetDevice ends");
    }
    take<Context>(context, "context");
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return guard(kRuntime, __func__, [&] { make_current(context); });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return guard(kRuntime, __func__, [&] {
    non_null(context, "context");
    require_context();
    *context = current_context;
  });
}

aclError aclrtCreateStream(aclrtStream* stream) {
  return guard(kRuntime, __func__, [&] {
    non_null(stream, "stream");
    *stream = publish(std::make_unique<Stream>(Stream{current_device()}));
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return guard(kRuntime, __func__, [&] {
    wait_for(take<Stream>(stream, "stream", ACL_ERROR_RT_STREAM_CONTEXT)->device);
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return guard(kRuntime, __func__,
               [&] { wait_for(device_of(stream, ACL_ERROR_RT_STREAM_CONTEXT)); });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return guard(kRuntime, __func__, [&] {
    get<Event>(event, "event");
    device_of(stream, ACL_ERROR_RT_STREAM_CONTEXT);
  });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  return guard(kRuntime, __func__, [&] {
    non_null(event, "event");
    *event = publish(std::make_unique<Event>());
  });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return guard(kRuntime, __func__, [&] { take<Event>(event, "event"); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return guard(kRuntime, __func__, [&] {
    auto& recorded = get<Event>(event, "event").recorded;
    wait_for(device_of(stream, ACL_ERROR_RT_STREAM_CONTEXT));
    recorded = Clock::now();
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return guard(kRuntime, __func__, [&] { get<Event>(event, "event"); });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return guard(kRuntime, __func__, [&] {
    *non_null(status, "status") = get<Event>(event, "event").recorded
                                      ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                      : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  return guard(kRuntime, __func__, [&] {
    non_null(ms, "ms");
    const auto started = time_of(start, "start");
    *ms = std::chrono::duration<float, std::milli>(time_of(end, "end") - started).count();
  });
}
