// Reads each line once, for its scale and for what the guard asks of it.
//
// A line's sums are split into the same chains whichever way it lies in memory, so that its facts do not depend on
// that.
#include "kernels/gemm/residues/guard.h"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = 512;
template <class T>
constexpr int kLines = 128 / sizeof(T);  // of a block

struct Tally {
  double squares = 0;
  double magnitudes = 0;
  int first = kDeepestSlice;
  int last = -1;
  unsigned flags = 0;

  template <class T>
  __device__ __forceinline__ void add(const T& entry, int l) {
    unsigned present = 0;
#pragma unroll
    for (int part = 0; part < kParts<T>; ++part) {
      const double x = part_of(entry, part);
      squares = fma(x, x, squares);
      magnitudes += fabs(x);
      if (((__double2hiint(x) & INT_MAX) | __double2loint(x)) != 0) present |= LineFacts::kHasReal << part;
    }
    if (present == 0) return;
    flags |= present;
    first = min(first, l);
    last = l;
  }

  __device__ void merge(const Tally& other) {
    *this = {squares + other.squares, magnitudes + other.magnitudes, min(first, other.first), max(last, other.last),
             flags | other.flags};
  }

  __device__ void merge_lanes() {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      squares += exchanged(squares, distance);
      magnitudes += exchanged(magnitudes, distance);
    }
    first = __reduce_min_sync(kAllLanes, first);
    last = __reduce_max_sync(kAllLanes, last);
    flags = __reduce_or_sync(kAllLanes, flags);
  }
};

template <int kParts>
__device__ LineFacts facts_from(const Tally& tally, int depth) {
  LineFacts facts{0, static_cast<std::int16_t>(tally.first), static_cast<std::int16_t>(tally.last),
                  static_cast<std::uint8_t>(tally.flags), 0};
  if (tally.flags == 0) {
    facts.flags = LineFacts::kFlat;
  } else if (tally.squares >= kLeastTameSquares && tally.squares <= kMostTameSquares) {
    const double inverse_rms = rsqrt(tally.squares / (kParts * depth));
    facts.exponent = static_cast<std::int16_t>(ilogb(kMostSquares<kParts> / tally.squares) >> 1);
    facts.to_magnitude = kMagnitudeRms * inverse_rms;
    if (tally.magnitudes * inverse_rms >= kFlatCosine * kParts * depth) facts.flags |= LineFacts::kFlat;
  } else {
    facts.flags |= LineFacts::kWild;
  }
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
  if (blockIdx.x == 0 && threadIdx.x == 0) *panel.counts = {};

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
    const std::uint32_t apart = view.along_k ? 1 : view.ld;
#pragma unroll 1
    for (int l = chain; l < depth; l += kInFlight * kChains, entry = lines_on(entry, kInFlight * kChains, apart)) {
      T entries[kInFlight];
#pragma unroll
      for (int e = 0; e < kInFlight; ++e)
        entries[e] = l + e * kChains < depth ? *lines_on(entry, e * kChains, apart) : T{};
#pragma unroll
      for (int e = 0; e < kInFlight; ++e) tally.add(entries[e], l + e * kChains);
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
  if (arguments.guarded && (facts.flags & LineFacts::kFlat) == 0) *panel.needs_guard = 1;
}

}  // namespace

template <class T>
bool enqueue_survey(const Panel& panel, const Launch& launch) {
  const Grid grid{squares_of(panel.gemm).strips() * (kSquare / kLines<T>), kThreads};
  return enqueue<residue_survey<T>>(launch, grid, Arguments{panel, launch.guard});
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_survey);

}  // namespace gemmshim::residues
