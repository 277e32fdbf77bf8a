// The checked calls of the runtime, the driver and NVRTC, on back ends that accept anything.

#include <ferrule/runtime/buffer.h>
#include <ferrule/runtime/calls.h>
#include <ferrule/runtime/driver_calls.h>
#include <ferrule/runtime/logging.h>
#include <ferrule/runtime/memory_pool.h>
#include <ferrule/runtime/nvrtc_calls.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "tests/support/refusals.h"
#include "tests/support/stand_in.h"

namespace ferrule::testing {
namespace {

using Numbers = std::vector<std::int64_t>;

// What a stand-in was last given.
Numbers arrived;

template <class... Values>
int note(Values... values) {
  arrived = {std::int64_t(values)...};
  return 0;
}

class RuntimeCalls : public ::testing::Test {
 protected:
  RuntimeCalls() { arrived.clear(); }

  [[nodiscard]] Buffer<std::byte> device(std::size_t size) const {
    return Buffer<std::byte>::allocate(backend, size);
  }
  // Good until the next call.
  std::vector<std::byte>& host(std::size_t size) {
    return host_bytes = std::vector<std::byte>(size);
  }

  // These tests concern the wrapper, so they give what the CPU's own calls would refuse.
  Backend backend = StandIn::accepting_all()
                        .with("cudaMemPoolGetAttribute", note<>)
                        .with("cudaMemcpy3D", note<>)
                        .with("cuMemcpyDtoD_v2", note<>)
                        .with("cudaMemcpyBatchAsync", note<>)
                        .backend();
  Buffer<std::byte> ample = device(4096);
  std::vector<std::byte> ample_host = std::vector<std::byte>(4096);
  std::vector<std::byte> host_bytes;
};

TEST_F(RuntimeCalls, PlainCopiesNeedTheirBytesOnTheRightSide) {
  EXPECT_EXTENT("bytes", "srcHost", 9, driver::memcpy_htod(backend, ample, host(size), 9));
  EXPECT_EXTENT("bytes", "dstDevice", 9, driver::memcpy_htod(backend, device(size), ample_host, 9));
  EXPECT_EXTENT("bytes", "src", 9, cudart::memcpy_peer(backend, ample, 0, device(size), 0, 9));
  EXPECT_EXTENT("bytes", "addr", 8,
                driver::stream_write_value64(backend, nullptr, device(size), 1, 0));
  EXPECT_EXTENT(
      "bytes", "luid", 8,
      driver::device_get_luid(backend, std::span(std::string(size, ' ').data(), size), 0));
  EXPECT_REFUSED(driver::memcpy_dtoh(backend, ample, ample, 1), "dstHost is in device memory");
  EXPECT_REFUSED(driver::memcpy_dtod(backend, ample, ample_host, 1), "srcDevice is in host memory");
  driver::memcpy_dtod(backend, CUdeviceptr{256}, CUdeviceptr{512}, SIZE_MAX);
}

TEST_F(RuntimeCalls, TheLastRowOfAPitchedCopyEndsAtItsWidth) {
  // Three rows of 10 bytes, 16 or 12 apart.
  const auto up = cudaMemcpyHostToDevice;
  EXPECT_EXTENT("pitched", "dst", 42,
                cudart::memcpy_2d(backend, device(size), 16, ample_host, 12, 10, 3, up));
  EXPECT_EXTENT("pitched", "src", 34,
                cudart::memcpy_2d_async(backend, ample, 16, host(size), 12, 10, 3, up, nullptr));
  EXPECT_EXTENT("pitched", "devPtr", 42, cudart::memset_2d(backend, device(size), 16, 0, 10, 3));
  EXPECT_EXTENT("words", "dstDevice", 10, driver::memset_d16(backend, device(size), 0, 5));
  EXPECT_EXTENT("words", "dstDevice", 20,
                driver::memset_d32_async(backend, device(size), 0, 5, nullptr));
  EXPECT_EXTENT("pitched_words", "dstDevice", 44,
                driver::memset_d2d32(backend, device(size), 16, 0, 3, 3));
  cudart::memcpy_2d(backend, device(0), 16, host(0), 12, 10, 0, up);
  EXPECT_REFUSED(cudart::memcpy_2d(backend, ample, 8, ample_host, 12, 10, 3, up), "dpitch is 8",
                 "at least width");
  EXPECT_REFUSED(cudart::memset_2d(backend, ample, SIZE_MAX / 2 + 1, 0, 1, 3), "devPtr holds",
                 "at least 2^64");
  EXPECT_REFUSED(driver::memset_d32(backend, ample, 0, SIZE_MAX / 4 + 1), "dstDevice holds",
                 "at least 2^64");
}

TEST_F(RuntimeCalls, ABoxReachesFromThePointerToItsFarCorner) {
  // 5 bytes by 3 rows by 2 slices. The destination's last byte is at x 5, y 4, z 2 of 16 x 6 x ...
  cudaMemcpy3DParms box{.srcPtr = {nullptr, 8, 5, 3},
                        .dstPos = {1, 2, 1},
                        .dstPtr = {nullptr, 16, 16, 6},
                        .extent = {5, 3, 2},
                        .kind = cudaMemcpyHostToDevice};
  EXPECT_EXTENT("destination_box", "dst", 192 + 64 + 6,
                cudart::memcpy_3d(backend, box, device(size), ample_host));
  EXPECT_EXTENT("source_box", "src", 24 + 16 + 5,
                cudart::memcpy_3d_async(backend, box, nullptr, ample, host(size)));
  EXPECT_REFUSED(cudart::memcpy_3d(backend, box, ample, ample), "src is in device memory");
  const cudaMemcpy3DPeerParms peer{
      .srcPtr = box.srcPtr, .dstPtr = box.dstPtr, .extent = box.extent};
  EXPECT_EXTENT("source_box", "src", 45,
                cudart::memcpy_3d_peer(backend, peer, ample, device(size)));
  EXPECT_EXTENT("pitched_box", "devPtr", 96 + 32 + 5,
                cudart::memset_3d(backend, box.dstPtr, 0, box.extent, device(size)));

  const CUDA_MEMCPY2D flat{.srcXInBytes = 2,
                           .srcY = 1,
                           .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcPitch = 8,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstPitch = 5,
                           .WidthInBytes = 5,
                           .Height = 3};
  EXPECT_EXTENT("source_box", "src", 24 + 7,
                driver::memcpy_2d(backend, flat, ample_host, device(size)));
  EXPECT_EXTENT("destination_box", "dst", 15, driver::memcpy_2d(backend, flat, host(size), ample));
  const CUDA_MEMCPY3D deep{.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstXInBytes = 1,
                           .dstY = 2,
                           .dstZ = 1,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstPitch = 16,
                           .dstHeight = 6,
                           .WidthInBytes = 5,
                           .Height = 3,
                           .Depth = 2};
  EXPECT_EXTENT("destination_box", "dst", 262,
                driver::memcpy_3d(backend, deep, host(size), nullptr));
}

TEST_F(RuntimeCalls, PointersThatAreGivenApartArriveInTheStruct) {
  const Backend noting = StandIn::accepting_all()
                             .with(
                                 "cudaMemcpy3D",
                                 +[](const cudaMemcpy3DParms* p) {
                                   return note(p->dstPtr.ptr, p->srcPtr.ptr, p->dstPtr.pitch);
                                 })
                             .with(
                                 "cuMemcpy2D_v2",
                                 +[](const CUDA_MEMCPY2D* p) {
                                   return note(p->dstHost, p->dstDevice, p->srcHost, p->srcDevice);
                                 })
                             .backend();
  std::byte* first = ample_host.data();
  const auto at = std::bit_cast<std::int64_t>(first);
  cudart::memcpy_3d(noting, {.dstPtr = {.pitch = 7}}, first, first + 1);
  EXPECT_EQ(arrived, (Numbers{at, at + 1, 7}));
  driver::memcpy_2d(noting, {}, first, first + 1);
  EXPECT_EQ(arrived, (Numbers{at, at, at + 1, at + 1}));
}

TEST_F(RuntimeCalls, AttributesAndHandlesHaveTheirOwnSizes) {
  EXPECT_EXTENT("pool_attribute", "value", 8,
                cudart::mem_pool_get_attribute(backend, nullptr, cudaMemPoolAttrReleaseThreshold,
                                               host(size)));
  EXPECT_EXTENT(
      "pool_attribute", "value", 4,
      driver::mem_pool_set_attribute(
          backend, nullptr, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, host(size)));
  for (const auto& [attribute, bytes] : {std::pair{CU_POINTER_ATTRIBUTE_P2P_TOKENS, 16},
                                         {CU_POINTER_ATTRIBUTE_RANGE_SIZE, 8},
                                         {CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 4},
                                         {CU_POINTER_ATTRIBUTE_MAPPED, 1}}) {
    const CUpointer_attribute which = attribute;
    EXPECT_EXTENT("pointer_attribute", "data", bytes,
                  driver::pointer_get_attribute(backend, host(size), which, 0));
  }
  const auto descriptor = cudaMemHandleTypePosixFileDescriptor;
  const auto fabric = cudaMemHandleTypeFabric;
  EXPECT_EXTENT(
      "exported_handle", "shareableHandle", 4,
      cudart::mem_pool_export_to_shareable_handle(backend, host(size), nullptr, descriptor, 0));
  EXPECT_EXTENT(
      "exported_handle", "shareableHandle", 64,
      cudart::mem_pool_export_to_shareable_handle(backend, host(size), nullptr, fabric, 0));
  EXPECT_EXTENT("imported_handle", "shareableHandle", 64,
                cudart::mem_pool_import_from_shareable_handle(backend, host(size), fabric, 0));
  // The descriptor 0 is a null pointer.
  cudart::mem_pool_import_from_shareable_handle(backend, nullptr, descriptor, 0);
  std::vector<unsigned> iterator(1);
  EXPECT_EXTENT("one", "iterator", 1,
                driver::logs_dump_to_file(backend, std::span(iterator).first(size), "log", 0));
}

template <std::size_t kSize>
int give_size(nvrtcProgram /*program*/, std::size_t* size) {
  *size = kSize;
  return 0;
}

TEST_F(RuntimeCalls, NvrtcsOutputsNeedTheRoomThatItAsksFor) {
  backend = StandIn::accepting_all()
                .with("nvrtcGetPTXSize", give_size<3>)
                .with("nvrtcGetCUBINSize", give_size<4>)
                .with("nvrtcGetLTOIRSize", give_size<5>)
                .with("nvrtcGetOptiXIRSize", give_size<6>)
                .with("nvrtcGetProgramLogSize", give_size<7>)
                .with(
                    "nvrtcGetNumSupportedArchs", +[](int* count) { return *count = 2, 0; })
                .backend();
  std::string letters(8, ' ');
  const std::span<char> room(letters);
  std::vector<int> numbers(2);
  EXPECT_EXTENT("ptx_size", "ptx", 3, nvrtc::get_ptx(backend, nullptr, room.first(size)));
  EXPECT_EXTENT("cubin_size", "cubin", 4, nvrtc::get_cubin(backend, nullptr, room.first(size)));
  EXPECT_EXTENT("ltoir_size", "LTOIR", 5, nvrtc::get_ltoir(backend, nullptr, room.first(size)));
  EXPECT_EXTENT("optix_ir_size", "optixir", 6,
                nvrtc::get_optix_ir(backend, nullptr, room.first(size)));
  EXPECT_EXTENT("program_log_size", "log", 7,
                nvrtc::get_program_log(backend, nullptr, room.first(size)));
  EXPECT_EXTENT("architecture_count", "supportedArchs", 2,
                nvrtc::get_supported_archs(backend, std::span(numbers).first(size)));
}

TEST_F(RuntimeCalls, EveryKindOfCopyAcrossIsTraced) {
  std::vector<std::string> lines;
  set_log_sink([&](LogLevel, std::string_view line) {
    lines.emplace_back(line.substr(0, line.find(" on ")));
  });
  backend.set_trace({.copies = true});
  void* here = ample_host.data();
  void* there = ample.data();
  cudart::memcpy_2d(backend, there, 16, here, 12, 10, 3, cudaMemcpyDefault);
  cudart::memcpy_3d(
      backend,
      {.srcPtr = {there}, .dstPtr = {here}, .extent = {5, 3, 2}, .kind = cudaMemcpyDefault});
  cudart::memcpy_to_symbol(backend, here, here, 4, 0, cudaMemcpyDefault);
  cudart::memcpy_from_symbol(backend, ample, here, 4, 0, cudaMemcpyDefault);
  cudart::memcpy_batch_async(backend, {there, here}, {here, here}, {6, 7}, 2, {}, {}, 0, nullptr);
  driver::memcpy(backend, ample_host, ample, 8);
  driver::memcpy_htod(backend, ample, ample_host, 9);
  driver::memcpy_dtod(backend, ample, ample, 10);
  set_log_sink(nullptr);
  EXPECT_EQ(lines,
            (std::vector<std::string>{"copy of 30 bytes, host to device, by cudaMemcpy2D",
                                      "copy of 30 bytes, device to host, by cudaMemcpy3D",
                                      "copy of 4 bytes, host to device, by cudaMemcpyToSymbol",
                                      "copy of 6 bytes, host to device, by cudaMemcpyBatchAsync",
                                      "copy of 8 bytes, device to host, by cuMemcpy",
                                      "copy of 9 bytes, host to device, by cuMemcpyHtoD"}));
}

TEST_F(RuntimeCalls, OwnersEndWhatTheyHold) {
  const auto end = +[](void* handle) { return note(handle); };
  const auto unregister = +[](int device, void* handle) { return note(device, handle); };
  backend = StandIn::accepting_all()
                .with("cuLibraryUnload", end)
                .with("cuLinkDestroy", end)
                .with("cudaDeviceUnregisterAsyncNotification", unregister)
                .with(
                    "nvrtcDestroyProgram", +[](void** handle) { return note(*handle); })
                .backend();
  const auto end_of = [&]<class Raw>(Raw /*type*/, std::int64_t handle) {
    Owned<Raw>(backend, std::bit_cast<Raw>(handle)).close();
    return arrived;
  };
  EXPECT_EQ(end_of(cudaLibrary_t{}, 8), Numbers{8});
  EXPECT_EQ(end_of(CUlinkState{}, 16), Numbers{16});
  EXPECT_EQ(end_of(nvrtcProgram{}, 24), Numbers{24});
  EXPECT_EQ(end_of(cudaAsyncCallbackHandle_t{}, 32), (Numbers{0, 32}));
}

TEST_F(RuntimeCalls, APoolIsMadeWithItsOptions) {
  static Numbers created;
  backend = StandIn::accepting_all()
                .with(
                    "cudaMemPoolCreate",
                    +[](void** pool, const cudaMemPoolProps* with) {
                      created = {with->allocType, with->location.type, std::int64_t(with->maxSize)};
                      return *pool = &created, 0;
                    })
                .with(
                    "cudaMemPoolSetAttribute",
                    +[](void*, int which, std::uint64_t* value) { return note(which, *value); })
                .with(
                    "cudaMemPoolGetAttribute",
                    +[](void*, int which, std::uint64_t* value) { return *value = which * 100, 0; })
                .with(
                    "cudaMemPoolDestroy", +[](void* pool) { return note(pool == &created); })
                .backend();
  MemoryPool pool(backend, {.release_threshold = 5, .max_bytes = 9});
  EXPECT_EQ(created, (Numbers{cudaMemAllocationTypePinned, cudaMemLocationTypeDevice, 9}));
  EXPECT_EQ(arrived, (Numbers{cudaMemPoolAttrReleaseThreshold, 5}));
  EXPECT_EQ(pool.to_string(), "MemoryPool on device 0: 700 of 500 bytes in use");
  pool.close();
  EXPECT_EQ(arrived, Numbers{1});
  EXPECT_REFUSED(pool.trim_to(0), "memPool has been closed");
}

// Has only these functions, and says that it is CUDA 12.
Backend cuda12_with(std::vector<std::pair<std::string, void*>> functions) {
  functions.emplace_back("cudaRuntimeGetVersion", reinterpret_cast<void*>(+[](int* version) {
                           return *version = 12000, 0;
                         }));
  return Backend::from_resolver([functions](const char* symbol) -> void* {
    for (const auto& [name, address] : functions) {
      if (name == symbol) return address;
    }
    return nullptr;
  });
}

template <class... Parameters>
void* noting() {
  return reinterpret_cast<void*>(note<Parameters...>);
}

TEST(Cuda12, AdviceAndPrefetchesTakeAnOrdinal) {
  using std::size_t;
  const Backend old = cuda12_with({{"cudaMemAdvise", noting<void*, size_t, int, int>()},
                                   {"cuMemAdvise", noting<void*, size_t, int, int>()},
                                   {"cudaMemPrefetchAsync", noting<void*, size_t, int, void*>()},
                                   {"cuMemPrefetchAsync", noting<void*, size_t, int, void*>()}});
  const auto* memory = std::bit_cast<const void*>(std::int64_t{256});
  auto* stream = std::bit_cast<cudaStream_t>(std::int64_t{64});
  cudart::mem_advise(old, memory, 9, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeDevice, 3});
  EXPECT_EQ(arrived, (Numbers{256, 9, 5, 3}));
  cudart::mem_advise(old, memory, 9, cudaMemAdviseSetReadMostly, {});
  EXPECT_EQ(arrived, (Numbers{256, 9, 1, 0}));
  driver::mem_advise(old, memory, 9, CU_MEM_ADVISE_SET_ACCESSED_BY, {CU_MEM_LOCATION_TYPE_HOST, 3});
  EXPECT_EQ(arrived, (Numbers{256, 9, 5, cudaCpuDeviceId}));
  cudart::mem_prefetch_async(old, memory, 9, {cudaMemLocationTypeHost}, 0, stream);
  EXPECT_EQ(arrived, (Numbers{256, 9, cudaCpuDeviceId, 64}));
  driver::mem_prefetch_async(old, memory, 9, {CU_MEM_LOCATION_TYPE_DEVICE, 2}, 0, stream);
  EXPECT_EQ(arrived, (Numbers{256, 9, 2, 64}));

