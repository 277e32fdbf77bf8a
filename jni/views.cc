// The native methods of the Java class ViewNatives: View and Buffer, for every element type.

#include <ferrule/runtime/stream.h>

#include <array>
#include <bit>
#include <climits>

#include "jni/arrays.h"
#include "jni/by_hand.h"
#include "jni/call.h"
#include "jni/calls/allocations.h"
#include "jni/host_memory.h"
#include "runtime/internal/rules.h"
#include "runtime/internal/text.h"

namespace ferrule::jni {
namespace {

using detail::text;

jlong allocate(JNIEnv* env, jclass /*views*/, jlong backend_id, jint type, jlong size, jint place) {
  return guarded<jlong>(env, "Buffer.allocate", [&](Call& call) {
    // Numbered as in ViewNatives.
    using Allocate = AnyView (*)(Backend, DataType, std::size_t, CallSite);
    constexpr std::array<Allocate, 3> kWays{Views::allocate, Views::allocate_pinned,
                                            Views::allocate_managed};
    const Backend backend = call.object<Backend>(backend_id, "backend");
    return adopt(kWays.at(place)(backend, DataType(type), call.size(size, "size"), kJavaSite));
  });
}

jlong allocate_on(JNIEnv* env, jclass /*views*/, jlong stream_id, jint type, jlong size) {
  return guarded<jlong>(env, "Buffer.allocate", [&](Call& call) {
    const auto& stream = call.object<Stream>(stream_id, "stream");
    call.lock();
    return adopt(Views::allocate(stream, DataType(type), call.size(size, "size"), kJavaSite));
  });
}

jlong subview(JNIEnv* env, jclass /*views*/, jlong id, jlong offset, jlong count) {
  return guarded<jlong>(env, "View.subview", [&](Call& call) {
    const auto& view = call.object<AnyView>(id, "this");
    return adopt(view.subview(call.size(offset, "offset"), call.size(count, "count"), kJavaSite));
  });
}

AnyView part_of(Call& call, const AnyView& whole, jlong offset, DataType type, std::size_t size) {
  const std::size_t held = whole.size_in_bytes();
  const auto start = static_cast<std::size_t>(offset);
  if (start > held || size > (held - start) / size_of(type)) {
    call.refuse("data", text("is at byte ", offset, " of ", held),
                text("room for ", size, " ", name_of(type), " elements"));
  }
  return whole.reinterpreted(DataType::untyped, kJavaSite)
      .subview(start, size * size_of(type), kJavaSite)
      .reinterpreted(type, kJavaSite);
}

// `offset` is an address where there is no id.
jlong view_at(JNIEnv* env, jclass /*views*/, jlong backend_id, jint type, jlong id, jlong offset,
              jlong count, jint kind, jboolean adopts) {
  return guarded<jlong>(env, adopts == JNI_TRUE ? "Buffer.adopt" : "View.borrow", [&](Call& call) {
    const Backend backend = call.object<Backend>(backend_id, "backend");
    const std::size_t size = call.size(count, "size");
    if (id == 0) {
      if (offset == 0 && size != 0) call.refuse("data", "is null", "an address");
      auto* const data = std::bit_cast<void*>(offset);
      return adopt(
          adopts == JNI_TRUE
              ? Views::adopt(backend, DataType(type), data, size, {}, kJavaSite)
              : Views::borrow(backend, DataType(type), data, size, MemoryKind(kind), kJavaSite));
    }
    const Origin origin = call.box(id, "data")->origin;
    const auto& whole = call.object<AnyView>(id, "data");
    call.require_backend(whole.backend(kJavaSite), backend, "data");
    if (adopts == JNI_TRUE && (!is_allocation(origin) || offset != 0)) {
      call.refuse("data", "is not the start of memory that a checked call has allocated",
                  "such memory, or else View.borrow");
    }
    const jlong made = adopt(part_of(call, whole, offset, DataType(type), size));
    if (adopts == JNI_TRUE) Registry::instance().remove(id);
    return made;
  });
}

std::byte* address_in(Call& call, jobject buffer, jlong offset) {
  void* const start = call.env()->GetDirectBufferAddress(buffer);
  // An empty buffer may have no address.
  return start == nullptr ? nullptr : static_cast<std::byte*>(start) + offset;
}

jlong pin(JNIEnv* env, jclass /*views*/, jlong backend_id, jint type, jobject buffer, jlong offset,
          jlong bytes) {
  return guarded<jlong>(env, "Buffer.pin", [&](Call& call) {
    const Backend backend = call.object<Backend>(backend_id, "backend");
    const AnyView pinned =
        register_buffer(backend, global_ref(env, buffer), address_in(call, buffer, offset), bytes);
    return adopt(pinned.reinterpreted(DataType(type), kJavaSite));
  });
}

// A view of its own, for a direct buffer to keep the memory alive with.
jlong share(JNIEnv* env, jclass /*views*/, jlong id, jboolean waits) {
  return guarded<jlong>(env, "View.hostSpan", [&](Call& call) -> jlong {
    const auto& view = call.object<AnyView>(id, "this");
    if (waits == JNI_TRUE) static_cast<void>(Views::host_address_of(view, kJavaSite));
    if (view.kind() == MemoryKind::device) return 0;
    if (view.region().allocation != nullptr) SharedMemory::add(view.region());
    return adopt(view);
  });
}

// A negative size is all that lies behind the offset.
jobject buffer_over(JNIEnv* env, jclass /*views*/, jlong id, jlong offset, jlong size) {
  return guarded<jobject>(env, "getByteBuffer", [&](Call& call) {
    const Region& region = call.object<AnyView>(id, "this").region();
    const auto held = static_cast<jlong>(region.bytes);
    if (offset < 0 || offset > held) {
      call.refuse("byteOffset", text("is ", offset), text("from 0 to ", held));
    }
    const jlong most = std::min<jlong>(held - offset, INT_MAX);
    const jlong bytes = size < 0 ? held - offset : size;
    if (bytes > most) {
      call.refuse("byteSize", text("is ", bytes),
                  text("at most ", most, most == INT_MAX ? ", as for any ByteBuffer" : ""));
    }
    static std::byte nowhere;
    void* const start = bytes == 0 ? &nowhere : static_cast<std::byte*>(region.address) + offset;
    jobject buffer = env->NewDirectByteBuffer(start, bytes);
    check_java(env);
    return buffer;
  });
}

void transfer(JNIEnv* env, jclass /*views*/, jlong id, jboolean downloads, jobject host,
              jboolean is_array, jint primitive, jlong offset, jlong host_bytes, jlong stream_id) {
  const bool is_download = downloads == JNI_TRUE;
  guarded<void>(env, is_download ? "View.toHost" : "View.copyFromHost", [&](Call& call) {
    const auto& view = call.object<AnyView>(id, "this");
    const Stream* stream = stream_id == 0 ? nullptr : &call.object<Stream>(stream_id, "stream");
    call.lock();
    const std::size_t width = size_of(view.type());
    const auto bytes = static_cast<std::size_t>(host_bytes);
    if (!can_hold(Primitive(primitive), view.type())) {
      call.refuse("host", text("has type ", name_of(type_of(Primitive(primitive)))),
                  text(name_of(view.type()), ", like the view"));
    }
    if (bytes % width != 0) {
      call.refuse("host", text("has ", bytes, " bytes"), text(view.size_in_bytes()));
    }
    const auto copy = [&](const AnyView& part, void* address, std::size_t count) {
      is_download ? Views::download_from(part, address, count, kJavaSite)
                  : Views::upload_to(part, address, count, stream, kJavaSite);
    };
    // C++ refuses a wrong count before it touches anything.
    if (bytes != view.size_in_bytes()) return copy(view, nullptr, bytes / width);
    if (!is_download) forget_addresses(view.region(), bytes);

    if (is_array == JNI_FALSE) {
      std::byte* const address = address_in(call, host, offset);
      const SharedMemory shared = SharedMemory::containing(address, bytes);
      copy(view, address, view.size());
      if (stream != nullptr && shared.allocation != nullptr) {
        shared.allocation->mark_used_on(detail::stream_of(Handle<cudaStream_t>(*stream)));
      }
      return;
    }
    const Transfer transfer{
        .array = {env, host, Primitive(primitive), static_cast<std::size_t>(offset)},
        .direction = is_download ? Transfer::Direction::to_array : Transfer::Direction::from_array,
        .other = view.region(),
        .bytes = bytes,
        .grain = width,
        .is_synchronous = stream == nullptr};
    const auto copy_piece = [&](const Region& piece, std::size_t done) {
      const std::size_t count = piece.bytes / width;
      copy(view.subview(done / width, count, kJavaSite), piece.address, count);
      return Status();
    };
    transfer.run(copy_piece).check();
  });
}

}  // namespace

NativeMethods view_methods() {
  static const std::array methods = {
      native_method("allocate", "(JIJI)J", allocate),
      native_method("allocateOn", "(JIJ)J", allocate_on),
      native_method("subview", "(JJJ)J", subview),
      native_method("viewAt", "(JIJJJIZ)J", view_at),
      native_method("pin", "(JILjava/lang/Object;JJ)J", pin),
      native_method("share", "(JZ)J", share),
      native_method("bufferOver", "(JJJ)Ljava/nio/ByteBuffer;", buffer_over),
      native_method("transfer", "(JZLjava/lang/Object;ZIJJJ)V", transfer),
  };
  return methods;
}

}  // namespace ferrule::jni
