// The pipeline of split_direct. One warpgroup copies steps of both operands into shared memory, a second splits the
// short operand there, and two split the long one in their registers and multiply.
#pragma once

#include "kernels/gemm/bf16_split.cuh"
#include "kernels/gemm/direct_job.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace gemmshim::split_direct {

inline constexpr int kRoundDepth = 2 * kFragmentDepth;  // that the tensor cores sum before FP32 adds take over
inline constexpr int kSplitterWarps = 4;

// Tells when each step has reached some point. Nobody waits for one that is kSteps or more ahead.
class Milestones {
 public:
  static constexpr unsigned kSteps = 8;

  __device__ ptx::Barrier& of(unsigned step) { return barriers_[step % kSteps]; }

  // The steps before the first, -1 to -kSteps, count as reached.
  __device__ void wait_for(unsigned step) { of(step).wait(step / kSteps % 2); }

  __device__ void arrive_as_warp(unsigned step) {
    __syncwarp();
    if (ptx::elect_one()) of(step).arrive();
  }

 private:
  ptx::Barrier barriers_[kSteps];
};

// A block's shared memory, and what each role does with it.
template <int kShortSide, int kStepDepth, bool kLongAlongK, bool kShortAlongK>
class Pipeline {
  using LongStep = RawStep<kLong, kStepDepth, kLongAlongK>;
  using ShortStep = RawStep<kShortSide, kStepDepth, kShortAlongK>;

 public:
  static constexpr int kShort = kShortSide;
  static constexpr int kSums = kShort / 2;  // of one thread
  static constexpr int kRawStages = kShort > 96 ? 3 : kShort > 64 || kStepDepth > 32 ? 4 : 5;
  static constexpr int kSplitStages = kShort > 64 || kStepDepth > 32 ? 3 : 4;
  using LongReader = RawReader<LongStep>;

  // Counts the steps of all of a block's jobs.
  struct Cursor {
    unsigned step = 0;
    unsigned raw = 0;  // the step's place in raw_, in bytes
    unsigned split = 0;
    unsigned job = 0;

    __device__ void advance() {
      ++step;
      raw = raw == (kRawStages - 1) * sizeof(RawSteps) ? 0 : raw + sizeof(RawSteps);
      split = split == kSplitStages - 1 ? 0 : split + 1;
    }
  };

  // A lane of each multiplying warp calls it: one warp would take 0.7 us to start all the barriers.
  __device__ void init(int warp) {
    static_assert(Milestones::kSteps == kMultiplierWarps);
    posted_.of(warp).init(1);
    landed_.of(warp).init(kLoaders);
    was_split_.of(warp).init(kSplitterWarps);
    was_read_.of(warp).init(kMultiplierWarps);
  }

  // Free for other use once every warp has multiplied its last step.
  __device__ float4* spare_memory() { return reinterpret_cast<float4*>(raw_); }
  static constexpr std::size_t spare_bytes() { return sizeof raw_; }

  // Every job takes one step at least, if only of zeros.
  __device__ __forceinline__ void load_jobs(const Arguments& arguments, unsigned thread) {
    const StridedGemm& gemm = arguments.gemm;
    Jobs<kShort, kStepDepth> jobs(arguments);
    for (Cursor at;; ++at.job) {
      const Job job = jobs.next(arguments);
      const bool reads = job.depth > 0;
      RawLoader<LongStep> of_long(job.a, gemm.a.ld, reads ? gemm.m - job.tile.row * kLong : 0, thread);
      RawLoader<ShortStep> of_short(job.b, gemm.b.ld, reads ? gemm.n - job.tile.column * kShort : 0, thread);
      if (thread == 0) {
        jobs_[at.job % Milestones::kSteps] = job;
        posted_.of(at.job).arrive();
      }
      int left = __shfl_sync(kAllLanes, job.depth, 0);
      const bool last = __any_sync(kAllLanes, job.last);
#pragma unroll 1
      do {
        was_read_.wait_for(at.step - kRawStages);
        of_short.copy(ptx::shared_address(&raw(at).of_short), left);
        of_long.copy(ptx::shared_address(&raw(at).of_long), left);
        ptx::arrive_after_quads(landed_.of(at.step));
        at.advance();
      } while ((left -= kStepDepth) > 0);
      if (last) return ptx::wait_for_quads();
    }
  }

  // Calls work(job, cursor) for each job that the loaders post.
  template <class Work>
  __device__ __forceinline__ void for_each_job(Work work) {
    for (Cursor at;; ++at.job) {
      posted_.wait_for(at.job);
      const Job& job = jobs_[at.job % Milestones::kSteps];
      const bool last = __any_sync(kAllLanes, job.last);
      work(job, at);
      if (last) return;
    }
  }

