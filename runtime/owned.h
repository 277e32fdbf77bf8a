#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/call_site.h>
#include <ferrule/runtime/export.h>
#include <ferrule/runtime/handle.h>

#include <memory>

namespace ferrule {

/// A move-only front on a handle. The handle is destroyed once its owner has gone and nothing
/// depends on it any more, so owners may go in any order.
class FERRULE_API Owner {
 public:
  Owner(Owner&& other) noexcept;
  Owner& operator=(Owner&& other) noexcept;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  [[nodiscard]] Backend backend() const { return backend_; }
  /// False after `close()` and after a move. Calls then refuse the object.
  [[nodiscard]] bool is_open() const { return resource_ != nullptr; }
  /// Lets go now instead of in the destructor. Closing twice is harmless.
  void close() noexcept;

 protected:
  using Destroy = void (*)(Backend, void*);
  Owner(Backend backend, void* raw, Destroy destroy);
  ~Owner();

  [[nodiscard]] void* raw() const { return raw_; }
  /// Never null: a closed owner has a resource that says so.
  [[nodiscard]] detail::Resource* resource() const;

 private:
  Backend backend_;
  void* raw_;
  std::shared_ptr<detail::Resource> resource_;
};

/// The owner of any of NVIDIA's handles and descriptors. Named classes add only behaviour.
template <class Raw>
class Owned : public Owner {
 public:
  /// Creates a new one.
  explicit Owned(Backend backend, CallSite site = CallSite::here())
      : Owned(backend, HandleTraits<Raw>::create(backend, site)) {}
  /// Takes over one that was created on this back end.
  FERRULE_CPP_ONLY Owned(Backend backend, Raw adopted)
      : Owner(backend, adopted, [](Backend from, void* handle) {
          HandleTraits<Raw>::destroy(from, static_cast<Raw>(handle));
        }) {}

  /// NVIDIA's own type, for code that calls the C API. Null once closed.
  FERRULE_CPP_ONLY [[nodiscard]] Raw get() const { return static_cast<Raw>(raw()); }
  FERRULE_CPP_ONLY operator Handle<Raw>() const { return {get(), resource()}; }
};

}  // namespace ferrule
