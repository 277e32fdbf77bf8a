#include "jni/registry.h"

namespace ferrule::jni {
namespace {

constexpr int kIndexBits = 32;

std::uint32_t index_of(Registry::Id id) { return static_cast<std::uint32_t>(id); }
std::uint32_t generation_of(Registry::Id id) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(id) >> kIndexBits);
}

}  // namespace

Registry& Registry::instance() {
  // Never destroyed: Java's daemon threads still make calls while the process exits.
  static auto* const registry = new Registry;
  return *registry;
}

Registry::Id Registry::add(std::shared_ptr<Box> box) {
  const std::lock_guard lock(mutex_);
  if (vacant_.empty()) {
    slots_.emplace_back();
    // With room for every slot, a removal cannot fail.
    vacant_.reserve(slots_.capacity());
    vacant_.push_back(static_cast<std::uint32_t>(slots_.size() - 1));
  }
  const std::uint32_t index = vacant_.back();
  vacant_.pop_back();
  slots_[index].box = std::move(box);
  ++size_;
  return static_cast<Id>(std::uint64_t{slots_[index].generation} << kIndexBits | index);
}

std::shared_ptr<Box> Registry::find(Id id) {
  const std::lock_guard lock(mutex_);
  const Slot* slot = slot_of(id);
  return slot == nullptr ? nullptr : slot->box;
}

void Registry::remove(Id id) {
  // Declared first, so that the object is destroyed outside the lock.
  std::shared_ptr<Box> removed;
  const std::lock_guard lock(mutex_);
  Slot* slot = slot_of(id);
  if (slot == nullptr) return;
  removed.swap(slot->box);
  --size_;
  // A slot whose generations have run out is never used again.
  if (++slot->generation != 0) vacant_.push_back(index_of(id));
}

std::size_t Registry::size() {
  const std::lock_guard lock(mutex_);
  return size_;
}

Registry::Slot* Registry::slot_of(Id id) {
  if (index_of(id) >= slots_.size()) return nullptr;
  Slot& slot = slots_[index_of(id)];
  return slot.box != nullptr && slot.generation == generation_of(id) ? &slot : nullptr;
}

}  // namespace ferrule::jni
