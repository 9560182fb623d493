// One job's six BF16 products. The block splits each step of the short operand into shared memory; then each warp
// splits its own 32 rows of the long one in registers, and multiplies.
//
// The tensor core truncates as it adds. So high x high leaves it after each step and is added with rounding, while the
// five other products, 2^8 times smaller, stay in it.
//
// It adds a group of products in a way that ignores their order. But a group is all 16 of an instruction on some GPUs,
// and 8 on others. So products that trade places when the operands are swapped lie side by side: the two cross products
// of a term share a register, and the terms at 2l and 2l + 1, which are the parts of a complex one, share a pair of
// lanes.
#pragma once

#include "kernels/gemm/common/bf16/totals.cuh"
#include "kernels/gemm/split_direct_mma/stages.cuh"
#include "kernels/ptx/mma_bf16.cuh"

namespace gemmshim::split_direct_mma {

template <class Stages>
class Mainloop {
 public:
  static constexpr int kAccum = Stages::kAccum;

  __device__ Mainloop(const Arguments& arguments, Stages& stages, float (&accum)[kAccum])
      : arguments_(arguments), stages_(stages), accum_(accum) {
    const Job& job = stages.job;
    stages.starts[job.thread()] = {
        LongStep::index(job.a, arguments.gemm.a.ld, place_in(job, 0).in_long, lane() % 4),
        ShortStep::index(job.b, arguments.gemm.b.ld, short_row(), warp() % kFragments * kFragmentDepth + lane() % 4)};
  }

  // The whole block calls it, for a job of some depth. Blocks of k are counted from the slice's start, so that skipping
  // zeros at either end changes no bit.
  __device__ __forceinline__ Doubts multiply() {
    const Job& job = stages_.job;
    const int block_depth = arguments_.block_depth;
    const int first = kSecondTier ? job.skipped : 0;
    const auto end_block = [&](int l) { stages_.aside.set_aside(accum_, l - first <= block_depth); };
#pragma unroll
    for (int step = 0; step < kAhead; ++step) {
      copy_long(step, job.thread());
      copy_short(step, job.thread());
      ptx::commit_quads();
    }
    int l = first;
#pragma unroll 1
    for (; l < first + job.depth; l += kStepDepth) {
      const unsigned step = static_cast<unsigned>(l - first) / kStepDepth;
      if (step > 0 && (l & (block_depth - 1)) == 0) {
        end_block(l);
        if (!kSecondTier && l % kDrainedDepth == 0) drain(accum_, rest_, stages_.aside);
      }
      const unsigned thread = job.thread();
      const Starts starts = stages_.starts[thread];
      ptx::wait_for_quads_but<kAhead - 1>();
      __syncthreads();
      const LongStep& raw = stages_.of_long[step % (kAhead + 1)];
      LongPieces of_long[kFragments];
      split_long(of_long[0], raw, starts.in_long, 0);  // here it fills the waits of the short operand's split
      split_short(stages_.of_short[step % kAhead], starts.in_short, thread);
      __syncthreads();
      copy_long(step + kAhead, thread);
      copy_short(step + kAhead, thread);
      ptx::commit_quads();
      const Reader reader(stages_.pieces, thread % kWarp);
#pragma unroll
      for (int fragment = 0; fragment < kFragments; ++fragment) {
        if (fragment > 0) split_long(of_long[fragment], raw, starts.in_long, fragment);
        add_small_products(of_long[fragment], reader, fragment * kFragmentDepth);
      }
#pragma unroll
      for (int short_strip = 0; short_strip < kShortStrips; ++short_strip)
        add_high_products(of_long, reader, short_strip);
    }
    // With one block, each sum is rounded only once more, so nothing need be set aside.
    if (!kSecondTier && job.depth <= block_depth) {
      return finish_sums([](auto visit) {
#pragma unroll
        for (int e = 0; e < kAccum; ++e) visit(e, -0.0F);
      });
    }
    const int slice_end =
        kSecondTier ? min(arguments_.gemm.k - job.slice * arguments_.slice_depth, arguments_.slice_depth) : job.depth;
#pragma unroll 1
    for (l = (l + block_depth - 1) & -block_depth; l < slice_end + block_depth; l += block_depth) end_block(l);
    return finish_sums([&](auto visit) {
      __syncwarp(__activemask());  // so each pass reads them anew, or they spill. Only some lanes may take a pass
      stages_.aside.for_each(visit);
    });
  }

