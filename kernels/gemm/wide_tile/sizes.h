// The tile of the kernels that make one tensor-core product of each term, and how its operands are packed. A step of k
// is 128 bytes of each line, whatever their type.
#pragma once

namespace gemmshim::wide_tile {

inline constexpr int kWideLines = 256;    // wgmma's N
inline constexpr int kNarrowLines = 128;  // its M, for two warpgroups
inline constexpr int kStepBytes = 128;
inline constexpr int kWideStepBytes = kWideLines * kStepBytes;
inline constexpr int kNarrowStepBytes = kNarrowLines * kStepBytes;

// Where a byte of a line lies among the lines of one step: the 128-byte swizzle of wgmma and TMA. It repeats every 8
// lines, so a wide step is two narrow ones.
constexpr int swizzled(int line, int byte) { return line * kStepBytes + (byte ^ line % 8 * 16); }
inline constexpr int kCluster = kWideLines / kNarrowLines;  // blocks, which together take a square

}  // namespace gemmshim::wide_tile