  // A warp takes one fragment of every 16 rows, or every second. Each 8 rows go where they give a multiplier's lane t
  // the sums of rows t and t + 4.
  __device__ __forceinline__ void split(const Arguments& arguments, const Job& job, Cursor& at, int warp) {
    using Reader = RawReader<ShortStep>;
    constexpr int kRowsApart = kSplitterWarps / kFragments * 16;
    const unsigned lane = threadIdx.x % kWarp;
    const int f = warp % kFragments;
    const int first_row = warp / kFragments * 16;
    const Reader reader(job.b, arguments.gemm.b.ld, first_row, f * kFragmentDepth, lane);
    const unsigned row_in_8 = Reader::row_of(lane % 8);
    const unsigned place = ptx::shared_address(split_[0].matrices[f][0][first_row / 8 + lane / 8 % 2][lane / 16] +
                                               (row_in_8 % 4 * 2 + row_in_8 / 4) * 16);
    Splitter splitter;
    const auto exists = [&](int row) { return row + kRowsApart <= kShort || row + first_row < kShort; };
    int left = __shfl_sync(kAllLanes, job.depth, 0);
#pragma unroll 1
    do {
      was_read_.wait_for(at.step - kSplitStages + 1);
      landed_.wait_for(at.step);
      RawFragment next = reader.read(raw(at).of_short, 0, 0);
#pragma unroll
      for (int row = 0; row < kShort; row += kRowsApart) {
        if (!exists(row)) break;
        const RawFragment fragment = next;
        if (row + kRowsApart < kShort && exists(row + kRowsApart))
          next = reader.read(raw(at).of_short, row + kRowsApart, 0);
        const Pieces pieces = splitter.split(fragment);
#pragma unroll
        for (int piece = 0; piece < kPieces; ++piece) {
          ptx::store_matrices(place + at.split * sizeof(SplitStep) + piece * kPieceBytes + row * kPieceBytes / kShort,
                              pieces.of[piece]);
        }
      }
      if (left <= kStepDepth) lost_bits_[at.step % Milestones::kSteps][warp * kWarp + lane] = splitter.lost_bits();
      ptx::fence_async_proxy();
      was_split_.arrive_as_warp(at.step);
      at.advance();
    } while ((left -= kStepDepth) > 0);
  }

  // The tensor core truncates as it adds. So each step's high x high leaves it and is added with rounding, while the
  // five other products, 2^8 times smaller, may stay in it. Returns whether the sums are safe.
  __device__ __forceinline__ bool multiply(const Arguments& arguments, const Job& job, Cursor& at, int warp,
                                           float (&sums)[kSums]) {
    constexpr int kHighSums = kSums > 48 ? kSums / 2 : kSums;  // at a time, as registers allow
    const LongReader reader(job.a, arguments.gemm.a.ld, warp * kWarpRows, 0, threadIdx.x % kWarp);
    Splitter splitter;
    Pieces pieces[2];
    float high[kHighSums];
    float rest[kSums] = {};
    was_split_.wait_for(at.step);
    RawFragment fragment = reader.read(raw(at).of_long, 0, 0);
    const int depth = __shfl_sync(kAllLanes, job.depth, 0);
    int left = depth;
#pragma unroll 1
    do {
      if (left < depth && (depth - left) % kBlockDepth == 0) set_aside(sums, depth - left == kBlockDepth);
#pragma unroll
      for (int l = 0; l < kStepDepth; l += kRoundDepth) {
        const bool ends_step = l + kRoundDepth == kStepDepth;
        const std::uint64_t stage =
            ptx::moved(ptx::plain_matrices(ptx::shared_address(split_)), at.split * unsigned{sizeof(SplitStep) / 16});
        const auto of_short = [&](int f, Piece piece, int first_sum = 0) {
          return ptx::moved(
              stage,
              (((l / kFragmentDepth + f) * kPieces + piece) * kPieceBytes + first_sum * kPieceBytes / kSums) / 16);
        };
        const auto add_to_rest = [&](int f, int first, int end) {
          constexpr Piece kFactors[][2]{
              {kLow, kHigh}, {kHigh, kLow}, {kMiddle, kMiddle}, {kMiddle, kHigh}, {kHigh, kMiddle}};
#pragma unroll
          for (int p = 0; p < 5; ++p) {
            if (p >= first && p < end) ptx::wgmma_bf16(rest, pieces[f].of[kFactors[p][0]], of_short(f, kFactors[p][1]));
          }
          ptx::wgmma_commit();
        };
        // Each fragment is split while the tensor cores work on the other.
        pieces[0] = splitter.split(fragment);
        fragment = reader.read(raw(at).of_long, 0, l + kFragmentDepth);
        ptx::wgmma_fence();
        add_to_rest(0, 0, 5);
        ptx::wgmma_wait<1>();
        if (ends_step) was_read_.arrive_as_warp(at.step);
        pieces[1] = splitter.split(fragment);
#pragma unroll
        for (int first = 0; first < kSums; first += kHighSums) {
          const bool last = first + kHighSums == kSums;
          ptx::wgmma_fence();
          ptx::wgmma_bf16<false>(high, pieces[0].of[kHigh], of_short(0, kHigh, first));
          ptx::wgmma_bf16(high, pieces[1].of[kHigh], of_short(1, kHigh, first));
          ptx::wgmma_commit();
          add_to_rest(1, first == 0 ? 0 : 2, last ? 5 : 2);
          if (last && !ends_step) fragment = reader.read(raw(at).of_long, 0, l + kRoundDepth);
          if (last && ends_step) {
            at.advance();
            if ((left -= kStepDepth) > 0) {
              was_split_.wait_for(at.step);
              fragment = reader.read(raw(at).of_long, 0, 0);
            }
          }
          ptx::wgmma_wait<1>();
          ptx::pin(high);
#pragma unroll
          for (int e = 0; e < kHighSums; ++e) sums[first + e] += high[e];
          ptx::pin(sums);
        }
      }
    } while (left > 0);
    const auto* lost_by_splitters =
        reinterpret_cast<const std::uint32_t*>(lost_bits_[(at.step - 1) % Milestones::kSteps]);
    const bool lost_bits = lost_by_splitters[threadIdx.x % kWarp] != 0 || splitter.lost_bits();
    ptx::wgmma_wait<0>();
    ptx::pin(rest);
#pragma unroll
    for (int e = 0; e < kSums; ++e) sums[e] += rest[e];
    if (depth > kBlockDepth) take_back(sums);
    return !lost_bits && !may_differ_from_fp32(sums, rest);
  }

