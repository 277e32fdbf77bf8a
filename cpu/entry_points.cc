#include "cpu/entry_points.h"

#include <utility>

#include "cpu/entry/boundary.h"
#include "cpu/entry/symbols.h"

namespace ferrule::cpu {

void* find_entry_point(Engine engine, std::string_view exported_symbol) {
  for (const auto library :
       {entry::cudart_symbols(), entry::cudnn_symbols(), entry::cublas_symbols()}) {
    for (const entry::Symbol& symbol : library) {
      if (symbol.name != exported_symbol) continue;
      return engine == Engine::tuned ? symbol.tuned : symbol.reference;
    }
  }
  return nullptr;
}

std::string take_last_reason() { return std::exchange(entry::last_reason(), {}).data(); }

}  // namespace ferrule::cpu
