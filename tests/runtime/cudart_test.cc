// The runtime's calls that no owning class makes: devices, streams, kinds of memory, and pools.

#include <ferrule/runtime/buffer.h>
#include <ferrule/runtime/event.h>
#include <ferrule/runtime/memory_pool.h>
#include <ferrule/runtime/stream.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/support/backends.h"
#include "tests/support/refusals.h"
#include "tests/support/stream_hold.h"

namespace ferrule::testing {
namespace {

constexpr cudaMemLocation kDevice{cudaMemLocationTypeDevice, 0};
constexpr cudaMemLocation kHost{cudaMemLocationTypeHost, 0};
// A multiple of the size of a page, on any machine.
constexpr std::size_t kPages = 64 << 10;

#define EXPECT_STATUS(call, expected) EXPECT_EQ(error_of([&] { call; }).status(), expected)

class RuntimeCalls : public BackendTest {
 protected:
  int attribute(cudaDeviceAttr which) const { return cudart::device_get_attribute(on, which, 0); }

  const Backend on = backend();
  Stream stream{on, {.non_blocking = true}};
};

TEST_P(RuntimeCalls, TheDeviceAgreesWithItself) {
  const int count = cudart::get_device_count(on);
  cudart::set_device(on, 0);
  cudart::set_valid_devices(on, {0}, 1);
  EXPECT_EQ(cudart::get_device(on), 0);
  EXPECT_STATUS(cudart::set_device(on, count), cudaErrorInvalidDevice);
  EXPECT_STATUS(cudart::set_valid_devices(on, {count}, 1), cudaErrorInvalidDevice);
  EXPECT_EQ(cudart::device_can_access_peer(on, 0, 0), 0);
  EXPECT_GE(cudart::driver_get_version(on) / 1000, cudart::runtime_get_version(on) / 1000);
  const DeviceProperties device = cudart::get_device_properties(on, 0);
  EXPECT_EQ(device.max_threads_per_block, attribute(cudaDevAttrMaxThreadsPerBlock));
  EXPECT_EQ(device.shared_memory_per_block, attribute(cudaDevAttrMaxSharedMemoryPerBlock));
  EXPECT_EQ(attribute(cudaDevAttrMaxBlockDimZ), 64);
  EXPECT_EQ(attribute(cudaDevAttrMaxGridDimY), 65535);

  const auto before = cudart::mem_get_info(on);
  void* memory = cudart::malloc(on, 8 << 20);
  EXPECT_EQ(before.total, device.total_memory);
  EXPECT_LE(before.free, before.total);
  EXPECT_LE(cudart::mem_get_info(on).free + (8 << 20), before.free);
  cudart::free(on, memory);
}

TEST_P(RuntimeCalls, SettingsAreRemembered) {
  cudart::set_device_flags(on, cudaDeviceScheduleYield);
  EXPECT_EQ(cudart::get_device_flags(on), cudaDeviceScheduleYield | cudaDeviceMapHost);
  EXPECT_STATUS(cudart::set_device_flags(on, cudaDeviceScheduleMask), cudaErrorInvalidValue);
  cudart::init_device(on, 0, cudaDeviceScheduleSpin, 0);
  EXPECT_EQ(cudart::get_device_flags(on) & cudaDeviceScheduleMask, cudaDeviceScheduleYield);
  cudart::init_device(on, 0, cudaDeviceScheduleAuto, cudaInitDeviceFlagsAreValid);
  EXPECT_EQ(cudart::get_device_flags(on), cudaDeviceMapHost);

  const std::size_t stack = cudart::device_get_limit(on, cudaLimitStackSize);
  cudart::device_set_limit(on, cudaLimitStackSize, 2 * stack);
  EXPECT_EQ(cudart::device_get_limit(on, cudaLimitStackSize), 2 * stack);
  cudart::device_set_limit(on, cudaLimitStackSize, stack);
  for (const cudaFuncCache config : {cudaFuncCachePreferL1, cudaFuncCachePreferNone}) {
    cudart::device_set_cache_config(on, config);
    EXPECT_EQ(cudart::device_get_cache_config(on), config);
  }
  cudart::device_set_shared_mem_config(on, cudaSharedMemBankSizeFourByte);
  EXPECT_EQ(cudart::device_get_shared_mem_config(on), cudaSharedMemBankSizeFourByte);
}

TEST_P(RuntimeCalls, TheLastErrorIsAThreadsOwnAndLastsUntilItIsRead) {
  cudart::get_last_error(on);
  StreamHold hold(stream);
  EXPECT_FALSE(stream.is_idle());
  EXPECT_EQ(cudart::peek_at_last_error(on), cudaSuccess);
  EXPECT_FALSE(cudart::try_malloc(on, SIZE_MAX / 2).ok());
  EXPECT_FALSE(cudart::try_set_device(on, -1).ok());
  cudart::set_device(on, 0);
  std::jthread([&] { EXPECT_EQ(cudart::get_last_error(on), cudaSuccess); }).join();
  EXPECT_EQ(cudart::peek_at_last_error(on), cudaErrorInvalidDevice);
  EXPECT_EQ(cudart::get_last_error(on), cudaErrorInvalidDevice);
  EXPECT_EQ(cudart::get_last_error(on), cudaSuccess);
  EXPECT_STREQ(cudart::get_error_name(on, cudaErrorAssert), "cudaErrorAssert");
  EXPECT_STREQ(cudart::get_error_string(on, cudaErrorMemoryAllocation), "out of memory");
}

TEST_P(RuntimeCalls, AStreamTellsHowItWasMade) {
  const auto range = cudart::device_get_stream_priority_range(on);
  const Stream urgent(on, cudart::stream_create_with_priority(on, 0, -1000), Ownership::adopted);
  const Stream plain(on, cudart::stream_create(on), Ownership::adopted);
  EXPECT_EQ(cudart::stream_get_priority(on, urgent), range.greatest_priority);
  EXPECT_EQ(cudart::stream_get_flags(on, stream), cudaStreamNonBlocking);
  EXPECT_EQ(cudart::stream_get_flags(on, plain), cudaStreamDefault);
  EXPECT_EQ(cudart::stream_get_device(on, plain), 0);
  EXPECT_NE(cudart::stream_get_id(on, urgent), cudart::stream_get_id(on, plain));
  EXPECT_EQ(cudart::stream_get_id(on, nullptr), cudart::stream_get_id(on, cudaStreamLegacy));
  const auto own = cudart::stream_get_id(on, cudaStreamPerThread);
  std::jthread([&] { EXPECT_NE(cudart::stream_get_id(on, cudaStreamPerThread), own); }).join();

  constexpr auto kPolicy = cudaLaunchAttributeSynchronizationPolicy;
  cudart::stream_set_attribute(on, urgent, kPolicy, {.syncPolicy = cudaSyncPolicyYield});
  EXPECT_EQ(cudart::stream_get_attribute(on, plain, kPolicy).syncPolicy, cudaSyncPolicyAuto);
  cudart::stream_copy_attributes(on, plain, urgent);
  EXPECT_EQ(cudart::stream_get_attribute(on, plain, kPolicy).syncPolicy, cudaSyncPolicyYield);
  EXPECT_STATUS(cudart::stream_get_attribute(on, plain, cudaLaunchAttributeCooperative),
                cudaErrorInvalidValue);
}

TEST_P(RuntimeCalls, CallbacksAndEventsComeInStreamOrder) {
  struct Seen {
    cudaStream_t stream = nullptr;
    cudaError_t status = cudaErrorUnknown;
  } seen;
  const Owned<cudaEvent_t> start(on, cudart::event_create(on));
  const Event end(on);
  cudart::event_record(on, start, stream);
  StreamHold hold(stream);
  const auto note = [](cudaStream_t from, cudaError_t status, void* into) {
    *static_cast<Seen*>(into) = {from, status};
  };
  cudart::stream_add_callback(on, stream, note, &seen, 0);
  cudart::event_record_with_flags(on, end, stream, cudaEventRecordDefault);
  EXPECT_FALSE(cudart::event_query(on, end));
  EXPECT_STATUS(cudart::event_elapsed_time(on, start, end), cudaErrorNotReady);
  EXPECT_EQ(seen.stream, nullptr);
  EXPECT_TRUE(hold.release());
  cudart::event_synchronize(on, end);
  EXPECT_EQ(seen.stream, stream.get());
  EXPECT_EQ(seen.status, cudaSuccess);
  EXPECT_GE(cudart::event_elapsed_time(on, start, end), 0);
  EXPECT_STATUS(cudart::stream_add_callback(on, stream, note, &seen, 1), cudaErrorInvalidValue);
}

TEST_P(RuntimeCalls, PinnedMemoryIsTheDevicesTooAndKeepsItsFlags) {
  std::vector<char> own(100);
  cudart::host_register(on, own, own.size(), cudaHostRegisterMapped);
  auto* plain = static_cast<char*>(cudart::malloc_host(on, 100));
  auto* portable = static_cast<char*>(cudart::host_alloc(on, 100, cudaHostAllocPortable));
  EXPECT_EQ(cudart::host_get_flags(on, plain) & cudaHostAllocPortable, 0U);
  EXPECT_EQ(cudart::host_get_flags(on, portable + 9) & cudaHostAllocPortable,
            cudaHostAllocPortable);
  for (char* memory : {own.data(), plain, portable}) {
    EXPECT_EQ(cudart::pointer_get_attributes(on, memory).kind, MemoryKind::pinned);
    cudart::memset(on, cudart::host_get_device_pointer(on, memory, 0), 7, 100);
    cudart::device_synchronize(on);
    EXPECT_EQ(memory[99], 7);
  }
  cudart::free_host(on, plain);
  cudart::free_host(on, portable);
  cudart::host_unregister(on, own.data());
  EXPECT_STATUS(cudart::host_get_flags(on, own.data()), cudaErrorInvalidValue);
}

TEST_P(RuntimeCalls, PitchedMemoryHasRoomForEveryRow) {
  const auto [rows, pitch] = cudart::malloc_pitch(on, 300, 5);
  EXPECT_GE(pitch, 300U);
  const cudaPitchedPtr box = cudart::malloc_3d(on, {300, 5, 4});
  EXPECT_EQ(box.ysize, 5U);
  cudart::memset_3d(on, box, 3, {300, 5, 4});
  cudart::memcpy_2d(on, rows, pitch, static_cast<char*>(box.ptr) + 15 * box.pitch, box.pitch, 300,
                    5, cudaMemcpyDeviceToDevice);
  std::vector<char> host(1500);
  cudart::memcpy_2d(on, host, 300, rows, pitch, 300, 5, cudaMemcpyDeviceToHost);
  EXPECT_EQ(host, std::vector<char>(1500, 3));
  cudart::free(on, rows);
  cudart::free(on, box.ptr);
}

TEST_P(RuntimeCalls, AdviceHoldsForThePagesThatItWasGivenFor) {
  auto* first = static_cast<char*>(cudart::malloc_managed(on, 2 * kPages, cudaMemAttachHost));
  char* second = first + kPages;
  const auto ask = [&](cudaMemRangeAttribute which, const char* start, std::size_t bytes) {
    int value = 99;
    cudart::mem_range_get_attribute(on, &value, sizeof value, which, start, bytes);
    return value;
  };
  second[0] = 5;
  cudart::stream_attach_mem_async(on, stream, first, 0, cudaMemAttachGlobal);
  EXPECT_STATUS(cudart::stream_attach_mem_async(on, stream, first, 8, cudaMemAttachSingle),
                cudaErrorInvalidValue);
  cudart::mem_advise(on, first, kPages, cudaMemAdviseSetReadMostly, kDevice);
  EXPECT_EQ(ask(cudaMemRangeAttributeReadMostly, first, kPages), 1);
  EXPECT_EQ(ask(cudaMemRangeAttributeReadMostly, first, kPages + 1), 0);
  cudart::mem_advise(on, first, kPages, cudaMemAdviseUnsetReadMostly, kDevice);
  EXPECT_EQ(ask(cudaMemRangeAttributeReadMostly, first, 1), 0);
  cudart::mem_advise(on, second, kPages, cudaMemAdviseSetPreferredLocation, kHost);
  cudart::mem_advise(on, second, kPages, cudaMemAdviseSetAccessedBy, kDevice);
  EXPECT_EQ(ask(cudaMemRangeAttributePreferredLocation, first, 2 * kPages), cudaInvalidDeviceId);
  int preferred = 99;
  std::array<int, 2> accessors{};
  cudart::mem_range_get_attributes(
      on, {&preferred, accessors.data()}, {4, 8},
      {cudaMemRangeAttributePreferredLocation, cudaMemRangeAttributeAccessedBy}, 2, second, kPages);
  EXPECT_EQ(preferred, cudaCpuDeviceId);
  EXPECT_EQ(accessors, (std::array{0, cudaInvalidDeviceId}));

  const auto prefetched = [&] {
    stream.synchronize();
    return std::array{ask(cudaMemRangeAttributeLastPrefetchLocation, first, kPages),
                      ask(cudaMemRangeAttributeLastPrefetchLocation, second, kPages)};
  };
  cudart::mem_prefetch_async(on, second, kPages, kDevice, 0, stream);
  EXPECT_EQ(prefetched(), (std::array{cudaInvalidDeviceId, 0}));
  if (cudart::runtime_get_version(on) >= 13000) {
    cudart::mem_prefetch_batch_async(on, {first, second}, {kPages, kPages}, 2, {kDevice, kHost},
                                     {0, 1}, 2, 0, stream);
    EXPECT_EQ(prefetched(), (std::array{0, cudaCpuDeviceId}));
    cudart::mem_discard_batch_async(on, {first}, {kPages}, 1, 0, stream);
    cudart::mem_discard_and_prefetch_batch_async(on, {first}, {kPages}, 1, {kHost}, {0}, 1, 0,
                                                 stream);
    EXPECT_EQ(prefetched()[0], cudaCpuDeviceId);
  }
  EXPECT_EQ(second[0], 5);
  const auto unmanaged = Buffer<std::byte>::allocate(on, 8);
  EXPECT_STATUS(cudart::mem_advise(on, unmanaged, 8, cudaMemAdviseSetReadMostly, kDevice),
                cudaErrorInvalidValue);
  cudart::free(on, first);
}

TEST_P(RuntimeCalls, APoolCountsWhatItGivesAndMayGoFirst) {
  MemoryPool pool(on, {.release_threshold = 123, .max_bytes = 32 << 20});
  const auto high_mark = [&] {
    std::uint64_t bytes = 1;
    cudart::mem_pool_get_attribute(on, pool, cudaMemPoolAttrUsedMemHigh, &bytes);
    return bytes;
  };
  EXPECT_EQ(pool.release_threshold(), 123U);
  void* memory = cudart::malloc_from_pool_async(on, 4096, pool, stream);
  EXPECT_EQ(pool.used_bytes(), 4096U);
  EXPECT_GE(pool.reserved_bytes(), 4096U);
  EXPECT_STATUS(cudart::malloc_from_pool_async(on, 64 << 20, pool, stream),
                cudaErrorMemoryAllocation);
  cudart::free_async(on, memory, stream);
  stream.synchronize();
  pool.trim_to(0);
  EXPECT_EQ(pool.reserved_bytes(), 0U);
  EXPECT_EQ(high_mark(), 4096U);
  std::uint64_t zero = 0;
  cudart::mem_pool_set_attribute(on, pool, cudaMemPoolAttrUsedMemHigh, &zero);
  EXPECT_EQ(high_mark(), 0U);
  cudart::mem_pool_set_access(on, pool, {{kDevice, cudaMemAccessFlagsProtReadWrite}}, 1);
  EXPECT_EQ(cudart::mem_pool_get_access(on, pool, kDevice), cudaMemAccessFlagsProtReadWrite);

  pool.make_current();
  EXPECT_EQ(cudart::device_get_mem_pool(on, 0), pool.get());
  const auto numbers = Buffer<int>::copy_of(on, {1, 2, 3});
  EXPECT_GE(pool.used_bytes(), numbers.size_in_bytes());
  pool.close();
  cudaMemPool_t usual = MemoryPool::default_pool(on).get();
  EXPECT_EQ(cudart::device_get_mem_pool(on, 0), usual);
  EXPECT_EQ(numbers.to_host(), (std::vector{1, 2, 3}));
  EXPECT_STATUS(cudart::mem_pool_destroy(on, usual), cudaErrorInvalidValue);
}

TEST_P(RuntimeCalls, TheHostHasPoolsToo) {
  if (cudart::runtime_get_version(on) < 13000) return;
  constexpr auto kPinned = cudaMemAllocationTypePinned;
  const Owned<cudaMemPool_t> pool(
      on, cudart::mem_pool_create(on, {.allocType = kPinned, .location = kHost}));
  EXPECT_STATUS(cudart::mem_set_mem_pool(on, kDevice, kPinned, pool), cudaErrorInvalidValue);
  cudart::mem_set_mem_pool(on, kHost, kPinned, pool);
  EXPECT_EQ(cudart::mem_get_mem_pool(on, kHost, kPinned), pool.get());
  EXPECT_EQ(cudart::mem_get_default_mem_pool(on, kDevice, kPinned),
            cudart::device_get_default_mem_pool(on, 0));
  auto* number = static_cast<int*>(cudart::malloc_from_pool_async(on, sizeof(int), pool, stream));
  stream.synchronize();
  *number = 4;
  EXPECT_EQ(Buffer<int>::copy_of(on, std::span(number, 1)).to_host()[0], 4);
  cudart::free_async(on, number, stream);
}

INSTANTIATE_FOR_EVERY_BACKEND(RuntimeCalls);

// On a GPU it would also end what NVIDIA's libraries keep between tests.
class DeviceReset : public BackendTest {};

TEST_P(DeviceReset, FinishesTheWorkAndEndsAllThatWasMade) {
  const Backend on = backend();
  cudaStream_t stream = cudart::stream_create(on);
  cudaEvent_t event = cudart::event_create(on);
  void* memory = cudart::malloc_async(on, 1000, stream);
  std::array<char, 4> registered{};
  cudart::host_register(on, registered, 4, 0);
  cudart::memset_async(on, registered.data(), 1, 4, stream);
  cudart::device_set_limit(on, cudaLimitStackSize, 77);
  cudart::device_reset(on);
  EXPECT_EQ(registered[3], 1);
  EXPECT_STATUS(cudart::stream_query(on, stream), cudaErrorInvalidResourceHandle);
  EXPECT_STATUS(cudart::event_query(on, event), cudaErrorInvalidResourceHandle);
  EXPECT_STATUS(cudart::free(on, memory), cudaErrorInvalidValue);
  EXPECT_STATUS(cudart::host_unregister(on, registered.data()), cudaErrorHostMemoryNotRegistered);
  EXPECT_EQ(MemoryPool::default_pool(on).used_bytes(), 0U);
  EXPECT_EQ(cudart::device_get_limit(on, cudaLimitStackSize), 1024U);
  EXPECT_EQ(Buffer<int>::copy_of(on, {5}).to_host()[0], 5);
}

INSTANTIATE_FOR(DeviceReset, cpu_backend);

class ErrorNames : public BackendTest {};

TEST_P(ErrorNames, OnTheCpuAreNvidias) {
  const bool is_as_new = cudart::runtime_get_version(backend()) / 100 == 130;
  for (int code = 0; code <= cudaErrorApiFailureBase; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    const std::string_view real = cudart::get_error_name(backend(), error);
    if (!is_as_new && !real.starts_with("cuda")) continue;
    EXPECT_EQ(cudart::get_error_name(Backend::reference(), error), real) << code;
  }
}

INSTANTIATE_FOR(ErrorNames, nvidias_libraries);

}  // namespace
}  // namespace ferrule::testing