 private:
  static constexpr int kFragments = kStepDepth / kFragmentDepth;
  struct RawSteps {
    LongStep of_long;
    ShortStep of_short;
  };
  // The short operand's pieces, as 8 x 8 matrices of 128 bytes.
  struct alignas(128) SplitStep {
    std::byte matrices[kFragments][kPieces][kShort / 8][2][128];
  };
  static constexpr unsigned kPieceBytes = sizeof(SplitStep) / kFragments / kPieces;

  // A running sum that has grown large rounds what is added to it, and cuBLAS divides k for the shapes served here.
  // So after each block of steps a sum's leading 8 bits move to shared memory, which has no room for more.
  static constexpr int kBlockDepth = kShort > 32 ? 1024 : 512;
  using EightAside = Vector<std::uint32_t, 4>;

  __device__ static float aside_value(const EightAside& eight, int e) {
    return __uint_as_float(e % 2 == 0 ? eight.at[e / 2] << 16 : eight.at[e / 2] & kBf16Bits);
  }

  __device__ __forceinline__ void set_aside(float (&sums)[kSums], bool first) {
#pragma unroll
    for (int group = 0; group < kSums / 8; ++group) {
      EightAside& eight = aside_[group][threadIdx.x];
      EightAside before{};
      if (!first) before = eight;
      std::uint32_t leading[8];
#pragma unroll
      for (int e = 0; e < 8; ++e) {
        float& sum = sums[group * 8 + e];
        leading[e] = __float_as_uint(aside_value(before, e) + sum) & kBf16Bits;
        sum += aside_value(before, e) - __uint_as_float(leading[e]);
      }
      const auto pair = [&](int e) { return __byte_perm(leading[e], leading[e + 1], 0x7632); };
      eight = {pair(0), pair(2), pair(4), pair(6)};
    }
  }

  __device__ __forceinline__ void take_back(float (&sums)[kSums]) const {
#pragma unroll
    for (int group = 0; group < kSums / 8; ++group) {
      const EightAside eight = aside_[group][threadIdx.x];
#pragma unroll
      for (int e = 0; e < 8; ++e) sums[group * 8 + e] += aside_value(eight, e);
    }
  }

  __device__ RawSteps& raw(const Cursor& at) {
    return *reinterpret_cast<RawSteps*>(reinterpret_cast<std::byte*>(raw_) + at.raw);
  }

  RawSteps raw_[kRawStages];
  SplitStep split_[kSplitStages];
  EightAside aside_[kSums / 8][kMultiplierWarps * kWarp];
  bool lost_bits_[Milestones::kSteps][kSplitterWarps * kWarp];  // by each splitter, in a job's last step
  Job jobs_[Milestones::kSteps];
  Milestones posted_;  // counts jobs, not steps
  Milestones landed_;
  Milestones was_split_;
  Milestones was_read_;  // and the tensor cores are done with the step before it
};

}  // namespace gemmshim::split_direct
