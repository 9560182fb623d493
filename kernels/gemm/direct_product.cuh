// The multipliers of split_direct: two warpgroups that split the long operand in their registers.
//
// The tensor core truncates as it adds. So high x high leaves it after each round of 32 and is added with rounding,
// while the five other products, 2^8 times smaller, may stay in it.
#pragma once

#include "kernels/gemm/direct_stages.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace gemmshim::split_direct {

// One thread's part in one job.
template <class Stages>
class Multiplier {
 public:
  static constexpr int kSums = Stages::kSums;
  using Reader = RawReader<typename Stages::LongStep>;

  __device__ Multiplier(const Arguments& arguments, const Job& job, Stages& stages, typename Stages::Cursor at,
                        int warp)
      : reader_(job.a, arguments.gemm.a.ld, warp * kWarpRows, 0, threadIdx.x % kWarp), stages_(stages), at_(at) {}

  // Returns whether the sums are safe.
  __device__ __forceinline__ bool multiply(int depth, float (&sums)[kSums]) {
    begin_step();
    int left = depth;
#pragma unroll 1
    do {
      if (left < depth && (depth - left) % kBlockDepth == 0) stages_.aside.set_aside(sums, depth - left == kBlockDepth);
      if constexpr (Stages::kStepDepth > kRoundDepth) add_round<0>(sums, [&] { read_fragment(kRoundDepth); });
      add_round<Stages::kStepDepth - kRoundDepth>(sums, [&] {
        at_.advance();
        left -= Stages::kStepDepth;
        if (left > 0) begin_step();
      });
    } while (left > 0);
    const auto* lost_by_splitters = reinterpret_cast<const std::uint32_t*>(stages_.lost_bits[(at_.step - 1) % kRing]);
    const bool lost_bits = lost_by_splitters[threadIdx.x % kWarp] != 0 || splitter_.lost_bits();
    ptx::wgmma_wait<0>();
    ptx::pin(rest_);
#pragma unroll
    for (int e = 0; e < kSums; ++e) sums[e] += rest_[e];
    if (depth > kBlockDepth) stages_.aside.take_back(sums);
    return !lost_bits && !may_differ_from_fp32(sums, rest_);
  }

  __device__ typename Stages::Cursor cursor() const { return at_; }

 private:
  static constexpr int kRoundDepth = 2 * kFragmentDepth;
  static constexpr int kHighSums = kSums > 48 ? kSums / 2 : kSums;  // at a time, as registers allow
  // That one running sum covers. With 1024 the error reached 1.16 times cuBLAS's, where that divides k most.
  static constexpr int kBlockDepth = 512;
  static_assert(Stages::kStepDepth <= 2 * kRoundDepth);

  __device__ __forceinline__ void read_fragment(int l) { fragment_ = reader_.read(stages_.raw_at(at_).of_long, 0, l); }

  __device__ __forceinline__ void begin_step() {
    stages_.step_split.wait_for(at_.step);
    read_fragment(0);
  }

  // Describes a piece of the short operand's fragment at `l`, from the rows on that give sum `first_sum`.
  __device__ __forceinline__ std::uint64_t of_short(int l, Piece piece, int first_sum = 0) const {
    const unsigned in_step = ((l / kFragmentDepth * kPieces + piece) * kSums + first_sum) * Stages::kPieceBytes / kSums;
    const std::uint64_t first_stage = ptx::plain_matrices(ptx::shared_address(stages_.split));
    return ptx::moved(first_stage, at_.split_stage * unsigned{sizeof(typename Stages::SplitStep) / 16} + in_step / 16);
  }

  // Starts some of the five small products.
  __device__ __forceinline__ void add_to_rest(const Pieces& of_long, int l, int first, int end) {
    constexpr Piece kFactors[][2]{{kLow, kHigh}, {kHigh, kLow}, {kMiddle, kMiddle}, {kMiddle, kHigh}, {kHigh, kMiddle}};
#pragma unroll
    for (int p = 0; p < 5; ++p) {
      if (p >= first && p < end) ptx::wgmma_bf16(rest_, of_long.of[kFactors[p][0]], of_short(l, kFactors[p][1]));
    }
    ptx::wgmma_commit();
  }

  // Each of a round's two fragments is split while the tensor cores work on the other. `read_next` runs under the last
  // products, and reads the first fragment of the next round.
  template <int kStart, class ReadNext>
  __device__ __forceinline__ void add_round(float (&sums)[kSums], ReadNext read_next) {
    constexpr int kSecond = kStart + kFragmentDepth;
    first_ = splitter_.split(fragment_);
    read_fragment(kSecond);
    ptx::wgmma_fence();
    add_to_rest(first_, kStart, 0, 5);
    ptx::wgmma_wait<1>();
    if (kStart + kRoundDepth == Stages::kStepDepth) stages_.step_read.of(at_.step).arrive();
    second_ = splitter_.split(fragment_);
#pragma unroll
    for (int sum = 0; sum < kSums; sum += kHighSums) {
      const bool last = sum + kHighSums == kSums;
      ptx::wgmma_fence();
      ptx::wgmma_bf16<false>(high_, first_.of[kHigh], of_short(kStart, kHigh, sum));
      ptx::wgmma_bf16(high_, second_.of[kHigh], of_short(kSecond, kHigh, sum));
      ptx::wgmma_commit();
      add_to_rest(second_, kSecond, sum == 0 ? 0 : 2, last ? 5 : 2);
      if (last) read_next();
      ptx::wgmma_wait<1>();
      ptx::pin(high_);
#pragma unroll
      for (int e = 0; e < kHighSums; ++e) sums[sum + e] += high_[e];
      ptx::pin(sums);
    }
  }

  const Reader reader_;
  Stages& stages_;
  typename Stages::Cursor at_;
  Splitter splitter_;
  RawFragment fragment_;
  Pieces first_;
  Pieces second_;
  float high_[kHighSums];
  float rest_[kSums] = {};
};

}  // namespace gemmshim::split_direct
