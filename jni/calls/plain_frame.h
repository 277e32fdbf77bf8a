#pragma once

#include <ferrule/runtime/handle.h>

#include <memory>
#include <typeinfo>

#include "jni/call.h"
#include "jni/calls/words.h"
#include "runtime/internal/access.h"

namespace ferrule::jni {

// For a call with one of Java's objects first and then only numbers and arrays, such as a
// descriptor's setter. A Frame's bookkeeping would take longer than the library does.
class PlainFrame final : public Words {
 public:
  PlainFrame(std::int64_t* words, const char* function) : Words(words), function_(function) {}
  PlainFrame(const PlainFrame&) = delete;
  PlainFrame& operator=(const PlainFrame&) = delete;
  ~PlainFrame() {
    if (owner_ != nullptr) box_->unlock(use_);
  }

  // False if anything is unusual. The call is then left to a Frame, which has the refusals.
  bool holds(const std::type_info& raw_type, Call::Use use) {
    if (!knows_backend()) return false;
    box_ = Registry::instance().find(*take(2));
    if (box_ == nullptr || box_->raw_type != &raw_type) return false;
    use_ = use;
    box_->lock(use);
    owner_ = box_->owner();
    return owner_->backend() == backend() && AnyOwner::raw_of(*owner_) != nullptr;
  }

  template <class Raw>
  [[nodiscard]] Handle<Raw> handle() const {
    return detail::Access::handle(static_cast<Raw>(AnyOwner::raw_of(*owner_)),
                                  AnyOwner::resource_of(*owner_));
  }

  bool succeeded(const Status& outcome) { return is_success(outcome); }

 private:
  [[nodiscard]] const char* function() const override { return function_; }

  const char* function_;
  std::shared_ptr<Box> box_;
  // Set while the box is locked.
  const Owner* owner_ = nullptr;
  Call::Use use_ = Call::Use::read;
};

}  // namespace ferrule::jni
