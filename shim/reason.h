// Why a call went where it went. The names are in logs, so they never change.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// clang-format off
#define GEMMSHIM_REASONS(ROW) \
  ROW(faster,                "the built-in rules expect this kernel to beat cuBLAS") \
  ROW(mode_custom,           "GEMMSHIM_MODE=custom, and a kernel can take the call") \
  ROW(mode_compare,          "GEMMSHIM_MODE=compare ran both, though auto would have forwarded the call") \
  ROW(forced_kernel,         "GEMMSHIM_KERNEL names this kernel") \
  ROW(precision_restored,    "GEMMSHIM_PRECISION asks for FP32, and cuBLAS's legacy API cannot be made to give it") \
  ROW(policy_rule,           "a rule of the policy file chose the route") \
  ROW(mode_vendor,           "GEMMSHIM_MODE=vendor, or a bad mode or policy file fell back to it") \
  ROW(outside_calls,         "the call's seq lies outside GEMMSHIM_CALLS, or it has none") \
  ROW(vendor_faster,         "no kernel is expected to beat cuBLAS on this shape") \
  ROW(gpu_not_measured,      "this GPU has no usable profile; gemmshim calibrate makes one in about a minute") \
  ROW(tf32_allowed,          "the application allowed TF32 or less, and no kernel is expected to beat cuBLAS in that") \
  ROW(emulation_requested,   "the application asked for cuBLAS's own emulation") \
  ROW(algorithm_named,       "the application named a cuBLAS algorithm before Ampere, or one that the shim does not know") \
  ROW(sm_count_target,       "the application set an SM count target") \
  ROW(invalid_call,          "an argument is invalid, so cuBLAS gives its own status") \
  ROW(empty_call,            "a size of 0, a non-positive increment, or alpha 0 with beta 1 leaves nothing to compute") \
  ROW(data_type,             "no kernel works in the call's types") \
  ROW(entry_point,           "grouped and Xt calls are only logged") \
  ROW(lt_attribute,          "an Lt descriptor holds an attribute or a value that no kernel implements") \
  ROW(operand_layout,        "operands are misaligned, run backwards, or share memory with the result") \
  ROW(architecture,          "no kernel is built for this GPU, or none passed its calibration") \
  ROW(shape,                 "no kernel takes this shape") \
  ROW(scratch_cap,           "every kernel for the call, or compare's copy, needs more than GEMMSHIM_SCRATCH_MB") \
  ROW(no_gpu,                "there is no driver, or the call's stream has no usable context on this thread") \
  ROW(no_kernel_library,     "libgemmshim_kernels.so could not be loaded") \
  ROW(no_memory,             "the best kernel could not get its least scratch, so another, or cuBLAS, ran") \
  ROW(captured,              "the call was captured into a graph, where it cannot be compared or wait for a result") \
  ROW(not_sampled,           "GEMMSHIM_SAMPLE left this call out of the comparison") \
  ROW(launch_refused,        "the kernel could not be launched, and nothing was enqueued") \
  ROW(exiting,               "the process is exiting, and kernels can no longer be launched") \
  ROW(batch_invariance,      "CUBLAS_BATCH_INVARIANCE_FLAGS asks for bits that do not depend on m or n") \
  ROW(gemm_kernel_named,     "GEMMSHIM_KERNEL or a rule names a GEMM kernel, which keeps the rest of level 3 on cuBLAS")
// clang-format on

namespace gemmshim {

#define GEMMSHIM_ENUMERATOR(word, meaning) word,
enum class Reason : std::uint8_t { GEMMSHIM_REASONS(GEMMSHIM_ENUMERATOR) };
#undef GEMMSHIM_ENUMERATOR

int reason_count();  // reasons are numbered from 0
std::string_view name(Reason reason);
std::string_view meaning(Reason reason);
std::optional<Reason> find_reason(std::string_view word);

}  // namespace gemmshim
