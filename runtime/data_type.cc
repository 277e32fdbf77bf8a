#include <ferrule/runtime/data_type.h>

namespace ferrule {

std::string_view name_of(DataType type) {
  switch (type) {
    case DataType::untyped:
      return "untyped";
    case DataType::f32:
      return "f32";
    case DataType::f64:
      return "f64";
    case DataType::f16:
      return "f16";
    case DataType::bf16:
      return "bf16";
    case DataType::i8:
      return "i8";
    case DataType::u8:
      return "u8";
    case DataType::i32:
      return "i32";
    case DataType::i64:
      return "i64";
  }
  return "invalid";
}

}  // namespace ferrule
