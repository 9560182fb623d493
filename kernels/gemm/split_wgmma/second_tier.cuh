// split_wgmma's third launch.
#pragma once

#include "kernels/gemm/common/rejects.cuh"
#include "kernels/gemm/split_wgmma/plan.h"

namespace gemmshim::split_wgmma {

bool load_second_tier(const StridedGemm& gemm, const Launch& launch);

bool enqueue_second_tier(const StridedGemm& gemm, const Rejects& rejects, const Plan& plan, const Launch& launch);

}  // namespace gemmshim::split_wgmma
