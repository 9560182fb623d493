// What calibration adds to the built-in rules, which come from Hopper. It sorts calls into classes and gives each call
// a score, and `auto` routes only a call whose score is above the hurdle of its class. So 0 leaves a class to the
// rules, and infinity forwards all of it.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/gpus/vendor_model.h"
#include "kernels/problem/operations.h"

namespace gemmshim {

struct Hurdles {
  // The score is cuBLAS's estimate over ours. Real or complex, bound by the host or not, k under 8 or not, and by
  // VendorKind.
  std::array<double, 2 * 2 * 2 * static_cast<std::size_t>(VendorKind::count)> single{};
  // The score is 1 over our estimate in microseconds. Real or complex, bound by the launch or not, batched or not, and
  // k up to 8 or more.
  std::array<double, 2 * 2 * 2 * 2> doubles{};
  // The score of these three is cuBLAS's estimate over ours. Calls that allow TF32: for an FP32 kernel, bound by the
  // host or not, and by VendorKind; then for the one-piece kernel, aligned or not.
  std::array<double, 2 * static_cast<std::size_t>(VendorKind::count) + 2> tf32{};
  std::array<double, 3> half{};          // by alignment_class()
  std::array<double, 2 * 2> residues{};  // real or complex, and k under 1024 or not
  // The score is cuBLAS's estimate over ours. By type and by routine.
  std::array<double, 4 * Level3Problem::kNames.size()> level3{};
  // The score is 1 over n. Real or complex, single or double, and a sum, a norm, a dot product or a search.
  std::array<double, 2 * 2 * 4> reduction{};

  bool operator==(const Hurdles&) const = default;
};

}  // namespace gemmshim
