#pragma once

#include <ferrule/runtime/export.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace ferrule {

/// The type of an element. `untyped` is plain bytes, which may serve as any type.
enum class DataType : std::uint8_t { untyped, f32, f64, f16, bf16, i8, u8, i32, i64 };

/// The bytes that one element takes.
constexpr std::size_t size_of(DataType type) {
  switch (type) {
    case DataType::f64:
    case DataType::i64:
      return 8;
    case DataType::f32:
    case DataType::i32:
      return 4;
    case DataType::f16:
    case DataType::bf16:
      return 2;
    case DataType::untyped:
    case DataType::i8:
    case DataType::u8:
      break;
  }
  return 1;
}

/// The enumerator's name, such as "f32".
FERRULE_API std::string_view name_of(DataType type);

namespace detail {

template <class T>
inline constexpr std::optional<DataType> kDataType = std::nullopt;
template <>
inline constexpr std::optional<DataType> kDataType<std::byte> = DataType::untyped;
template <>
inline constexpr std::optional<DataType> kDataType<float> = DataType::f32;
template <>
inline constexpr std::optional<DataType> kDataType<double> = DataType::f64;
template <>
inline constexpr std::optional<DataType> kDataType<std::int8_t> = DataType::i8;
template <>
inline constexpr std::optional<DataType> kDataType<std::uint8_t> = DataType::u8;
template <>
inline constexpr std::optional<DataType> kDataType<std::int32_t> = DataType::i32;
template <>
inline constexpr std::optional<DataType> kDataType<std::int64_t> = DataType::i64;

}  // namespace detail

/// A C++ type that buffers can hold.
template <class T>
concept Element = detail::kDataType<T>.has_value();

/// The DataType of a C++ type, and `untyped` for one that has none.
template <class T>
inline constexpr DataType kDataTypeOf =
    detail::kDataType<std::remove_cv_t<T>>.value_or(DataType::untyped);

}  // namespace ferrule
