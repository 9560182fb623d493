// The moduli, and the constants that take an integer to its residues and a sum back from them.
//
// A complex modulus has a square root j of -1. Then x + iy maps to x + jy and x - jy, which multiply separately, so the
// modulus costs two real products. Each real product has its own *plane* of bytes in A, B and the result.
#pragma once

#include <array>
#include <cstdint>

namespace gemmshim::residues {

// Pairwise coprime, and the largest that fit a byte.
template <int kParts>
inline constexpr auto kModuli = std::to_array<unsigned>({256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217,
                                                         211, 199, 197});
template <>
inline constexpr auto kModuli<2> = std::to_array<unsigned>({241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137,
                                                            113, 109, 101, 97});

constexpr int planes_of(int parts) { return static_cast<int>(parts == 1 ? kModuli<1>.size() : 2 * kModuli<2>.size()); }

__extension__ using Uint128 = unsigned __int128;

template <int kParts>
constexpr Uint128 product_of_moduli() {
  Uint128 product = 1;
  for (const unsigned modulus : kModuli<kParts>) product *= modulus;
  return product;
}

// Residues fix a sum that is under half the moduli's product. By Cauchy and Schwarz, it is if each line's squares are.
template <int kParts>
inline constexpr double kMostSquares = 0.499 * static_cast<double>(product_of_moduli<kParts>());

struct Modulus {
  std::uint32_t value;
  float reciprocal;  // rounded up
};

constexpr Modulus modulus_of(unsigned value) {
  const auto nearest = static_cast<float>(1.0 / value);
  return {value, static_cast<double>(nearest) * value < 1 ? nearest * (1 + 0x1p-23F) : nearest};
}

// A 64-bit integer with its sign bit flipped has the residue of `offset` plus each of its bytes times one of these.
struct ByteWeights {
  std::uint32_t low;
  std::uint32_t high;
  std::uint32_t offset;
};

// For `factor` times the integer.
constexpr ByteWeights byte_weights(unsigned modulus, unsigned factor = 1) {
  std::uint64_t bytes = 0;
  unsigned weight = factor;
  for (int byte = 0; byte < 8; ++byte, weight = weight * 256 % modulus) bytes |= std::uint64_t{weight} << 8 * byte;
  const auto of_sign_bit = static_cast<unsigned>((bytes >> 56) * 128 % modulus);
  return {static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(bytes >> 32), modulus - of_sign_bit};
}

constexpr unsigned root_of_minus_one(unsigned modulus) {
  unsigned root = 1;
  while ((root * root + 1) % modulus != 0) ++root;
  return root;
}

// An integer in three pieces of 40 bits, low to high. Sums of 16 such pieces times 9 bits are exact in a double.
struct Limbs {
  static constexpr int kCount = 3;

  double at[kCount];
};

constexpr Limbs limbs_of(Uint128 integer, double scale) {
  constexpr Uint128 kBase = Uint128{1} << 40;
  Limbs limbs{};
  for (double& limb : limbs.at) {
    limb = static_cast<double>(static_cast<std::uint64_t>(integer % kBase)) * scale;
    integer /= kBase;
    scale *= 0x1p40;
  }
  return limbs;
}

// By the Chinese remainder theorem, a sum is that of its residues times these, modulo the product of the moduli.
// Here the residue comes multiplied by `factor`.
template <int kParts>
constexpr Uint128 weight_of(unsigned modulus, unsigned factor) {
  const Uint128 others = product_of_moduli<kParts>() / modulus;
  const unsigned rest = static_cast<unsigned>(others % modulus) * factor % modulus;
  unsigned inverse = 1;
  while (inverse * rest % modulus != 1) ++inverse;
  return others * inverse;
}

}  // namespace gemmshim::residues
