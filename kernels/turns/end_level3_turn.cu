// Ends a level-3 call's turn. After a missed one it computes the result itself, a thread for each piece, which is slow.
#include <algorithm>

#include "kernels/enqueue.h"
#include "kernels/integer_math.h"
#include "kernels/level3/serial.h"
#include "kernels/turns/lane_lock.cuh"

namespace gemmshim::turns {
namespace {

constexpr int kThreads = 256;

struct Arguments {
  Level3Problem problem;
  Turn turn;
  std::uint32_t* finished_blocks;
};

__global__ __launch_bounds__(kThreads, 1) void end_level3_turn(const __grid_constant__ Arguments arguments) {
  if (release_unless_missed(arguments.turn, arguments.finished_blocks)) return;
  const Level3Problem& problem = arguments.problem;
  with_type<Level3Problem::kTypes>(problem.type, [&]<class T>(T) {
#pragma unroll 1
    for (std::int64_t piece = blockIdx.x * kThreads + threadIdx.x; piece < level3::piece_count(problem);
         piece += gridDim.x * kThreads)
      level3::compute_piece<T>(problem, piece);
  });
}

LaneLock* load_for_level3(const DeviceInfo& /*device*/) { return load(reinterpret_cast<const void*>(end_level3_turn)); }

bool take_for_level3(const Level3Problem& /*problem*/, const Launch& launch, double estimated_us) {
  return take(launch, estimated_us);
}

bool end(const Level3Problem& problem, const Launch& launch) {
  const std::int64_t useful_blocks = ceil_div(level3::piece_count(problem), kThreads);
  const Grid grid{std::min<std::int64_t>(useful_blocks, launch.device.sm_count), kThreads};
  return enqueue<end_level3_turn>(launch, grid, Arguments{problem, launch.turn, launch.counters});
}

}  // namespace

GEMMSHIM_KERNEL_EXPORT const TurnKernels<Level3Problem> gemmshim_level3_turns{load_for_level3, take_for_level3, end,
                                                                              abandon};

}  // namespace gemmshim::turns