 private:
  using LongStep = typename Stages::LongStep;
  using ShortStep = typename Stages::ShortStep;
  using Reader = ShortReader<Stages::kShort>;
  using LongPieces = Pieces[kStrips];  // of a warp's fragment
  static constexpr bool kSecondTier = Stages::kSecondTier;
  static constexpr int kAhead = Stages::kAhead;
  static constexpr int kShortStrips = Stages::kShort / kWarpRows;
  static constexpr int kSplitTogether = kWarps / kFragments;  // strips of the short operand

  __device__ unsigned lane() const { return stages_.job.thread() % kWarp; }
  __device__ unsigned warp() const { return stages_.job.thread() / kWarp; }

  // The first that this thread splits.
  __device__ unsigned short_row() const { return warp() / kFragments * kWarpRows + lane() / 4; }

  __device__ __forceinline__ void copy_long(unsigned step, unsigned thread) {
    const Job& job = stages_.job;
    copy_usual_step(stages_.of_long[step % (kAhead + 1)], job, job.a, arguments_.gemm.a.ld, job.long_rows,
                    step * kStepDepth, thread);
  }

  __device__ __forceinline__ void copy_short(unsigned step, unsigned thread) {
    const Job& job = stages_.job;
    copy_usual_step(stages_.of_short[step % kAhead], job, job.b, arguments_.gemm.b.ld, job.short_rows,
                    step * kStepDepth, thread);
  }

  template <class ForEachAside>
  __device__ __forceinline__ Doubts finish_sums(ForEachAside for_each_aside) {
    const unsigned extremes = kSecondTier ? 0 : extremes_of_block();
    return {finish<kSecondTier>(accum_, rest_, extremes, for_each_aside), extremes};
  }

  __device__ __forceinline__ unsigned extremes_of_block() const {
    const unsigned mine = splitter_.extremes();
    if (!__syncthreads_or(mine)) return 0;
    const unsigned tiny = __syncthreads_or(mine & kTinyBit) ? kTinyBit : 0;
    return tiny | (__syncthreads_or(mine & kHugeBit) ? kHugeBit : 0);
  }

  // `scales_of(JobScales)` points to that of the first row.
  template <class ScalesOf>
  __device__ __forceinline__ Pieces split(const RawFragment& raw, ScalesOf scales_of) {
    if constexpr (kSecondTier) {
      const float* scales = scales_of(stages_.rejected[0].scales);
      return splitter_.split_scaled(raw, scales[0], scales[8]);
    } else {
      return splitter_.split(raw);
    }
  }

  __device__ __forceinline__ void split_long(LongPieces& to, const LongStep& raw, unsigned start, int fragment) {
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      to[strip] = split(raw.fragment(start + LongStep::apart(strip * kWarpRows, fragment * kFragmentDepth)),
                        [&](const JobScales& scales) { return scales.of_long + place_in(stages_.job, strip).in_long; });
    }
  }

  // All entries are read first, as no load may pass a store.
  __device__ __forceinline__ void split_short(const ShortStep& raw, unsigned start, unsigned thread) {
    constexpr int kRounds = ceil_div(kShortStrips, kSplitTogether);
    const unsigned first_strip = thread / kWarp / kFragments;
    const auto exists = [&](int on) { return on + kSplitTogether <= kShortStrips || on + first_strip < kShortStrips; };
    RawFragment entries[kRounds] = {};
#pragma unroll
    for (int on = 0; on < kShortStrips; on += kSplitTogether) {
      if (exists(on)) entries[on / kSplitTogether] = raw.fragment(start + ShortStep::apart(on * kWarpRows, 0));
    }
#pragma unroll
    for (int on = 0; on < kShortStrips; on += kSplitTogether) {
      if (!exists(on)) break;
      const Pieces pieces = split(entries[on / kSplitTogether], [&](const JobScales& scales) {
        return scales.of_short + stages_.job.first_column + short_row() + on * kWarpRows;
      });
      stages_.pieces.put(pieces, on + first_strip, thread / kWarp % kFragments * kFragmentDepth, thread % kWarp);
    }
  }

