// FP32 products that allow TF32, on Hopper, as one FP16 tensor-core product: FP16 has TF32's 11 bits at twice its rate.
// One launch scales each line into FP16's range and packs it (scale_and_pack.cuh), a second multiplies
// (one_product/product.cuh), and two more redo in TF32 what the guard rejected (guard.cuh, second_tier.cuh). It wins
// where m and n are large enough to pay for packing, and most where cuBLAS must transpose or has unaligned operands.
#include "kernels/gemm/tf32_wgmma/scale_and_pack.cuh"
#include "kernels/gemm/tf32_wgmma/second_tier.cuh"

namespace gemmshim::tf32_wgmma {

struct FirstTier : EveryTile {
  ScaledLine* lines_of_a;
  ScaledLine* lines_of_b;
  Rejects rejects;
  bool guarded;

  __device__ WarpLines lines_of(const Product& product, const Job& job, const TileThread& thread, int patch) const {
    const int row = job.tile.row * kTile + first_row_of(patch);
    const int column = job.tile.column * kTile + thread.warp * kWarpColumns;
    return {lines_of_a + product.a.line_number(job.tile.batch, row), product.gemm.m - row,
            lines_of_b + product.b.line_number(job.tile.batch, column), product.gemm.n - column, thread.lane};
  }

  __device__ Survey survey(const Product& product, const Job& job, const TileThread& thread) const {
    return {lines_of(product, job, thread, 0), lines_of(product, job, thread, kPatches - 1)};
  }

  // A rejected sum is stored with those beside it and then overwritten, unless the second tier has yet to read C, which
  // may be D.
  __device__ auto chooser(const Product& product, const Job& job) const {
    WarpLines lines = lines_of(product, job, TileThread::mine(), 0);
    return [&, lines](PatchSums& sums, int patch, std::uint32_t existing) mutable {
      const std::uint32_t rejected = lines.judge_and_unscale(sums, patch) & existing;
      if (patch == 1) lines = lines_of(product, job, TileThread::mine(), 2);
      if (!__any_sync(kAllLanes, guarded && rejected != 0)) return existing;
      rejects.mark(product, job, TileThread::mine(), patch, rejected);
      const bool overwrites = value_of<float>(product.gemm.beta) == 0 && __any_sync(kAllLanes, rejected != existing);
      return overwrites ? existing : existing & ~rejected;
    };
  }
};

namespace {

constexpr auto kFirstProduct = multiply_tiles<ptx::WideOperand::f16, float, FirstTier>;
constexpr auto kSecondProduct = multiply_tiles<ptx::WideOperand::tf32, float, SecondTier>;

bool enqueue_packing(const Product& product, const FirstTier& tier, const Packing& cover, const Launch& launch) {
  const auto scaled = [&](const PackedOperand& packed, ScaledLine* lines) {
    const Strip strip = packed.source.along_k ? cover.along_k : cover.across_k;
    return ScaledOperand{packed, lines, strip, Divisor(ceil_div(packed.lines, strip.lines()))};
  };
  const ScaledOperand a = scaled(product.a, tier.lines_of_a);
  const ScaledOperand b = scaled(product.b, tier.lines_of_b);
  const int cluster = 1 << std::max(a.strip.blocks_log2, b.strip.blocks_log2);
  const auto blocks = [&](const ScaledOperand& operand) {
    return round_up(std::int64_t{operand.strips.value()} * product.gemm.batch << operand.strip.blocks_log2, cluster);
  };
  return enqueue<scale_and_pack>(
      launch, {blocks(a) + blocks(b), cover.warps * kWarp, 0, cluster},
      ScalingArguments{product.gemm, {a, b}, static_cast<int>(blocks(a)), tier.rejects, launch.turn});
}

LaunchStatus enqueue_panel(const StridedGemm& panel, const Plan& plan, const ScratchLayout& layout,
                           const Launch& launch) {
  std::byte* own = static_cast<std::byte*>(launch.scratch) + layout.own;
  const GuardLayout guard(Tiling{panel});
  const Rejects rejects(own, guard);
  const ProductArguments<FirstTier> first{{panel, plan, steps_of(panel.k), layout, launch},
                                          {.lines_of_a = reinterpret_cast<ScaledLine*>(own),
                                           .lines_of_b = reinterpret_cast<ScaledLine*>(own + guard.lines_of_b),
                                           .rejects = rejects,
                                           .guarded = launch.guard}};
  const ProductArguments<SecondTier> second{{panel, plan, 2 * steps_of(panel.k), layout, launch}, {.rejects = rejects}};
  // Once the first tier is enqueued, cuBLAS can no longer take the call.
  if (!loaded_kernel<repack_rejected>(launch) || !loaded_kernel<kSecondProduct>(launch) ||
      !enqueue_packing(first.product, first.tier, packing(panel.k), launch) ||
      !enqueue<kFirstProduct>(launch, first.product.launch_grid(), first))
    return LaunchStatus::refused;
  const Grid repacking{std::int64_t{kRepackBlocksOfSm} * launch.device.sm_count, kRepackWarps * kWarp};
  const bool enqueued = enqueue<repack_rejected>(launch, repacking, second) &&
                        enqueue<kSecondProduct>(launch, second.product.launch_grid(), second);
  return enqueued ? LaunchStatus::enqueued : LaunchStatus::failed;
}

}  // namespace

LaunchStatus run(const GemmProblem& problem, const Plan& plan, const Launch& launch) {
  return enqueue_in_panels(problem, plan, launch, [&](const StridedGemm& panel, const ScratchLayout& layout) {
    return enqueue_panel(panel, plan, layout, launch);
  });
}

}  // namespace gemmshim::tf32_wgmma

GEMMSHIM_GEMM_LAUNCHER(tf32_wgmma)
