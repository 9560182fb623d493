// From integers to residues and back, exactly.
#pragma once

#include "kernels/for_each_index.cuh"
#include "kernels/gemm/residues/basis.h"

namespace gemmshim::residues {

// For a number under 2^21. Read as a float it is subnormal, and so is its quotient, which one multiplication floors.
__device__ __forceinline__ std::uint32_t reduced(std::uint32_t number, const Modulus& modulus) {
  return number - __float_as_uint(__fmul_rd(__uint_as_float(number), modulus.reciprocal)) * modulus.value;
}

__device__ __forceinline__ std::uint32_t word_of_bytes(const std::uint32_t (&bytes)[4]) {
  return __byte_perm(__byte_perm(bytes[0], bytes[1], 0x40), __byte_perm(bytes[2], bytes[3], 0x40), 0x5410);
}

// A double rounded to an integer, ready for ByteWeights.
class Integer {
 public:
  __device__ void round(double value) { bits_ = __double2ll_rn(value) ^ std::uint64_t{1} << 63; }

  // A number under 2^19 + `multiple` with its residue, where that is a multiple of the modulus.
  __device__ __forceinline__ std::uint32_t folded(const ByteWeights& weights, std::uint32_t multiple = 0) const {
    return __dp4a(static_cast<std::uint32_t>(bits_), weights.low,
                  __dp4a(static_cast<std::uint32_t>(bits_ >> 32), weights.high, weights.offset + multiple));
  }

 private:
  std::uint64_t bits_;
};

// A residue is read as a subnormal double, which saves converting it. No weight could make up for all of that, so
// recovered sums are in this unit.
inline constexpr int kUnitExponent = -200;
inline constexpr double kUnit = 0x1p-200;

// One part of a result's entry, on its way back from its residues.
template <int kParts, bool kImaginary>
class Recovery {
 public:
  // The planes' residues of one modulus. A real one has only the first.
  template <int kIndex>
  __device__ __forceinline__ void add(std::uint32_t plus, std::uint32_t minus) {
    constexpr Limbs kWeight = limbs_of(weight(kModuli<kParts>[kIndex]), kUnit / 0x1p-1074);
    const double residue = __hiloint2double(0, kImaginary ? plus - minus + kOffset : plus + minus);
#pragma unroll
    for (int limb = 0; limb < Limbs::kCount; ++limb) sum_.at[limb] = fma(residue, kWeight.at[limb], sum_.at[limb]);
  }

  // The only rounding of the whole product. Conjugate entries get exactly opposite limbs, and so opposite results.
  __device__ __forceinline__ double rounded() const {
    constexpr Limbs kProduct = limbs_of(product_of_moduli<kParts>(), kUnit);
    constexpr double kReciprocal = 1 / (static_cast<double>(product_of_moduli<kParts>()) * kUnit);
    constexpr double kRounder = 0x1.8p52;
    const double wraps = fma(sum_.at[2], kReciprocal, kRounder) - kRounder;
    const auto limb = [&](double sum, double of_product) { return fma(-wraps, of_product, sum); };
    const double high = limb(sum_.at[2], kProduct.at[2]);
    const double middle = limb(sum_.at[1], kProduct.at[1]);
    const double leading = high + middle;
    return leading + (middle - (leading - high) + limb(sum_.at[0], kProduct.at[0]));
  }

 private:
  static constexpr std::uint32_t kOffset = 256;  // keeps a difference of residues positive

  static constexpr Uint128 weight(unsigned modulus) {
    return weight_of<kParts>(modulus, kImaginary ? 2 * root_of_minus_one(modulus) : kParts);
  }

  static constexpr Limbs without_offsets() {
    Limbs start{};
    for (const unsigned modulus : kModuli<kParts>) {
      for (int limb = 0; limb < Limbs::kCount && kImaginary; ++limb)
        start.at[limb] -= kOffset * limbs_of(weight(modulus), kUnit).at[limb];
    }
    return start;
  }

  static constexpr Limbs kStart = without_offsets();

  Limbs sum_{{kStart.at[0], kStart.at[1], kStart.at[2]}};
};

}  // namespace gemmshim::residues
