// Sums at the edges of FP32, which random data never meets.
#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <map>
#include <vector>

#include "tests/gpu/accuracy/family_check.h"

namespace gemmshim::test {
namespace {

constexpr std::int64_t kSide = 640;  // large enough for every kernel to work in its own way
constexpr std::int64_t kDepth = 128;

// Every row of A is `row` and every column of B is `column`, so every entry of the result must be `expected`.
void expect_every_entry(const std::vector<float>& row, const std::vector<float>& column, float expected,
                        std::string_view only_kernel = {}) {
  const auto repeated = [](const std::vector<float>& line) {
    std::vector<float> matrix;
    for (std::int64_t i = 0; i < kSide; ++i) matrix.insert(matrix.end(), line.begin(), line.end());
    return DeviceBuffer::copy_of(matrix);
  };
  const DeviceBuffer a = repeated(row);
  const DeviceBuffer b = repeated(column);
  DeviceBuffer d(sizeof(float) * kSide * kSide);
  const std::int64_t depth = std::ssize(row);
  const Matrix result{d.data(), kSide};
  const GemmProblem problem{.transa = true,
                            .m = kSide,
                            .n = kSide,
                            .k = depth,
                            .a = {a.data(), depth},
                            .b = {b.data(), depth},
                            .c = result,
                            .d = result};
  for (const GemmKernel& kernel : gemm_kernels()) {
    if (!kernel_runner().accepts(kernel, problem) || (!only_kernel.empty() && kernel.name != only_kernel)) continue;
    d.set_bytes(0xff);
    kernel_runner().prepare(kernel, problem)();
    const std::vector<float> got = d.download<float>();
    EXPECT_EQ(std::ranges::count(got, expected), kSide * kSide) << kernel.name << " gives " << got[0];
  }
}

std::vector<float> line_with(float fill, const std::map<int, float>& entries = {}) {
  std::vector<float> line(kDepth, fill);
  for (const auto& [place, value] : entries) line[place] = value;
  return line;
}

TEST(Edges, ASumJustUnderTheLargestFloatStaysFinite) {
  constexpr float kSmall = -0x1.8p104F;
  expect_every_entry(line_with(0, {{0, kSmall}, {16, FLT_MAX}}), line_with(1), FLT_MAX + kSmall);
}

// The first piece of 2^24 - 1001 rounds up to 2^24, where odd numbers are not held.
TEST(Edges, IntegersJustUnderTwoToThe24AreExact) {
  expect_every_entry(line_with(1, {{0, 0x1p24F - 1001}}), line_with(1), 0x1p24F - 1001 + (kDepth - 1));
}

// The tensor core truncates nothing here, so nothing may be given back.
TEST(Edges, ShortEntriesTimesLongOnesAreExactWhereFp32Is) {
  constexpr float kLong = 1 + 0x1p-12F;
  expect_every_entry(line_with(1.75F), line_with(kLong), 1.75F * kLong * kDepth);
  expect_every_entry(line_with(kLong), line_with(1.75F), 1.75F * kLong * kDepth);
}

// Integers that just fill a half, so that the guard does not see them.
TEST(Edges, IntegersOfElevenBitsAreExact) { expect_every_entry(line_with(2047), line_with(63), 2047.0F * 63 * kDepth); }

// Every running sum is finite, though that of the last terms alone is not.
TEST(Edges, AScaledSliceOfASumDoesNotOverflowAlone) {
  constexpr int kDeep = 256;
  std::vector<float> column(kDeep);
  std::fill_n(column.begin(), 32, -0x1p59F);
  std::fill_n(column.rbegin(), 32, 0x1p60F);
  expect_every_entry(std::vector(kDeep, 0x1p63F), column, 0x1p127F, "split_wgmma");
}

// The giant sets its row's scale, and meets a zero. All that counts lies at the bottom of FP16's range.
TEST(Edges, TermsFarBelowARowsLargestEntryCountInFull) {
  for (const float giant : {0x1p20F, 0x1p27F, 0x1p34F, 0x1p60F}) {
    expect_every_entry(line_with(1.25F, {{3, giant}}), line_with(1.5F, {{3, 0}}), 1.875F * (kDepth - 1));
    expect_every_entry(line_with(1.25F, {{3, giant}, {4, 0}}), line_with(1.5F, {{3, 0}, {4, giant}}),
                       1.875F * (kDepth - 2));
  }
}

}  // namespace
}  // namespace gemmshim::test
