#include <thread>

#include "harness.h"

namespace {

constexpr auto kPolicy = ACL_MEM_MALLOC_HUGE_FIRST;
constexpr auto kKind = ACL_MEMCPY_DEFAULT;

TEST(Runtime, InitAndFinalize) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_OK(aclInit(nullptr));
    EXPECT_FAILS(aclInit(nullptr), 100002, "already");
    EXPECT_OK(aclnnInit(nullptr));
    EXPECT_OK(aclnnFinalize());
    EXPECT_OK(aclFinalize());
    EXPECT_FAILS(aclFinalize(), 100037, "already");
  }
}

TEST(Runtime, TheErrorTextIsPerThreadAndReadOnce) {
  EXPECT_EQ(aclrtFree(nullptr), 100000);
  std::thread([] { EXPECT_EQ(aclGetRecentErrMsg(), nullptr); }).join();
  const char* text = aclGetRecentErrMsg();
  EXPECT_EQ(aclrtGetDevice(nullptr), 100000);
  EXPECT_STREQ(text, "aclrtFree: the pointer is null");
  EXPECT_STREQ(aclGetRecentErrMsg(), "aclrtGetDevice: deviceId is null");
  EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
}

TEST(Runtime, DevicesAreCountedAndPerThread) {
  uint32_t count = 0;
  int32_t id = -1;
  EXPECT_OK(aclrtGetDeviceCount(&count));
  EXPECT_EQ(count, 1U);
  for (const auto call : {aclrtSetDevice, aclrtResetDevice}) {
    EXPECT_FAILS(call(1), 107001, "deviceId is 1");
    EXPECT_FAILS(call(-1), 107001, "deviceId is -1");
  }
  EXPECT_FAILS(aclrtGetDevice(&id), 107002, "aclrtSetDevice");
  EXPECT_OK(aclrtSetDevice(0));
  EXPECT_OK(aclrtSetDevice(0));
  std::thread([&] { EXPECT_EQ(aclrtGetDevice(&id), 107002); }).join();
  EXPECT_OK(aclrtResetDevice(0));
  EXPECT_OK(aclrtGetDevice(&id));
  EXPECT_EQ(id, 0);
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_OK(aclrtResetDevice(0));
  EXPECT_EQ(aclrtGetDevice(&id), 107002);

  aclrtRunMode mode = ACL_DEVICE;
  EXPECT_OK(aclrtGetRunMode(&mode));
  EXPECT_EQ(mode, 1);
  EXPECT_STREQ(aclrtGetSocName(), "Ascend950");
}

TEST(Runtime, Contexts) {
  aclrtContext standard = nullptr, own = nullptr, current = nullptr;
  EXPECT_OK(aclrtSetDevice(0));
  EXPECT_OK(aclrtGetCurrentContext(&standard));
  EXPECT_FAILS(aclrtDestroyContext(standard), 107000, "default");
  EXPECT_EQ(aclrtCreateContext(&own, 1), 107001);
  EXPECT_OK(aclrtCreateContext(&own, 0));
  EXPECT_OK(aclrtGetCurrentContext(&current));
  EXPECT_EQ(current, own);
  std::thread([&] {
    EXPECT_OK(aclrtSetCurrentContext(standard));
    EXPECT_OK(aclrtGetCurrentContext(&current));
  }).join();
  EXPECT_EQ(current, standard);
  EXPECT_OK(aclrtDestroyContext(own));
  EXPECT_EQ(aclrtGetCurrentContext(&current), 107002);
  EXPECT_EQ(aclrtSetCurrentContext(own), 107002);
  EXPECT_EQ(aclrtDestroyContext(own), 107002);
  EXPECT_OK(aclrtResetDevice(0));
}

