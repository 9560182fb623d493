// Turns a window's lines into planes of bytes: their residues, or their magnitudes for the guard.
//
// A block takes a step of some lines through shared memory, so that it reads and writes whole cache lines in any
// layout. Integer sums ignore the order of their terms, so a lane's word holds the terms that it can read without
// conflicts.
#include "kernels/gemm/residues/arithmetic.cuh"
#include "kernels/gemm/residues/passes.cuh"

namespace gemmshim::residues {
namespace {

constexpr int kThreads = 256;
constexpr int kLaneTerms = kStepDepth / kWarp;
template <class T>
constexpr int kLines = 256 / sizeof(T);  // of a piece, which is a step deep

struct PackedOperand {
  int pieces;      // 0 if it is packed already
  Divisor groups;  // of kLines, in one matrix
};

struct Arguments {
  Panel panel;
  PackedWindow window;
  PackedOperand operands[2];
  Divisor steps;
  TileOrder order;
};

template <class T>
using Piece = T[kLines<T>][kStepDepth + 1];

template <class T, bool kAlongK>
__device__ __forceinline__ void read_piece(Piece<T>& piece, const T* corner, std::uint32_t ld, int lines, int depth) {
  constexpr int kRun = kAlongK ? kStepDepth : kLines<T>;
  constexpr int kRunsAtOnce = kThreads / kRun;
  constexpr int kRounds = kLines<T> * kStepDepth / kThreads;
  const int within = threadIdx.x % kRun;
  const int run = threadIdx.x / kRun;
  const int runs = within < (kAlongK ? depth : lines) ? (kAlongK ? lines : depth) - run : 0;
  const T* first = lines_on(corner + within, run, ld);
  T entries[kRounds];
#pragma unroll
  for (int e = 0; e < kRounds; ++e) entries[e] = e * kRunsAtOnce < runs ? *lines_on(first, e * kRunsAtOnce, ld) : T{};
#pragma unroll
  for (int e = 0; e < kRounds; ++e)
    (kAlongK ? piece[run + e * kRunsAtOnce][within] : piece[within][run + e * kRunsAtOnce]) = entries[e];
}

// Writes a lane's word in one plane after another.
struct PlaneWriter {
  std::uint32_t* word;
  int plane_words;

