// A few rejected lines that are scattered over an operand, such as rows with a NaN, would send every tile to the second
// tier. So they are copied side by side and multiplied in tiles of their own. Only their rejected entries are stored.
#include "kernels/gemm/residues/second_tier.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kCopyThreads = 256;

struct CopyArguments {
  Panel panel;
  View copies[2];
};

struct Arguments {
  Panel panel;
  StridedGemm with_copies[2];  // in the place of A, and of B
  int chain_depth;
  PersistentGrid grid;
};

__device__ int lines_to_gather(const Panel& panel, int operand) {
  return panel.counts->any_accepted != 0 ? panel.gathered(operand) : 0;
}

template <class T>
__global__ __launch_bounds__(kCopyThreads) void residue_gather(const __grid_constant__ CopyArguments arguments) {
  const Panel& panel = arguments.panel;
  if (missed(panel.turn)) return;
  for (int operand = 0; operand < 2; ++operand) {
    const View& copy = arguments.copies[operand];
    for (int slot = blockIdx.x; slot < lines_to_gather(panel, operand); slot += gridDim.x) {
      const View& view = panel.view(operand);
      const T* __restrict__ from = matrix_of<T>(view, false, 0);
      T* __restrict__ to = const_cast<T*>(matrix_of<T>(copy, false, 0)) + copy.index(slot, 0);
      const int line = panel.suspects[operand][slot];
#pragma unroll 8
      for (int l = threadIdx.x; l < panel.gemm.k; l += kCopyThreads) to[l] = from[view.index(line, l)];
    }
  }
}

// Some gathered lines of one operand, by some of the other's.
template <class T>
struct GatheredTile {
  static constexpr int kSide = second_tier_side(kParts<T>);

  int operand;
  TileExtent extent;

  __device__ static int count(const Panel& panel, int operand) {
    return tiles_along<T>(lines_to_gather(panel, operand)) * tiles_along<T>(panel.lines(1 - operand));
  }

  __device__ static GatheredTile numbered(const Panel& panel, int number) {
    const int operand = number < count(panel, 0) ? 0 : 1;
    number -= operand * count(panel, 0);
    const int gathered = panel.gathered(operand);
    const int own = number % tiles_along<T>(gathered) * kSide;
    const int other = number / tiles_along<T>(gathered) * kSide;
    const int owns = min(gathered - own, kSide);
    const int others = min(panel.lines(1 - operand) - other, kSide);
    return {operand,
            {0, operand == 0 ? own : other, operand == 0 ? other : own, operand == 0 ? owns : others,
             operand == 0 ? others : owns}};
  }
};

// Unless a listed tile stores it, or it lies in a gathered column and its gathered row does.
template <int kParts>
__device__ bool is_left_to(const Panel& panel, int operand, int row, int column) {
  const int square = panel.number_of({0, row / kSquare, column / kSquare});
  return panel.wanted.has(row, column) && panel.masks[square * kParts].has(row % kSquare, column % kSquare) &&
         (panel.verdicts[square].listed_tiles & tile_bit(kParts, row % kSquare, column % kSquare)) == 0 &&
         (operand == 0 || panel.gathered(0) == 0 || (panel.facts[0][row].flags & LineFacts::kSuspect) == 0);
}

// The sums pass through shared memory, so that one short loop scatters them. `staged` is the thread's first place.
template <class T>
__device__ __forceinline__ void scatter(const TileSums<T>& sums, const Panel& panel, const GatheredTile<T>& tile,
                                        T* staged) {
  constexpr int kRows = TileSums<T>::kLaneRows;
  constexpr int kEntries = kRows * TileSums<T>::kLaneColumns;
  static_assert(sizeof(T) * kEntries * kTile.threads() <= kTile.shared_bytes());
#pragma unroll
  for (int e = 0; e < kEntries; ++e) staged[e * kTile.threads()] = sums.entry(e % kRows, e / kRows, panel.conjugated);
#pragma unroll 1
  for (int e = 0; e < kEntries; ++e) {
    const int i = TileSums<T>::row_of(e % kRows);
    const int j = TileSums<T>::column_of(e / kRows);
    if (i >= tile.extent.rows || j >= tile.extent.columns) continue;
    const int row = tile.operand == 0 ? panel.suspects[0][tile.extent.row + i] : tile.extent.row + i;
    const int column = tile.operand == 1 ? panel.suspects[1][tile.extent.column + j] : tile.extent.column + j;
    Vector<T, 1> sum[1] = {{staged[e * kTile.threads()]}};
    if (is_left_to<kParts<T>>(panel, tile.operand, row, column))
      Epilogue<T>(panel.result, 0, row, column, 1, 1).template store<false>(sum, {0, 0});
  }
  __syncthreads();
}

template <class T>
__global__ __launch_bounds__(kTile.threads(),
                             kTile.blocks_on_sm) void residue_gathered(const __grid_constant__ Arguments arguments) {
  using Tile = GatheredTile<T>;
  extern __shared__ __align__(128) std::byte stages[];
  const Panel& panel = arguments.panel;
  if (missed(panel.turn)) return;
#pragma unroll 1
  for (int index = 0;; ++index) {
    const JobNumber job = arguments.grid.job_of(blockIdx.x, index, Tile::count(panel, 0) + Tile::count(panel, 1));
    if (!job.exists) return;
    const Tile tile = Tile::numbered(panel, job.number);
    TileSums<T> sums;
    sums.add_in_chains(arguments.with_copies[tile.operand], tile.extent, 0, panel.gemm.k, arguments.chain_depth,
                       stages);
    scatter(sums, panel, tile, reinterpret_cast<T*>(stages) + threadIdx.x);
  }
}

}  // namespace

template <class T>
bool enqueue_gathered_lines(const Panel& panel, std::byte* copies, int chain_depth, const Launch& launch) {
  const StridedGemm& gemm = panel.gemm;
  if (!launch.only_loads && panel.most_gathered[0] + panel.most_gathered[1] == 0) return true;
  const auto ld = static_cast<std::uint32_t>(round_up(gemm.k, kStepDepth));
  const CopyArguments copying{panel,
                              {{.data = copies, .ld = ld, .along_k = true},
                               {.data = copies + sizeof(T) * ld * panel.most_gathered[0], .ld = ld, .along_k = true}}};
  Arguments arguments{panel, {gemm, gemm}, chain_depth, grid_of_tiles(gemm.k, launch.device)};
  arguments.with_copies[0].a = copying.copies[0];
  arguments.with_copies[1].b = copying.copies[1];
  const int tiles = tiles_along<T>(panel.most_gathered[0]) * tiles_along<T>(gemm.n) +
                    tiles_along<T>(panel.most_gathered[1]) * tiles_along<T>(gemm.m);
  return enqueue<residue_gather<T>>(launch, {2 * launch.device.sm_count, kCopyThreads}, copying) &&
         enqueue<residue_gathered<T>>(launch, {arguments.grid.blocks(tiles), kTile.threads(), kTile.shared_bytes()},
                                      arguments);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_gathered_lines);

}  // namespace gemmshim::residues