TEST(Runtime, StreamsAndEvents) {
  aclrtStream stream = nullptr;
  aclrtEvent start = nullptr, end = nullptr;
  aclrtEventRecordedStatus status{};
  float ms = 0;
  EXPECT_OK(aclrtCreateStream(&stream));
  EXPECT_OK(aclrtCreateEvent(&start));
  EXPECT_OK(aclrtCreateEvent(&end));
  EXPECT_OK(aclrtRecordEvent(start, stream));
  EXPECT_OK(aclrtQueryEventStatus(end, &status));
  EXPECT_EQ(status, 0);
  EXPECT_FAILS(aclrtEventElapsedTime(&ms, start, end), 107000, "end has not been recorded");
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_OK(aclrtRecordEvent(end, nullptr));
  EXPECT_OK(aclrtStreamWaitEvent(stream, end));
  EXPECT_OK(aclrtSynchronizeEvent(end));
  EXPECT_OK(aclrtQueryEventStatus(end, &status));
  EXPECT_EQ(status, 1);
  EXPECT_OK(aclrtEventElapsedTime(&ms, start, end));
  EXPECT_GE(ms, 2);
  EXPECT_OK(aclrtSynchronizeStream(stream));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));

  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_EQ(aclrtDestroyStream(stream), 107003);
  EXPECT_EQ(aclrtSynchronizeStream(stream), 107003);
  EXPECT_EQ(aclrtRecordEvent(end, stream), 107003);
  EXPECT_EQ(aclrtStreamWaitEvent(stream, end), 107003);
  EXPECT_EQ(aclrtMemsetAsync(&ms, 4, 0, 4, stream), 107003);
  EXPECT_EQ(aclrtMemcpyAsync(&ms, 4, &status, 4, kKind, stream), 107003);
  EXPECT_OK(aclrtDestroyEvent(start));
  EXPECT_OK(aclrtDestroyEvent(end));
  EXPECT_EQ(aclrtDestroyEvent(end), 107000);
  EXPECT_EQ(aclrtSynchronizeEvent(end), 107000);
}

TEST(Runtime, NullArguments) {
  char byte = 0;
  for (const aclError status : {aclrtGetDeviceCount(nullptr),
                                aclrtGetRunMode(nullptr),
                                aclrtCreateContext(nullptr, 0),
                                aclrtDestroyContext(nullptr),
                                aclrtSetCurrentContext(nullptr),
                                aclrtGetCurrentContext(nullptr),
                                aclrtCreateStream(nullptr),
                                aclrtDestroyStream(nullptr),
                                aclrtCreateEvent(nullptr),
                                aclrtDestroyEvent(nullptr),
                                aclrtRecordEvent(nullptr, nullptr),
                                aclrtSynchronizeEvent(nullptr),
                                aclrtStreamWaitEvent(nullptr, nullptr),
                                aclrtQueryEventStatus(nullptr, nullptr),
                                aclrtEventElapsedTime(nullptr, nullptr, nullptr),
                                aclrtMalloc(nullptr, 1, kPolicy),
                                aclrtMallocHost(nullptr, 1),
                                aclrtFree(nullptr),
                                aclrtFreeHost(nullptr),
                                aclrtMemcpy(nullptr, 1, &byte, 1, kKind),
                                aclrtMemcpy(&byte, 1, nullptr, 1, kKind),
                                aclrtMemset(nullptr, 1, 0, 1)}) {
    EXPECT_EQ(status, 100000);
  }
  EXPECT_OK(aclrtMemcpy(nullptr, 0, nullptr, 0, kKind));
  EXPECT_OK(aclrtMemset(nullptr, 0, 0, 0));
}

