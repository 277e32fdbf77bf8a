#pragma once

#include <ferrule/runtime/call_site.h>
#include <jni.h>

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "jni/registry.h"

namespace ferrule::jni {

// Java adds the location, from its stack. Line 0 would keep the call out of traces.
inline constexpr CallSite kJavaSite{"", -1};

// One call from Java. It turns ids into objects, or refuses them by name, and keeps those objects
// until it ends, so that no close on another thread can pull them away.
class Call {
 public:
  using Use = Box::Use;

  Call(JNIEnv* env, const char* function) : env_(env), function_(function) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  [[nodiscard]] JNIEnv* env() const { return env_; }
  [[nodiscard]] const char* function() const { return function_; }
  // For what lives as long as the call. Usually that is on the stack.
  std::pmr::memory_resource& arena() { return arena_; }

  [[noreturn]] void refuse(std::string_view name, std::string_view fault,
                           std::string_view expected) const;

  // The reference is good until the next object is asked for, and the box until the call ends.
  const std::shared_ptr<Box>& box(jlong id, const char* name, Use use = Use::read);
  void keep(std::shared_ptr<const void> anything) { kept_.push_back(std::move(anything)); }
  // Once all the objects have been named: waits until no other thread's use is in the way.
  void lock();
  // Of all the objects, so that one can be destroyed at once.
  void let_go();

  // `From` are the classes that convert to a T implicitly.
  template <class T, class... From>
  [[gnu::noinline]] const T& object(jlong id, const char* name) {
    Box& found = *box(id, name);
    const T* result = object_in<T>(found);
    [[maybe_unused]] const auto convert_from = [&](const auto* source) {
      if (result != nullptr || source == nullptr) return;
      auto converted = std::make_shared<T>(*source);
      result = converted.get();
      keep(std::move(converted));
    };
    (convert_from(object_in<From>(found)), ...);
    if (result == nullptr) refuse_class(name);
    return *result;
  }

  template <class T>
  [[gnu::noinline]] T& receiver(jlong id) {
    const Use use = std::is_const_v<T> ? Use::read : Use::change;
    T* result = object_in<std::remove_const_t<T>>(*box(id, "this", use));
    if (result == nullptr) refuse_class("this");
    return *result;
  }

  // A field of a struct, where Java's null stands for a default-constructed object.
  template <class T>
  [[gnu::noinline]] T object_or_default(jlong id, const char* name) {
    return id == 0 ? T() : object<T>(id, name);
  }

  template <class T>
  [[gnu::noinline]] std::vector<T> copies(const std::vector<jlong>& ids, const char* name) {
    std::vector<T> objects;
    objects.reserve(ids.size());
    for (const jlong id : ids) {
      if (id == 0) refuse(name, "holds null", "only objects");
      objects.push_back(object<T>(id, name));
    }
    return objects;
  }

  // The box must have a handle of that type.
  const Owner& owner_in(const Box& box, const std::type_info& raw_type, const char* name) const;
  void require_backend(Backend actual, Backend expected, const char* name) const;

  [[nodiscard]] std::vector<std::string> texts(jobject array, const char* name) const;
  [[nodiscard]] std::size_t size(jlong value, const char* name) const;

 private:
  struct Held {
    std::shared_ptr<Box> box;
    Use use = Use::read;
    bool is_locked = false;
  };

  [[noreturn]] void refuse_class(const char* name) const;

  JNIEnv* env_;
  const char* function_;
  alignas(16) std::array<std::byte, 2048> stack_;
  std::pmr::monotonic_buffer_resource arena_{stack_.data(), stack_.size()};
  std::pmr::vector<Held> held_{&arena_};
  std::vector<std::shared_ptr<const void>> kept_;
};

// Makes the C++ exception that is being handled pending in Java.
void throw_in_java(JNIEnv* env, const char* function) noexcept;

// Runs the body of a native method, so that no C++ exception reaches the JVM.
void run_guarded(JNIEnv* env, const char* function, void (*body)(Call&, void*),
                 void* closure) noexcept;

template <class Result, class Body>
Result guarded(JNIEnv* env, const char* function, Body body) noexcept {
  if constexpr (std::is_void_v<Result>) {
    run_guarded(
        env, function, [](Call& call, void* erased) { (*static_cast<Body*>(erased))(call); },
        &body);
  } else {
    Result result{};
    guarded<void>(env, function, [&](Call& call) { result = body(call); });
    return result;
  }
}

}  // namespace ferrule::jni