  // Sum `e` of the four in which a strip of the warp meets a group of the short operand's rows.
  __device__ static constexpr int index_of(int strip, int short_strip, int group, int e) {
    return strip * Stages::kStripAccum + LanePlace::index(e / 2, 4 * short_strip + group + e % 2 * 2);
  }

  // `of_long(strip, r)` gives register r of a strip's operand.
  template <class OfLong>
  __device__ __forceinline__ void add_to_rest(OfLong of_long, int short_strip, const Reader::Operands& of_short) {
#pragma unroll
    for (int e = 0; e < 2 * kStrips; ++e) {
      const int strip = e / 2;
      const int group = e % 2;
      float sums[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) sums[i] = rest_[index_of(strip, short_strip, group, i)];
      ptx::mma_bf16(sums, {of_long(strip, 0), of_long(strip, 1), of_long(strip, 2), of_long(strip, 3)},
                    of_short[group][0], of_short[group][1]);
#pragma unroll
      for (int i = 0; i < 4; ++i) rest_[index_of(strip, short_strip, group, i)] = sums[i];
    }
  }

  // Adds piece x high and high x piece, for half of a fragment's terms in each instruction.
  __device__ __forceinline__ void add_crosswise(const LongPieces& of_long, const Reader& reader, int l, Piece piece) {
#pragma unroll
    for (int e = 0; e < 2 * kShortStrips; ++e) {
      const int half = e / kShortStrips;
      typename Reader::Operands of_short;
      reader.load_with_high(of_short, e % kShortStrips, l + half * kFragmentDepth / 2, piece);
      const auto crossed = [&](int strip, int r) {
        return zipped(of_long[strip].of[piece][2 * half + r % 2], of_long[strip].of[kHigh][2 * half + r % 2], r / 2);
      };
      add_to_rest(crossed, e % kShortStrips, of_short);
    }
  }

  // Of the fragment whose terms start at `l`.
  __device__ __forceinline__ void add_small_products(const LongPieces& of_long, const Reader& reader, int l) {
    add_crosswise(of_long, reader, l, kMiddle);
#pragma unroll
    for (int short_strip = 0; short_strip < kShortStrips; ++short_strip) {
      typename Reader::Operands of_short;
      reader.load(of_short, short_strip, l, kMiddle);
      add_to_rest([&](int strip, int r) { return of_long[strip].of[kMiddle][r]; }, short_strip, of_short);
    }
    add_crosswise(of_long, reader, l, kLow);
  }

  __device__ __forceinline__ void add_high_products(const LongPieces (&of_long)[kFragments], const Reader& reader,
                                                    int short_strip) {
    float sums[kStrips][2][4] = {};
#pragma unroll
    for (int fragment = 0; fragment < kFragments; ++fragment) {
      typename Reader::Operands of_short;
      reader.load(of_short, short_strip, fragment * kFragmentDepth, kHigh);
#pragma unroll
      for (int e = 0; e < 2 * kStrips; ++e)
        ptx::mma_bf16(sums[e / 2][e % 2], of_long[fragment][e / 2].of[kHigh], of_short[e % 2][0], of_short[e % 2][1]);
    }
#pragma unroll
    for (int e = 0; e < 8 * kStrips; ++e)
      accum_[index_of(e / 8, short_strip, e / 4 % 2, e % 4)] += sums[e / 8][e / 4 % 2][e % 4];
  }

  const Arguments& arguments_;
  Stages& stages_;
  float (&accum_)[kAccum];
  Splitter<true> splitter_;
  float rest_[kAccum] = {};
};

}  // namespace gemmshim::split_direct_mma
