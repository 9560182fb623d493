// Reads an operand from global memory straight into the registers from which tensor cores take it.
#pragma once

#include "kernels/gemm/common/complex.cuh"
#include "kernels/gemm/common/operands.cuh"
#include "kernels/ptx/mma_f64.cuh"

namespace gemmshim {

// The order of rows and of k within an instruction is ours to choose. Lane 4g + t takes the g-th run of neighbouring
// rows and the t-th run of four along k, so that it loads vectors in either layout. Of doubles it takes every fourth
// from the t-th on instead: with no wider type to sum in, any order but cuBLAS's own is less accurate on some data.
template <class T, int kRows, bool kAlongK>
class FragmentReader {
 public:
  static constexpr int kLaneRows = kRows / 8;
  static constexpr int kEntriesApart = std::is_same_v<T, double> ? 4 : 1;
  static constexpr int kLanesApart = 4 / kEntriesApart;
  using Fragment = Patch<T, kLaneRows, kFragmentDepth / 4, kAlongK, kEntriesApart>;

  // Starts at (row, l), from where the matrix has `rows` more rows.
  __device__ FragmentReader(const T* matrix, std::uint32_t ld, int row, int rows, int l, unsigned lane)
      : ld_(ld),
        next_(Fragment::corner(matrix, ld, row + lane / 4 * kLaneRows, l + lane % 4 * kLanesApart)),
        rows_(rows - static_cast<int>(lane / 4 * kLaneRows)),
        skipped_(lane % 4 * kLanesApart),
        vectors_(vector_aligned<Fragment::kRun>(matrix, ld) && (kAlongK || rows >= kRows || rows % kLaneRows == 0)) {}

  // `depth` entries of each row are left.
  template <int kCount>
  __device__ __forceinline__ void read(Fragment (&fragments)[kCount], int depth) const {
    const auto load_all = [&]<bool kVectors>(std::bool_constant<kVectors>, int lane_depth) {
#pragma unroll
      for (int f = 0; f < kCount; ++f) {
        fragments[f].template load<kVectors>(Fragment::deeper(next_, ld_, f * kFragmentDepth), ld_, rows_,
                                             lane_depth - f * kFragmentDepth);
      }
    };
    if (depth < kCount * kFragmentDepth) {
      load_all(std::false_type{}, depth - skipped_);
    } else if (Fragment::kRunsAreVectors && vectors_) {
      load_all(std::true_type{}, kCount * kFragmentDepth);
    } else {
      load_all(std::false_type{}, kCount * kFragmentDepth);
    }
  }

  __device__ void advance(int depth) { next_ = Fragment::deeper(next_, ld_, depth); }

 private:
  std::uint32_t ld_;
  const T* next_;
  int rows_;
  int skipped_;
  bool vectors_;
};

// A warp's kRows x kColumns sums in FP64. Lane 4g + t holds the g-th run of rows in the t-th run of columns. Complex
// fragments have half as many rows, and give the product of their parts.
template <int kRows, int kColumns>
struct WarpAccum {
  static constexpr int kLaneRows = kRows / 8;
  static constexpr int kLaneColumns = kColumns / 4;

  double at[kLaneRows][kLaneColumns / 2][2] = {};

  template <class FragmentA, class FragmentB>
  __device__ __forceinline__ void add(const FragmentA& a, const FragmentB& b) {
#pragma unroll
    for (int l = 0; l < kFragmentDepth / 4; ++l) {
#pragma unroll
      for (int i = 0; i < kLaneRows; i += 2) {
#pragma unroll
        for (int j = 0; j < kLaneColumns / 2; ++j)
          ptx::mma_f64(at[i][j], at[i + 1][j], part_at(a, i, l), part_at(a, i + 1, l), part_at(b, j, l));
      }
    }
  }

  // Adds kCount fragments in every `stride` entries of the `depth` that the readers have before them.
  template <int kCount, bool kReadsAhead = false, class ReaderA, class ReaderB>
  __device__ __forceinline__ void add_all(ReaderA a, ReaderB b, int depth, int stride) {
    struct Round {
      typename ReaderA::Fragment a[kCount];
      typename ReaderB::Fragment b[kCount];
    };
    Round next;
    const auto read_next = [&](int left) {
      a.read(next.a, left);
      b.read(next.b, left);
    };
    if (kReadsAhead) read_next(depth);
#pragma unroll 1
    for (; depth > 0; depth -= stride) {
      if (!kReadsAhead) read_next(depth);
      const Round round = next;
      a.advance(stride);
      b.advance(stride);
      if (kReadsAhead && depth > stride) read_next(depth - stride);
#pragma unroll
      for (int f = 0; f < kCount; ++f) {
        if (f == 0 || f * kFragmentDepth < depth) add(round.a[f], round.b[f]);
      }
    }
  }

  // This lane's runs of rows, one for each of its columns.
  template <class T>
  __device__ __forceinline__ void round_to(Vector<T, kLaneRows / kParts<T>> (&runs)[kLaneColumns / kParts<T>],
                                           Conjugation conjugated = {}) const {
    constexpr int kRun = kLaneRows / kParts<T>;
    const auto sum = [&](int i, int j) { return at[i][j % (kLaneColumns / 2)][j / (kLaneColumns / 2)]; };
#pragma unroll
    for (int e = 0; e < kRun * kLaneColumns / kParts<T>; ++e)
      runs[e / kRun].at[e % kRun] = rounded_entry<T>(sum, e % kRun, e / kRun, conjugated);
  }
};

}  // namespace gemmshim
