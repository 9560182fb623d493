// The four rules of the accuracy promise.
//
// 1. No entry's error passes k + 8.
// 2. Inf and NaN appear where FP32 arithmetic puts them, and nowhere else.
// 3. Ordinary data: the rms error is at most 1.25 times cuBLAS's, or 0.5. Structured data: the same, or 0.75.
//    Hard data: at most twice cuBLAS's, or 2, and the largest error at most twice cuBLAS's, or 16.
// 4. Exact data gives exact results.
//
// A call that allows TF32, or has a 16-bit result, is held to cuBLAS's result of the same call. Rule 1 also allows what
// those formats round away, or else twice cuBLAS's largest error. Exact data counts as hard, and must give an exact
// result where cuBLAS's is. Rule 3's floors stay in FP32's unit, so they let pass only a result of FP32's accuracy.
// Where cuBLAS's result overflows and should not, only rules 1 and 2 are left.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/errors.h"
#include "reference/families.h"

namespace gemmshim {

struct Breach {
  int rule = 0;
  std::string figures;  // one line, with the entry that shows it
};

// Empty if the promise is kept. `vendor` holds cuBLAS's errors on the same operands.
std::vector<Breach> check_promise(DataKind kind, std::int64_t k, const Errors& ours, const Errors& vendor);

// Whether rule 3 allows 1.25 times cuBLAS's rms error. That can only be judged on thousands of entries.
constexpr bool has_tight_limit(DataKind kind) { return kind == DataKind::ordinary || kind == DataKind::structured; }

// Our rms error in times cuBLAS's, where that counts as 0.4 at least, or as 0.6 on structured data.
double rms_ratio(DataKind kind, const Errors& ours, const Errors& vendor);

// Such as "rule 1: ...; rule 3: ...".
std::string describe(const std::vector<Breach>& breaches);

}  // namespace gemmshim
