#pragma once

#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/region.h>

#include <atomic>
#include <memory>
#include <utility>

namespace ferrule::detail {

// The counted state behind an Owner, which its dependants share.
class Resource : public std::enable_shared_from_this<Resource> {
 public:
  using Destroy = void (*)(Backend, void*);

  Resource(Backend backend, void* raw, Destroy destroy);
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource();

  // What closed owners give to calls. It belongs to no back end, so every call refuses it.
  static Resource& closed();

  [[nodiscard]] const BackendState* backend() const { return backend_; }
  [[nodiscard]] void* raw() const { return raw_; }

  // False once only its dependants keep it alive.
  [[nodiscard]] bool has_owner() const { return has_owner_; }
  void disown() { has_owner_ = false; }

  // The device of a library handle.
  [[nodiscard]] int device() const { return device_; }
  void set_device(int device) { device_ = device; }

  // The stream of a library handle. Null is the default stream, or one that Ferrule does not own.
  [[nodiscard]] Resource* stream() const { return stream_.get(); }
  void set_stream(Resource* stream);

  // State of the owning class that must go when the handle does, such as a workspace.
  template <class State>
  State& attachment() {
    if (attachment_ == nullptr) attachment_ = std::make_shared<State>();
    return *static_cast<State*>(attachment_.get());
  }

 private:
  Resource() = default;

  const BackendState* backend_ = nullptr;
  void* raw_ = nullptr;
  Destroy destroy_ = nullptr;
  std::atomic<bool> has_owner_ = true;
  int device_ = Region::kUnknownDevice;
  std::shared_ptr<Resource> stream_;
  std::shared_ptr<void> attachment_;
};

}  // namespace ferrule::detail
