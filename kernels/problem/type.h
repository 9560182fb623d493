// The types of matrix entries and of scalars.
#pragma once

#include <bit>
#include <cstdint>

// ROW(name in the log, cudaDataType, whole bytes, type of its real part, Precision of plain arithmetic on it)
// clang-format off
#define GEMMSHIM_TYPES(ROW)         \
  ROW(f32,     0,  4,  f32,     fp32) \
  ROW(f64,     1,  8,  f64,     fp64) \
  ROW(f16,     2,  2,  f16,     fp16) \
  ROW(i8,      3,  1,  i8,      int8) \
  ROW(c32,     4,  8,  f32,     fp32) \
  ROW(c64,     5,  16, f64,     fp64) \
  ROW(c16,     6,  4,  f16,     fp16) \
  ROW(ci8,     7,  2,  i8,      int8) \
  ROW(u8,      8,  1,  u8,      int8) \
  ROW(i32,     10, 4,  i32,     unknown) \
  ROW(bf16,    14, 2,  bf16,    bf16) \
  ROW(f8_e4m3, 28, 1,  f8_e4m3, fp8) \
  ROW(f8_e5m2, 29, 1,  f8_e5m2, fp8) \
  ROW(f4_e2m1, 33, 0,  f4_e2m1, fp4)
// clang-format on

namespace gemmshim {

// Holds cuBLAS's own number, so a type from a later cuBLAS survives. It then has no name and no size.
#define GEMMSHIM_ROW(name, number, ...) name = (number),
enum class Type : int { GEMMSHIM_TYPES(GEMMSHIM_ROW) none = -1 };
#undef GEMMSHIM_ROW

#define GEMMSHIM_ROW(name, number, bytes, ...) type == Type::name ? (bytes):
constexpr std::int64_t bytes_of(Type type) { return GEMMSHIM_TYPES(GEMMSHIM_ROW) 0; }
#undef GEMMSHIM_ROW

#define GEMMSHIM_ROW(name, number, bytes, real, ...) type == Type::name ? Type::real:
constexpr Type real_part(Type type) { return GEMMSHIM_TYPES(GEMMSHIM_ROW) type; }
#undef GEMMSHIM_ROW

using TypeSet = std::uint64_t;  // a bit for each

constexpr TypeSet type_set(auto... types) {
  return ((static_cast<unsigned>(types) < 64 ? TypeSet{1} << static_cast<unsigned>(types) : 0) | ...);
}
constexpr bool contains(TypeSet set, Type type) { return (set & type_set(type)) != 0; }

inline constexpr TypeSet kRealTypes = type_set(Type::f32, Type::f64);
inline constexpr TypeSet kSingleTypes = type_set(Type::f32, Type::c32);
inline constexpr TypeSet kDoubleTypes = type_set(Type::f64, Type::c64);
inline constexpr TypeSet kHalfTypes = type_set(Type::f16, Type::bf16);

// As sets, which cost a forwarded call less than real_part() would.
#define GEMMSHIM_ROW(name, number, bytes, real, ...) | type_set(Type::name != Type::real ? Type::name : Type::none)
constexpr bool is_complex(Type type) { return contains(0 GEMMSHIM_TYPES(GEMMSHIM_ROW), type); }
#undef GEMMSHIM_ROW
constexpr bool is_single(Type type) { return contains(kSingleTypes, type); }
constexpr bool is_double(Type type) { return contains(kDoubleTypes, type); }
constexpr bool is_half(Type type) { return contains(kHalfTypes, type); }
constexpr int parts_of(Type type) { return is_complex(type) ? 2 : 1; }

template <class Real>
struct alignas(2 * sizeof(Real)) ComplexOf {
  Real real;
  Real imag;

  bool operator==(const ComplexOf&) const = default;
};

using ComplexFloat = ComplexOf<float>;    // an entry of type c32
using ComplexDouble = ComplexOf<double>;  // and of c64

// Calls `visit` with a value of the C++ type of `type`, which is one of kTypes. A set that gains a type does not
// compile until its visitors can take that one too.
template <TypeSet kTypes>
constexpr auto with_type(Type type, auto visit) {
  constexpr Type kFirst{std::countr_zero(kTypes)};
  if constexpr (kTypes != type_set(kFirst)) {
    if (type != kFirst) return with_type<kTypes - type_set(kFirst)>(type, visit);
  }
  if constexpr (kFirst == Type::f32) {
    return visit(float{});
  } else if constexpr (kFirst == Type::c32) {
    return visit(ComplexFloat{});
  } else if constexpr (kFirst == Type::c64) {
    return visit(ComplexDouble{});
  } else {
    static_assert(kFirst == Type::f64, "name this type's C++ type here");
    return visit(double{});
  }
}

}  // namespace gemmshim
