#pragma once

namespace ferrule::cpu::kernels {

// Refers to a callable that outlives it, without the allocation that std::function may make.
template <class... Arguments>
class FunctionRef {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace ferrule::cpu::kernels