  const cudaMemLocation node{cudaMemLocationTypeHostNuma, 1};
  EXPECT_EQ(error_of([&] { cudart::mem_prefetch_async(old, memory, 9, node, 0, stream); }).kind(),
            ErrorKind::not_supported);
  const auto later = +[](void*, size_t bytes, cudaMemLocation to, unsigned flags, void* on) {
    return note(bytes, to.type, to.id, flags, on);
  };
  const Backend newer = cuda12_with({{"cudaMemPrefetchAsync", noting<>()},
                                     {"cudaMemPrefetchAsync_v2", reinterpret_cast<void*>(later)}});
  cudart::mem_prefetch_async(newer, memory, 9, node, 0, stream);
  EXPECT_EQ(arrived, (Numbers{9, 3, 1, 0, 64}));
}

TEST(Cuda12, BatchesGetRoomForAnIndexAndContextsTheirAffinity) {
  using std::size_t;
  void* batch =
      reinterpret_cast<void*>(+[](void** to, void** from, size_t* sizes, size_t count, void*,
                                  size_t* starts, size_t kinds, size_t* failed, void* stream) {
        *failed = SIZE_MAX;
        return note(*to, *from, *sizes, count, *starts, kinds, stream);
      });
  void* boxes = reinterpret_cast<void*>(
      +[](size_t count, void*, size_t* failed, unsigned long long flags, void* stream) {
        *failed = SIZE_MAX;
        return note(count, flags, stream);
      });
  const auto create = +[](void**, void* affinity, int count, unsigned flags, int device) {
    return note(affinity != nullptr, count, flags, device);
  };
  const Backend old = cuda12_with(
      {{"cudaMemcpyBatchAsync", batch},
       {"cuMemcpyBatchAsync", batch},
       {"cudaMemcpy3DBatchAsync", boxes},
       {"cuMemcpy3DBatchAsync", boxes},
       {"cuEventElapsedTime", reinterpret_cast<void*>(+[](float* time) { return *time = 2, 0; })},
       {"cuCtxCreate_v3", reinterpret_cast<void*>(create)}});
  const auto at = [](std::int64_t address) { return std::bit_cast<void*>(address); };
  auto* stream = static_cast<cudaStream_t>(at(64));
  cudart::memcpy_batch_async(old, {at(8)}, {at(16)}, {5}, 1, {cudaMemcpyAttributes{}, {}}, {3, 4},
                             2, stream);
  EXPECT_EQ(arrived, (Numbers{8, 16, 5, 1, 3, 2, 64}));
  driver::memcpy_batch_async(old, {24}, {32}, {5}, 1, {CUmemcpyAttributes{}, {}}, {3, 4}, 2,
                             stream);
  EXPECT_EQ(arrived, (Numbers{24, 32, 5, 1, 3, 2, 64}));
  cudart::memcpy_3d_batch_async(old, 1, {cudaMemcpy3DBatchOp{}}, 6, stream);
  EXPECT_EQ(arrived, (Numbers{1, 6, 64}));
  driver::memcpy_3d_batch_async(old, 1, {CUDA_MEMCPY3D_BATCH_OP{}}, 7, stream);
  EXPECT_EQ(arrived, (Numbers{1, 7, 64}));

  driver::ctx_create(old, nullptr, 4, 3);
  EXPECT_EQ(arrived, (Numbers{0, 0, 4, 3}));
  CUexecAffinityParam affinity{};
  CUctxCreateParams parameters{&affinity, 1};
  driver::ctx_create(old, &parameters, 4, 3);
  EXPECT_EQ(arrived, (Numbers{1, 1, 4, 3}));
  EXPECT_EQ(driver::event_elapsed_time(old, nullptr, nullptr), 2);
}

// The offsets are those of each major's driver_types.h.
template <int kBytes, int kMultiprocessors, int kIntegrated>
int describe_device(char* out, int /*device*/) {
  std::memset(out, 0, kBytes);
  std::memcpy(out, "Card", sizeof "Card");
  for (int i = 0; i < 16; ++i) out[256 + i] = static_cast<char>(0x11 * i);
  for (const auto& [offset, value] :
       {std::pair{360, 8}, {364, 6}, {kMultiprocessors, 84}, {kIntegrated, 1}}) {
    std::memcpy(out + offset, &value, sizeof value);
  }
  return 0;
}

TEST(Cuda12, PropertiesAreReadWhereEachMajorHasThem) {
  for (const Backend backend :
       {cuda12_with({{"cudaGetDeviceProperties_v2",
                      reinterpret_cast<void*>(describe_device<1032, 388, 396>)}}),
        StandIn::accepting_all()
            .with("cudaGetDeviceProperties", describe_device<1008, 384, 388>)
            .backend()}) {
    const DeviceProperties device = backend.device_properties();
    EXPECT_EQ(device.name, "Card");
    EXPECT_EQ((Numbers{device.compute_major, device.compute_minor, device.multiprocessor_count,
                       device.is_integrated}),
              (Numbers{8, 6, 84, 1}));
    EXPECT_EQ(device.uuid, "GPU-00112233-4455-6677-8899-aabbccddeeff");
  }
}

}  // namespace
}  // namespace ferrule::testing