TEST(Memory, AllocatesAndFreesOnce) {
  void *device = nullptr, *host = nullptr;
  EXPECT_FAILS(aclrtMalloc(&device, 0, kPolicy), 100000, "size is 0");
  EXPECT_FAILS(aclrtMallocHost(&host, 0), 100000, "size is 0");
  EXPECT_FAILS(aclrtMalloc(&device, SIZE_MAX, kPolicy), 207001, "cannot allocate");
  for (const size_t size : {size_t{3}, size_t{65} << 20}) {
    EXPECT_OK(aclrtMalloc(&device, size, kPolicy));
    EXPECT_OK(aclrtMallocHost(&host, size));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(device) % 64, 0U);
    EXPECT_FAILS(aclrtFree(host), 107000, "is from aclrtMallocHost");
    EXPECT_FAILS(aclrtFreeHost(device), 107000, "is from aclrtMalloc,");
    EXPECT_FAILS(aclrtFree(static_cast<char*>(device) + 1), 107000, "1 bytes past the start");
    EXPECT_OK(aclrtFree(device));
    EXPECT_OK(aclrtFreeHost(host));
    const Buffer successor(3);
    EXPECT_FAILS(aclrtFree(device), 107000, "already freed");
    EXPECT_FAILS(aclrtFreeHost(host), 107000, "already freed");
  }
  EXPECT_FAILS(aclrtFree(&device), 107000, "not from aclrtMalloc");
}

TEST(Memory, CopiesAndFillsWhateverTheKind) {
  const Buffer a{1, 2, 3}, b{9, 9, 9};
  EXPECT_OK(aclrtMemcpy(b.data, 12, a.at(4), 8, ACL_MEMCPY_HOST_TO_HOST));
  EXPECT_EQ(b.floats(), (std::vector<float>{2, 3, 9}));
  EXPECT_OK(aclrtMemsetAsync(b.at(4), 8, 0x1240, 4, nullptr));
  uint32_t bits = 0;
  EXPECT_OK(aclrtMemcpyAsync(&bits, 4, b.at(4), 4, ACL_MEMCPY_HOST_TO_DEVICE, nullptr));
  EXPECT_EQ(bits, 0x40404040U);
  EXPECT_EQ(b.floats()[2], 9);
}

TEST(Memory, RefusesToPassTheEndOfAnAllocation) {
  const Buffer memory{1, 2};
  char host[16] = {};
  EXPECT_FAILS(aclrtMemcpy(memory.data, 4, host, 8, kKind), 107000, "given as 4");
  EXPECT_FAILS(aclrtMemset(memory.data, 4, 0, 8), 107000, "given as 4");
  EXPECT_FAILS(aclrtMemcpy(memory.data, 16, host, 9, kKind), 107000,
               "destination reaches bytes [0, 9)");
  EXPECT_FAILS(aclrtMemcpy(host, 16, memory.at(4), 5, kKind), 107000,
               "source reaches bytes [4, 9)");
  EXPECT_FAILS(aclrtMemset(memory.at(8), 1, 0, 1), 107000, "[8, 9)");
  EXPECT_FAILS(aclrtMemset(memory.data, SIZE_MAX, 0, SIZE_MAX), 107000, "more than any allocation");
  EXPECT_EQ(memory.floats(), (std::vector<float>{1, 2}));

  void* freed = Buffer(8).data;
  EXPECT_FAILS(aclrtMemcpy(host, 16, freed, 8, kKind), 107000, "was freed");
}

TEST(Numbers, SizesAndHalves) {
  EXPECT_EQ(aclDataTypeSize(ACL_BOOL), 1U);
  EXPECT_EQ(aclDataTypeSize(ACL_BF16), 2U);
  EXPECT_EQ(aclDataTypeSize(ACL_COMPLEX128), 16U);
  EXPECT_EQ(aclDataTypeSize(ACL_STRING), 0U);
  EXPECT_EQ(aclDataTypeSize(ACL_DT_UNDEFINED), 0U);
  EXPECT_EQ(aclFloatToFloat16(65504), 0x7BFF);
  EXPECT_EQ(aclFloatToFloat16(2049), 0x6800);
  EXPECT_EQ(aclFloat16ToFloat(0x8001), -0x1p-24F);
}

}  // namespace