  __device__ __forceinline__ void write(const std::uint32_t (&bytes)[kLaneTerms]) {
    *word = word_of_bytes(bytes);
    word += plane_words;
  }
};

template <class T>
__device__ __forceinline__ void write_magnitudes(const T* terms, const LineFacts& facts, PlaneWriter planes) {
#pragma unroll
  for (int part = 0; part < kParts<T>; ++part) {
    std::uint32_t bytes[kLaneTerms];
#pragma unroll
    for (int e = 0; e < kLaneTerms; ++e)
      bytes[e] = min(__double2uint_rd(fabs(part_of(terms[e * kWarp], part)) * facts.to_magnitude), 255U);
    planes.write(bytes);
  }
}

template <class T>
__device__ __forceinline__ void write_residues(const T* terms, const LineFacts& facts, bool conjugated,
                                               PlaneWriter planes) {
  const double scale = power_of_two(facts.exponent);
  Integer parts[kParts<T>][kLaneTerms];
#pragma unroll
  for (int e = 0; e < kLaneTerms; ++e) {
    const T term = terms[e * kWarp];
#pragma unroll
    for (int part = 0; part < kParts<T>; ++part)
      parts[part][e].round(part_of(term, part) * (part == 1 && conjugated ? -scale : scale));
  }
  for_each_index<planes_of(kParts<T>) / kParts<T>>([&](auto index) {
    constexpr Modulus kModulus = modulus_of(kModuli<kParts<T>>[index]);
    constexpr ByteWeights kOfReal = byte_weights(kModulus.value);
    std::uint32_t bytes[kParts<T>][kLaneTerms];
#pragma unroll
    for (int e = 0; e < kLaneTerms; ++e) {
      if constexpr (kParts<T> == 1) {
        bytes[0][e] = reduced(parts[0][e].folded(kOfReal), kModulus);
      } else {
        constexpr ByteWeights kOfImaginary = byte_weights(kModulus.value, root_of_minus_one(kModulus.value));
        const std::uint32_t real = parts[0][e].folded(kOfReal, 2048 * kModulus.value);  // more than `imaginary` can be
        const std::uint32_t imaginary = parts[1][e].folded(kOfImaginary);
        bytes[0][e] = reduced(real + imaginary, kModulus);
        bytes[1][e] = reduced(real - imaginary, kModulus);
      }
    }
#pragma unroll
    for (int part = 0; part < kParts<T>; ++part) planes.write(bytes[part]);
  });
}

template <class T>
__device__ __forceinline__ void pack_piece(const Arguments& arguments, int operand, int number, Piece<T>& piece) {
  const auto& [panel, window, operands, steps, order] = arguments;
  const View& view = panel.view(operand);
  // Pieces that are neighbours in memory are packed at about the same time.
  const auto [others, fastest] = (view.along_k ? steps : operands[operand].groups).divide(number);
  const auto [matrix, slowest] = (view.along_k ? operands[operand].groups : steps).divide(others);
  const int step = view.along_k ? fastest : slowest;
  const int first_line = (view.along_k ? slowest : fastest) * kLines<T>;  // in the window
  const int batch = window.corner.batch + matrix;
  const int first_strip = operand == 0 ? window.corner.row : window.corner.column;
  const int line = first_strip * kSquare + first_line;

  const int depth = depth_to_sum<T>(panel.gemm) - step * kStepDepth;
  const T* corner =
      depth > 0 ? matrix_of<T>(view, panel.gemm.pointer_arrays, batch) + view.index(line, step * kStepDepth) : nullptr;
  const int lines = panel.lines(operand) - line;
  __shared__ LineFacts facts[kLines<T>];
  if (threadIdx.x < kLines<T>)
    facts[threadIdx.x] = panel.facts_of(operand, batch, first_strip)[first_line + threadIdx.x];
  view.along_k ? read_piece<T, true>(piece, corner, view.ld, lines, depth)
               : read_piece<T, false>(piece, corner, view.ld, lines, depth);
  __syncthreads();

  const int strip = (matrix * operands[operand].groups.value() * kLines<T> + first_line) / kSquare;
  std::byte* first_plane =
      window.operands[operand] + (std::int64_t{strip} * window.planes(kParts<T>) * steps.value() + step) * kStepBytes;
  const int lane = threadIdx.x % kWarp;
#pragma unroll 1
  for (int own = threadIdx.x / kWarp; own < kLines<T>; own += kThreads / kWarp) {
    const PlaneWriter planes{reinterpret_cast<std::uint32_t*>(
                                 first_plane + wide_tile::swizzled(first_line % kSquare + own, lane * kLaneTerms)),
                             steps.value() * (kStepBytes / kLaneTerms)};
    // Only this lane reads it.
    if (const int peak = facts[own].peak - step * kStepDepth; peak >= 0 && peak < kStepDepth && peak % kWarp == lane)
      piece[own][peak] = T{};
    if (window.is_for_guard()) {
      write_magnitudes(&piece[own][lane], facts[own], planes);
    } else {
      write_residues(&piece[own][lane], facts[own], operand == 0 ? panel.conjugated.a : panel.conjugated.b, planes);
    }
  }
  __syncthreads();
}

// One warp lists them, in an order that lets the products share strips in the cache.
__device__ void list_squares(const Arguments& arguments, bool has_work) {
  const auto& [panel, window, operands, steps, order] = arguments;
  const auto squares = static_cast<int>(has_work ? window.size.count() : 0);
  int listed = 0;
  for (int start = 0; start < squares; start += kWarp) {
    const TilePlace within = order.place(min(start + static_cast<int>(threadIdx.x), squares - 1));
    const TilePlace place{window.corner.batch + within.batch, window.corner.row + within.row,
                          window.corner.column + within.column};
    const int number = panel.number_of(place);
    const bool needed =
        start + threadIdx.x < squares &&
        (window.is_for_guard() ? panel.is_wanted(place) : panel.verdicts[number].accepted != Accepted::none);
    const unsigned votes = __ballot_sync(kAllLanes, needed);
    if (needed) {
      panel.listed[listed + __popc(votes & ((1U << threadIdx.x) - 1))] = {
          number, static_cast<int>(within.batch * window.size.rows + within.row),
          static_cast<int>(within.batch * window.size.columns + within.column)};
    }
    listed += __popc(votes);
  }
  if (threadIdx.x == 0) panel.counts->listed_squares = listed;
}

template <class T>
__global__ __launch_bounds__(kThreads, 4) void residue_pack(const __grid_constant__ Arguments arguments) {
  __shared__ Piece<T> piece;
  const Panel& panel = arguments.panel;
  if (missed(panel.turn)) return;
  const bool has_work =
      arguments.window.is_for_guard() ? panel.findings->needs_magnitudes() : panel.counts->any_accepted != 0;
  if (blockIdx.x == 0) {
    if (threadIdx.x < kWarp) list_squares(arguments, has_work);
    return;
  }
  if (!has_work) return;
  const int of_a = arguments.operands[0].pieces;
#pragma unroll 1
  for (int number = blockIdx.x - 1; number < of_a + arguments.operands[1].pieces; number += gridDim.x - 1)
    pack_piece<T>(arguments, number < of_a ? 0 : 1, number < of_a ? number : number - of_a, piece);
}

}  // namespace

template <class T>
bool enqueue_packing(const Panel& panel, const PackedWindow& window, const bool (&stale)[2], const Launch& launch) {
  constexpr int kBandRows = 8;  // a wave of squares is about as wide
  const int steps = ceil_div(panel.gemm.k, kStepDepth);
  const auto operand = [&](std::int64_t strips, bool packs) {
    const std::int64_t groups = strips * (kSquare / kLines<T>);
    return PackedOperand{static_cast<int>(packs ? groups * steps * window.size.batch : 0), Divisor(groups)};
  };
  const Arguments arguments{panel,
                            window,
                            {operand(window.size.rows, stale[0]), operand(window.size.columns, stale[1])},
                            Divisor(steps),
                            TileOrder(window.size.rows, window.size.columns, kBandRows)};
  // The guard's launch usually has nothing to do, and then takes as long as it has blocks.
  const int most_blocks = window.is_for_guard() ? 8 * launch.device.sm_count : INT_MAX - 1;
  const int blocks = std::min(arguments.operands[0].pieces + arguments.operands[1].pieces, most_blocks);
  return enqueue<residue_pack<T>>(launch, {1 + blocks, kThreads}, arguments);
}
GEMMSHIM_FOR_DOUBLE_TYPES(enqueue_packing);

}  // namespace gemmshim::residues
