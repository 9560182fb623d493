// Reads each line once, for its scale and for what the guard asks of it.
//
// A line's sums are split into the same chains whichever way it lies in memory, so that its facts do not depend on
// that.
#include <numbers>

#include "kernels/gemm/residues/guard.h"
#include "kernels/gemm/residues/passes.cuh"
#include "kernels/ptx/opaque.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = 512;
template <class T>
constexpr int kLines = 128 / sizeof(T);  // of a block

// The exponent of a non-zero number's last set bit. That of a subnormal one is one too low, which does no harm.
__device__ __forceinline__ int grid_of(double x) {
  const auto low = static_cast<unsigned>(__double2loint(x));
  const auto high = static_cast<unsigned>(__double2hiint(x));
  const unsigned word = low != 0 ? low : high | 1U << 20;
  return static_cast<int>(high >> 20 & 0x7ff) + __popc(~word & (word - 1)) + (low != 0 ? -1075 : 32 - 1075);
}

// Of some entries.
struct Norms {
  double squares = 0;
  double magnitudes = 0;

  __device__ Norms operator+(const Norms& other) const {
    return {squares + other.squares, magnitudes + other.magnitudes};
  }

  template <class T>
  __device__ __forceinline__ Norms with(const T& entry) const {
    Norms sum = *this;
#pragma unroll
    for (int part = 0; part < kParts<T>; ++part) {
      const double x = part_of(entry, part);
      sum = {fma(x, x, sum.squares), sum.magnitudes + fabs(x)};
    }
    return sum;
  }
};

struct Tally {
  Norms of_peak;  // an outsize entry is kept out of the rest, which would be lost beside it
  Norms of_rest;
  int peak = -1;
  int first = kDeepestSlice;
  int last = -1;
  int finest_grid = INT_MAX;
  int sum_of_grids = 0;
  int non_zeros = 0;
  unsigned flags = 0;

  __device__ __forceinline__ void add_candidate(const Norms& entry, int l) {
    const bool larger = entry.squares > of_peak.squares;
    of_rest = of_rest + (larger ? Norms{of_peak} : Norms{entry});
    if (!larger) return;
    of_peak = entry;
    peak = l;
  }

  // Entries l, l + apart and so on.
  template <class T, int kCount>
  __device__ __forceinline__ void add(const T (&entries)[kCount], int l, int apart) {
    add_norms(entries, l, apart);
    unsigned set_entries = 0;
#pragma unroll
    for (int part = 0; part < kParts<T>; ++part) {
      unsigned set = 0;
#pragma unroll
      for (int e = 0; e < kCount; ++e) {
        const double x = part_of(entries[e], part);
        const bool is_zero = ((__double2hiint(x) & INT_MAX) | __double2loint(x)) == 0;
        const int grid = grid_of(x);
        set |= is_zero ? 0 : 1U << e;
        finest_grid = is_zero ? finest_grid : min(finest_grid, grid);
        sum_of_grids += is_zero ? 0 : grid;
      }
      non_zeros += __popc(set);
      flags |= set != 0 ? LineFacts::kHasReal << part : 0;
      set_entries |= set;
    }
    if (set_entries == 0) return;
    first = min(first, l + (__ffs(set_entries) - 1) * apart);
    last = l + (31 - __clz(set_entries)) * apart;
  }

  // A peak matters only if it outweighs the rest. So entries that together do not are all added to the rest at once.
  template <class T, int kCount>
  __device__ __forceinline__ void add_norms(const T (&entries)[kCount], int l, int apart) {
    Norms all;
#pragma unroll
    for (int e = 0; e < kCount; ++e) all = all.with(entries[e]);
    if (all.squares <= of_peak.squares + of_rest.squares) {
      of_rest = of_rest + all;
    } else {
#pragma unroll
      for (int e = 0; e < kCount; ++e) add_candidate(Norms{}.with(entries[e]), l + e * apart);
    }
  }

  __device__ void merge(const Tally& other) {
    of_rest = of_rest + other.of_rest;
    add_candidate(other.of_peak, other.peak);
    first = min(first, other.first);
    last = max(last, other.last);
    finest_grid = min(finest_grid, other.finest_grid);
    sum_of_grids += other.sum_of_grids;
    non_zeros += other.non_zeros;
    flags |= other.flags;
  }

  // Into the first lane.
  __device__ void merge_lanes() {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      const auto of_other = [distance](auto own) { return __shfl_xor_sync(kAllLanes, own, distance); };
      merge({{of_other(of_peak.squares), of_other(of_peak.magnitudes)},
             {of_other(of_rest.squares), of_other(of_rest.magnitudes)},
             of_other(peak),
             of_other(first),
             of_other(last),
             of_other(finest_grid),
             of_other(sum_of_grids),
             of_other(non_zeros),
             of_other(flags)});
    }
  }
};

