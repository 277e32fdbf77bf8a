#pragma once

namespace ferrule::cpu::kernels {

// Refers to a callable that outlives it, without the allocation that std::function may make.
template <class Argument>
class FunctionRef {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* erased, Argument argument) {
          (*static_cast<const Callable*>(erased))(argument);
        }) {}

  void operator()(Argument argument) const { call_(callable_, argument); }

 private:
  const void* callable_;
  void (*call_)(const void*, Argument);
};

}  // namespace ferrule::cpu::kernels
