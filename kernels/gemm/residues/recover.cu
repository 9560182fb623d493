// Finishes the accepted entries. A thread takes a word of each plane: two rows of two columns.
#include "kernels/gemm/common/epilogue.cuh"
#include "kernels/gemm/residues/arithmetic.cuh"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = 256;
constexpr int kPlaneWords = kSquareEntries / 4;
constexpr int kBlocksOfSquare = kPlaneWords / kThreads;

struct Arguments {
  Panel panel;
  const std::uint32_t* sums;
};

// The two rows of one column, still scaled as their lines were and in units of kUnit.
template <class T>
__device__ __forceinline__ Vector<T, 2> recovered(const std::uint32_t (&words)[planes_of(kParts<T>)], int column) {
  Recovery<kParts<T>, false> real[2];
  Recovery<kParts<T>, kParts<T> == 2> imaginary[2];
  for_each_modulus<kParts<T>>([&](auto index) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const auto byte_of = [&](int part) {
        return __byte_perm(words[kParts<T> * index + part], 0, 0x4440 + 2 * column + row);
      };
      const std::uint32_t minus = kParts<T> == 2 ? byte_of(kParts<T> - 1) : 0;
      real[row].template add<decltype(index)::value>(byte_of(0), minus);
      imaginary[row].template add<decltype(index)::value>(byte_of(0), minus);
    }
  });
  if constexpr (kParts<T> == 1) {
    return {real[0].rounded(), real[1].rounded()};
  } else {
    return {T{real[0].rounded(), imaginary[0].rounded()}, T{real[1].rounded(), imaginary[1].rounded()}};
  }
}

__device__ __forceinline__ double scaled(double value, int exponent) { return value * power_of_two(exponent); }
__device__ __forceinline__ ComplexDouble scaled(const ComplexDouble& value, int exponent) {
  return {scaled(value.real, exponent), scaled(value.imag, exponent)};
}

template <class T>
__global__ __launch_bounds__(kThreads,
                             kParts<T> == 1 ? 4 : 2) void residue_recover(const __grid_constant__ Arguments arguments) {
  constexpr int kPlanes = planes_of(kParts<T>);
  const Panel& panel = arguments.panel;
  const int slot = blockIdx.x / kBlocksOfSquare;
  if (missed(panel.turn) || slot >= panel.counts->listed_squares) return;
  const int word = blockIdx.x % kBlocksOfSquare * kThreads + threadIdx.x;
  std::uint32_t words[kPlanes];
#pragma unroll
  for (int plane = 0; plane < kPlanes; ++plane)
    words[plane] = __ldcs(arguments.sums + (std::int64_t{slot} * kPlanes + plane) * kPlaneWords + word);

  const int number = panel.listed[slot].number;
  const TilePlace square = panel.place_of(number);
  const Entry corner = entry_of(word / 4, word % 4 * 4);
  const Spot spot{corner.row, corner.column, 8};
  const LineFacts* rows = panel.facts_of(0, square.batch, square.row) + spot.i;
  const LineFacts* columns = panel.facts_of(1, square.batch, square.column) + spot.j;
  const int row_exponents[2] = {rows[0].exponent, rows[1].exponent};
  const int column_exponents[2] = {columns[0].exponent, columns[spot.columns_apart].exponent};
  const bool masked = panel.verdicts[number].accepted == Accepted::by_mask;
  const unsigned rejected = masked ? panel.masks[number * kParts<T>].of_share[word / 4] >> word % 4 * 4 : 0;

  Vector<T, 2> values[2] = {recovered<T>(words, 0), recovered<T>(words, 1)};
  // Tame lines keep this factor within FP64's range.
  update(values, [&](const T& value, int row, int column) {
    return scaled(value, -kUnitExponent - row_exponents[row] - column_exponents[column]);
  });

  const Epilogue<T> epilogue = epilogue_of<T>(panel.result, square, {kSquare, kSquare});
  if (!masked && panel.wanted.side == 0 && epilogue.template takes_vectors<2>())
    return epilogue.template store<true>(values, spot);
  epilogue.template store_chosen<1>(values, spot, [&](int row, int column) {
    return (rejected >> (2 * column + row) & 1) == 0 &&
           panel.wanted.has(square.row * kSquare + spot.i + row,
                            square.column * kSquare + spot.j + column * spot.columns_apart);
  });
}

}  // namespace

template <class T>
bool enqueue_recovery(const Panel& panel, const PackedWindow& window, const Launch& launch) {
  const Arguments arguments{panel, reinterpret_cast<const std::uint32_t*>(window.sums)};
  return enqueue<residue_recover<T>>(launch, {window.size.count() * kBlocksOfSquare, kThreads}, arguments);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_recovery);

}  // namespace gemmshim::residues
