// The passes around the products of a slice, in their order. They are built for every GPU from Ampere on.
#pragma once

#include "kernels/enqueue.h"
#include "kernels/gemm/common/persistent_grid.h"
#include "kernels/gemm/residues/panel.cuh"

namespace gemmshim::residues {

// Some of a panel's squares, and where their planes lie.
struct PackedWindow {
  TilePlace corner;
  Squares size;
  std::byte* operands[2];  // by matrix, strip, plane and step
  std::byte* sums;         // by listed square and plane; null for the guard's product, which fills the masks

  [[nodiscard]] constexpr bool is_for_guard() const { return sums == nullptr; }
  [[nodiscard]] constexpr int planes(int parts) const { return is_for_guard() ? parts : planes_of(parts); }
};

// Finds each line's facts.
template <class T>
bool enqueue_survey(const Panel& panel, const Launch& launch);

// Packs the operands that are `stale`, and lists the window's squares that need a product.
template <class T>
bool enqueue_packing(const Panel& panel, const PackedWindow& window, const bool (&stale)[2], const Launch& launch);

// Gives each square its verdict, and lists the tiles of the second tier.
template <class T>
bool enqueue_judging(const Panel& panel, const Launch& launch);

// Finishes the accepted entries from their residues.
template <class T>
bool enqueue_recovery(const Panel& panel, const PackedWindow& window, const Launch& launch);

// These two compute the rejected entries in FP64: those of a few scattered lines by way of `copies`, and then the rest.
template <class T>
bool enqueue_gathered_lines(const Panel& panel, std::byte* copies, int chain_depth, const Launch& launch);
template <class T>
bool enqueue_listed_tiles(const Panel& panel, int chain_depth, const Launch& launch);

// Applies the epilogue but for alpha to the slices' totals, which lie densely.
template <class T>
bool enqueue_totals(const StridedGemm& gemm, Wanted wanted, const void* totals, const Launch& launch);

}  // namespace gemmshim::residues

#define GEMMSHIM_FOR_DOUBLE_TYPES(function)             \
  template decltype(function<double>) function<double>; \
  template decltype(function<ComplexDouble>) function<ComplexDouble>
