#include "jni/call.h"

#include <algorithm>
#include <string>

#include "jni/arrays.h"
#include "jni/jvm.h"
#include "runtime/internal/finding.h"

namespace ferrule::jni {

Call::~Call() { let_go(); }

void Call::refuse(std::string_view name, std::string_view fault, std::string_view expected) const {
  detail::refuse(function_, {std::string(name), std::string(fault), std::string(expected)},
                 std::nullopt, kJavaSite);
}

void Call::refuse_class(const char* name) const { refuse(name, "is of another class", ""); }

const std::shared_ptr<Box>& Call::box(jlong id, const char* name, Use use) {
  constexpr std::size_t kUsual = 12;
  if (held_.empty()) held_.reserve(kUsual);
  Held& held = held_.emplace_back();
  held.use = use;
  held.box = Registry::instance().find(id);
  if (held.box != nullptr) return held.box;
  held_.pop_back();
  refuse(name, "has been closed, freed or destroyed", "an open object");
}

// In the order of their addresses, so that two calls cannot wait for each other.
void Call::lock() {
  const auto end = std::partition(held_.begin(), held_.end(),
                                  [](const Held& held) { return held.box->can_change; });
  if (end - held_.begin() > 1) {
    std::sort(held_.begin(), end, [](const Held& a, const Held& b) {
      return a.box == b.box ? a.use > b.use : a.box < b.box;
    });
  }
  const Box* last = nullptr;
  for (Held& held : std::span(held_.begin(), end)) {
    if (std::exchange(last, held.box.get()) == held.box.get()) continue;
    held.box->lock(held.use);
    held.is_locked = true;
  }
}

void Call::let_go() {
  for (const Held& held : held_) {
    if (held.is_locked) held.box->unlock(held.use);
  }
  held_.clear();
}

const Owner& Call::owner_in(const Box& box, const std::type_info& raw_type,
                            const char* name) const {
  if (box.raw_type == nullptr || *box.raw_type != raw_type) {
    refuse(name, "is of another type", "the handle or descriptor that belongs there");
  }
  return *box.owner();
}

void Call::require_backend(Backend actual, Backend expected, const char* name) const {
  if (actual == expected) return;
  detail::refuse(function_, detail::foreign_argument(name, actual, expected), expected, kJavaSite);
}

std::vector<std::string> Call::texts(jobject array, const char* name) const {
  auto* const elements = static_cast<jobjectArray>(array);
  std::vector<std::string> all(env_->GetArrayLength(elements));
  for (jsize index = 0; std::string& text : all) {
    jobject element = env_->GetObjectArrayElement(elements, index++);
    check_java(env_);
    if (element == nullptr) refuse(name, "holds null", "only strings");
    text = read_text(env_, element);
    env_->DeleteLocalRef(element);
  }
  return all;
}

std::size_t Call::size(jlong value, const char* name) const {
  if (value < 0) refuse(name, "is " + std::to_string(value), "at least 0");
  return static_cast<std::size_t>(value);
}

void run_guarded(JNIEnv* env, const char* function, void (*body)(Call&, void*),
                 void* closure) noexcept {
  try {
    Call call(env, function);
    if (CallbackScope::is_open()) [[unlikely]] {
      call.refuse("the call", "is made inside a callback, whose end it might wait for",
                  "a call from another thread, or after the callback");
    }
    body(call, closure);
  } catch (...) {
    throw_in_java(env, function);
  }
}

}  // namespace ferrule::jni
