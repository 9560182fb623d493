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
  for_each_index<planes_of(kParts<T>) / kParts<T>>([&](auto index) {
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

// Adds the terms of two lines' peaks, which packing left out. Nothing in it depends on which line is A's.
template <class T>
__device__ __forceinline__ T with_peaks(const T& sum, const Panel& panel, int batch, Entry at, int of_row,
                                        int of_column) {
  if (max(of_row, of_column) < 0 || at.row >= panel.gemm.m || at.column >= panel.gemm.n) return sum;
  const auto factor = [&](int operand, int l) {
    const View& view = panel.view(operand);
    return l < 0
               ? T{}
               : matrix_of<T>(view, panel.gemm.pointer_arrays, batch)[view.index(operand == 0 ? at.row : at.column, l)];
  };
  const int second = of_column == of_row ? -1 : of_column;
  const T a[2] = {factor(0, of_row), factor(0, second)};
  const T b[2] = {factor(1, of_row), factor(1, second)};
  const auto terms = [&](int of_a, int of_b) {
    CompensatedSum products[2]{};
    for (int e = 0; e < 2; ++e) add_product(products[e], part_of(a[e], of_a), part_of(b[e], of_b));
    const CompensatedSum both = sum_of(products[0], products[1]);
    return (of_a == 1 && panel.conjugated.a) != (of_b == 1 && panel.conjugated.b) ? negated(both) : both;
  };
  const auto total = [](double rest, const CompensatedSum& peaks) {
    return rounded_sum(sum_of(CompensatedSum{rest}, peaks));
  };
  if constexpr (kParts<T> == 1) {
    return total(sum, terms(0, 0));
  } else {
    return {total(sum.real, sum_of(terms(0, 0), negated(terms(1, 1)))),
            total(sum.imag, sum_of(terms(0, 1), terms(1, 0)))};
  }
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
  const short row_peaks[2] = {rows[0].peak, rows[1].peak};
  const short column_peaks[2] = {columns[0].peak, columns[spot.columns_apart].peak};
  const bool masked = panel.verdicts[number].accepted == Accepted::by_mask;
  const unsigned rejected = masked ? panel.masks[number * kParts<T>].of_share[word / 4] >> word % 4 * 4 : 0;

  Vector<T, 2> values[2] = {recovered<T>(words, 0), recovered<T>(words, 1)};
  // Tame lines keep this factor within FP64's range.
  update(values, [&](const T& value, int row, int column) {
    return scaled(value, -kUnitExponent - row_exponents[row] - column_exponents[column]);
  });

  if (max(max(row_peaks[0], row_peaks[1]), max(column_peaks[0], column_peaks[1])) >= 0) {
    update(values, [&](const T& value, int row, int column) {
      const Entry at{square.row * kSquare + spot.i + row,
                     square.column * kSquare + spot.j + column * spot.columns_apart};
      return with_peaks(value, panel, square.batch, at, row_peaks[row], column_peaks[column]);
    });
  }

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
