// The way from a staged tile to D: slices are joined, the guard mends what it must, and the tile is stored.
#pragma once

#include "kernels/gemm/split_job.cuh"

namespace gemmshim::split_wgmma {

// Adds the other half of the sums to this block's share of the tile.
__device__ __forceinline__ Share join_pair(StagedTile& tile, int rank, const Multipliers& team) {
  const auto [other, watched] = tile.meet_pair(1 - rank, team);
  const int middle = watched ? kTile : kTile / 2;  // the guard needs the whole tile in one block
  const Columns mine = rank == 0 ? Columns{0, middle} : Columns{middle, kTile};
  tile.add_from_pair(other, mine, team);
  return {mine, watched};
}

template <class Team>
__device__ __forceinline__ void hand_in(const ProductArguments& arguments, ProductShared& shared, const Job& job,
                                        const Team& team) {
  shared.tile.write_slice(job.slice_sums(arguments)[job.slice], team);
  Team::sync();
  if (team.thread > 0) return;
  shared.handed[shared.handed_count++] = {job.counter(arguments).hand_in(shared.tile.watched()), shared.tile.doubt()};
}

// Leaves the total of all slices in this block's share of the staged tile, which is none if it hands its slice in.
template <class Team>
__device__ __forceinline__ Share join_slices(const ProductArguments& arguments, ProductShared& shared, const Job& job,
                                             const Team& team) {
  if (!job.is_slice()) return {{0, kTile}, shared.tile.watched()};
  if constexpr (std::is_same_v<Team, Multipliers>) {
    if (arguments.schedule.paired) return join_pair(shared.tile, job.slice, team);
  }
  hand_in(arguments, shared, job, team);
  return {};
}

// False if the guard leaves the whole tile to be redone.
template <class Team>
__device__ __forceinline__ bool guard_tile(const ProductArguments& arguments, ProductShared& shared, int number,
                                           const TilePlace& place, const Team& team) {
  const TileOperands operands{extent_of(arguments.gemm, place, {kTile, kTile}),
                              arguments.a.tile_facts(place.batch, place.row),
                              arguments.b.tile_facts(place.batch, place.column)};
  if (shared.guard.mend(shared.tile, arguments.gemm, operands, arguments.guarded, team)) return true;
  if (team.thread == 0)
    arguments.rejected_jobs[shared.rejected_count++ * arguments.schedule.blocks + blockIdx.x] = number;
  return false;
}

// Guards and stores what is staged. The team's first thread must then wait_for_boxes().
template <class Team>
__device__ __forceinline__ void finish_job(const ProductArguments& arguments, ProductShared& shared, int number,
                                           const Team& team) {
  StagedTile& tile = shared.tile;
  Share share{{0, kTile}, false};
  const bool paired = std::is_same_v<Team, Multipliers> && arguments.schedule.paired;
  if (const bool ready = tile.has_corner() && !tile.watched() && !paired; !ready) {
    const Job job(arguments, number);
    share = join_slices(arguments, shared, job, team);
    if (share.columns.empty() || (share.watched && !guard_tile(arguments, shared, number, job.tile, team))) return;
    if (!tile.can_be_copied())
      return tile.store(epilogue_of(arguments.gemm, job.tile, {kTile, kTile}), share.columns, team);
  }
  if (!arguments.mapped) return tile.copy(arguments.gemm.d.ld, share.columns, team);
  if (team.thread == 0) tile.send(arguments.result_map, share.columns);
}

// Finishes this block's share of a tile, of which its `index`th job was a slice.
__device__ __forceinline__ void come_back(const ProductArguments& arguments, ProductShared& shared, int index,
                                          const Multipliers& team) {
  const int number = blockIdx.x + index * arguments.schedule.blocks;
  const Job job(arguments, number);
  const auto epilogue = [&] { return epilogue_of(arguments.gemm, job.tile, {kTile, kTile}); };
  if (value_of<float>(arguments.gemm.beta) != 0) epilogue().prefetch_c(team.thread, Multipliers::kThreads);
  HandedSlice& handed = shared.handed[index];
  if (team.thread == 0) {
    if (handed.share.columns.empty()) handed.share = job.counter(arguments).come_back();
    shared.tile.set_doubt(handed.doubt);
    ptx::wait_for_boxes();
  }
  Multipliers::sync();
  const auto [mine, watched] = handed.share;
  with_slice_count(arguments.schedule.slices, [&](auto count) {
    shared.tile.add_slices<decltype(count)::value>(job.slice_sums(arguments), mine, team);
  });
  Multipliers::sync();
  if (mine.empty() || (watched && !guard_tile(arguments, shared, number, job.tile, team))) return;
  shared.tile.store(epilogue(), mine, team);
}

}  // namespace gemmshim::split_wgmma
