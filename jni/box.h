#pragma once

#include <ferrule/runtime/any_view.h>
#include <ferrule/runtime/owned.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <shared_mutex>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace ferrule::jni {

// Where an object came from, which decides what may end it.
enum class Origin : std::uint8_t {
  // Its close() does.
  owning_class,
  // The C function that destroys or frees such a thing does.
  created,
  device_allocation,
  pinned_allocation,
  registration,
  // It goes with the object that a C function took it from.
  lent,
};

// A C++ object that Java refers to.
struct Box {
  virtual ~Box() = default;

  // Each is null for an object of another kind.
  [[nodiscard]] virtual const Owner* owner() const = 0;
  [[nodiscard]] virtual const AnyView* view() const = 0;
  // As the owner's release().
  virtual void* release() = 0;

  // Java threads may share an object, so a call that changes it runs alone.
  enum class Use : std::uint8_t { read, change };
  void lock(Use use) { use == Use::change ? access.lock() : access.lock_shared(); }
  void unlock(Use use) { use == Use::change ? access.unlock() : access.unlock_shared(); }

  std::shared_mutex access;
  // An owner's handle type.
  const std::type_info* raw_type = nullptr;
  // The driver's context that it was made in, if a call of the driver made it.
  void* context = nullptr;
  std::atomic<Origin> origin = Origin::owning_class;
  bool can_change = true;
};

template <class T>
struct Boxed final : Box {
  static constexpr bool kIsOwner = std::is_base_of_v<Owner, T>;

  explicit Boxed(T given) : object(std::move(given)) {
    can_change = !std::is_same_v<T, AnyView> && !std::is_same_v<T, Backend>;
    if constexpr (kIsOwner) raw_type = &typeid(object.get());
  }

  [[nodiscard]] const Owner* owner() const override { return as<Owner>(); }
  [[nodiscard]] const AnyView* view() const override { return as<AnyView>(); }
  void* release() override {
    if constexpr (kIsOwner) return object.release();
    return nullptr;
  }

  T object;

 private:
  template <class Base>
  [[nodiscard]] const Base* as() const {
    if constexpr (std::is_base_of_v<Base, T>) return &object;
    return nullptr;
  }
};

// Null for a box of any other class.
template <class T>
T* object_in(Box& box) {
  return typeid(box) == typeid(Boxed<T>) ? &static_cast<Boxed<T>&>(box).object : nullptr;
}

// The owner of a handle that a checked call gave, whose type the box has.
class AnyOwner : public Owner {
 public:
  using Owner::Destroy;
  AnyOwner(Backend backend, void* raw, Destroy destroy) : Owner(backend, raw, destroy) {}

  [[nodiscard]] void* get() const { return raw(); }
  void* release() { return release_raw(); }

  // Of any owner.
  static void* raw_of(const Owner& owner) { return (owner.*&AnyOwner::raw)(); }
  static detail::Resource* resource_of(const Owner& owner) {
    return (owner.*&AnyOwner::resource)();
  }
};

// The ways of making a view whose element type is known only at run time.
struct Views : AnyView {
  using AnyView::adopt;
  using AnyView::allocate;
  using AnyView::allocate_managed;
  using AnyView::allocate_pinned;
  using AnyView::borrow;

  static void* host_address_of(const AnyView& view, CallSite site) {
    return (view.*&Views::host_address)(site);
  }
  static void upload_to(const AnyView& view, const void* host, std::size_t count,
                        const Stream* stream, CallSite site) {
    (view.*&Views::upload)(host, count, stream, site);
  }
  static void download_from(const AnyView& view, void* host, std::size_t count, CallSite site) {
    (view.*&Views::download)(host, count, site);
  }
};

}  // namespace ferrule::jni