template <int kParts>
__device__ LineFacts facts_from(const Tally& tally, int depth) {
  const auto is_tame = [](const Norms& norms) {
    return norms.squares >= kLeastTameSquares && norms.squares <= kMostTameSquares;
  };
  const auto cosine_of = [depth](const Norms& norms) {
    return norms.magnitudes * rsqrt(norms.squares * (kParts * depth));
  };
  LineFacts facts{.first = static_cast<std::int16_t>(tally.first),
                  .last = static_cast<std::int16_t>(tally.last),
                  .peak = -1,
                  .flags = static_cast<std::uint8_t>(tally.flags)};
  Norms packed = tally.of_peak + tally.of_rest;
  if (tally.non_zeros == 0 || !is_tame(packed)) {
    facts.flags |= tally.non_zeros == 0 ? LineFacts::kSafeInPairs : LineFacts::kWild | LineFacts::kSuspect;
    return facts;
  }
  // As the diagonal of many matrices does, one entry may outweigh a dense rest.
  if (tally.of_peak.squares > tally.of_rest.squares && is_tame(tally.of_rest) &&
      cosine_of(tally.of_rest) >= kLeastCosineBesidePeak) {
    facts.peak = static_cast<std::int16_t>(tally.peak);
    packed = tally.of_rest;
  } else if (tally.of_peak.squares >= 0.9 * packed.squares) {
    facts.flags |= LineFacts::kSuspect;
  }
  facts.exponent = static_cast<std::int16_t>(ilogb(kMostSquares<kParts> / packed.squares) >> 1);
  facts.to_magnitude = kMagnitudeRms * rsqrt(packed.squares / (kParts * depth));
  if (cosine_of(packed) >= kFlatCosine) facts.flags |= LineFacts::kFlat;
  // Real data in a complex matrix is as spread as in a real one.
  const bool lacks_a_part = __popc(tally.flags) < kParts;
  if (cosine_of(packed) * (lacks_a_part ? std::numbers::sqrt2 : 1) >= kSpreadCosine) facts.flags |= LineFacts::kSpread;
  // Widened floats may be integers too, but only by luck: some lines would pass, and give most tiles both verdicts.
  const bool shares_grid = tally.non_zeros < 32 || tally.sum_of_grids <= (tally.finest_grid + 4) * tally.non_zeros;
  if (shares_grid && tally.finest_grid + facts.exponent >= 0) facts.flags |= LineFacts::kFixedPoint;
  return facts;
}

struct Arguments {
  Panel panel;
  bool guarded;
};

template <class T>
__global__ __launch_bounds__(kThreads, 2) void residue_survey(const __grid_constant__ Arguments arguments) {
  constexpr int kChains = kThreads / kLines<T>;
  constexpr int kInFlight = 64 / sizeof(T);
  constexpr int kBlocksOfStrip = kSquare / kLines<T>;
  __shared__ __align__(16) std::byte memory[sizeof(Tally) * kThreads];
  auto* tallies = reinterpret_cast<Tally(*)[kChains]>(memory);
  const Panel& panel = arguments.panel;
  if (missed(panel.turn)) return;
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    *panel.counts = {};
    // With an alpha of 0, the guard finds nothing to multiply.
    if (depth_to_sum<T>(panel.gemm) == 0) atomicOr(&panel.findings->lacking, unsigned{LineFacts::kSafeInPairs});
  }

  const int strips_of_a = panel.strips[0].value() * panel.gemm.batch;
  const int operand = blockIdx.x / kBlocksOfStrip < strips_of_a ? 0 : 1;
  const auto [batch, strip] = panel.strips[operand].divide(blockIdx.x / kBlocksOfStrip - operand * strips_of_a);
  const int first_line = blockIdx.x % kBlocksOfStrip * kLines<T>;
  const View& view = panel.view(operand);
  const int own = view.along_k ? threadIdx.x / kChains : threadIdx.x % kLines<T>;
  const int chain = view.along_k ? threadIdx.x % kChains : threadIdx.x / kLines<T>;
  const int line = strip * kSquare + first_line + own;

  Tally tally;
  if (const int depth = depth_to_sum<T>(panel.gemm); depth > 0 && line < panel.lines(operand)) {
    const T* entry = matrix_of<T>(view, panel.gemm.pointer_arrays, batch) + view.index(line, chain);
    const std::uint32_t apart = ptx::opaque(view.along_k ? 1 : view.ld);
#pragma unroll 1
    for (int l = chain; l < depth; l += kInFlight * kChains, entry = lines_on(entry, kInFlight * kChains, apart)) {
      T entries[kInFlight];
#pragma unroll
      for (int e = 0; e < kInFlight; ++e)
        entries[e] = l + e * kChains < depth ? *lines_on(entry, e * kChains, apart) : T{};
      tally.add(entries, l, kChains);
    }
  }
  tallies[own][chain] = tally;
  __syncthreads();

  const int warp = threadIdx.x / kWarp;
  if (warp >= kLines<T>) return;
  tally = tallies[warp][threadIdx.x % kWarp];
  for (int more = kWarp; more < kChains; more += kWarp) tally.merge(tallies[warp][threadIdx.x % kWarp + more]);
  tally.merge_lanes();
  if (threadIdx.x % kWarp != 0) return;
  const LineFacts facts = facts_from<kParts<T>>(tally, panel.gemm.k);
  panel.facts_of(operand, batch, strip)[first_line + warp] = facts;
  if (const unsigned lacking = ~facts.flags & LineFacts::kSafeInPairs;
      arguments.guarded && (lacking & ~__ldcg(&panel.findings->lacking)) != 0)
    atomicOr(&panel.findings->lacking, lacking);
  if ((facts.flags & LineFacts::kSpread) != 0) panel.findings->any_spread[operand] = true;
  if ((facts.flags & LineFacts::kSuspect) == 0) return;
  if (const int slot = atomicAdd(&panel.findings->suspects[operand], 1); slot < panel.most_gathered[operand])
    panel.suspects[operand][slot] = strip * kSquare + first_line + warp;
}

}  // namespace

template <class T>
bool enqueue_survey(const Panel& panel, const Launch& launch) {
  const Grid grid{squares_of(panel.gemm).strips() * (kSquare / kLines<T>), kThreads};
  return enqueue<residue_survey<T>>(launch, grid, Arguments{panel, launch.guard});
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_survey);

}  // namespace gemmshim::residues
