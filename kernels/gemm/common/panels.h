// A call whose scratch would pass the cap is done in panels of its result. Never in panels along k, and each panel
// divides k as the whole call would, so the cap changes no bit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "kernels/gemm/common/cost.h"
#include "kernels/gemm/common/strided_gemm.h"

namespace gemmshim {

// Plans are made for the panel that a captured call gets by default, whatever the cap really is.
inline constexpr std::size_t kUsualScratch = 400 << 20;

// A part of a matrix.
struct Window {
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
};

// The problem cut down to the largest corner that `fits`: the batch is halved first, and then the longer side, in
// multiples of `side`. Nothing if one side x side panel does not fit.
template <class Fits>
constexpr std::optional<GemmProblem> largest_panel(GemmProblem panel, int side, Fits fits) {
  while (!fits(panel)) {
    std::int64_t& longer = panel.m >= panel.n ? panel.m : panel.n;
    if (panel.batch > 1) {
      panel.batch = ceil_div(panel.batch, 2);
    } else if (longer > side) {
      longer = round_up(ceil_div(longer, 2), side);
    } else {
      return std::nullopt;
    }
  }
  return panel;
}

// For a kernel's fit(). The estimate ignores the cap, or the choice of kernel, and so the bits, would follow it.
template <class Plan, class ScratchBytes>
Fit fit_of_panel(const std::optional<GemmProblem>& panel, const Costed<Plan>& best, ScratchBytes scratch_bytes) {
  return {panel ? Decline::none : Decline::scratch_cap, panel ? scratch_bytes(*panel) : 0, best.us, AnyPlan(best.plan)};
}

// op(M) from entry (row, column) on.
constexpr Matrix corner_of(Matrix matrix, std::int64_t row, std::int64_t column) {
  const std::int64_t entries = matrix.transposed() ? column + row * matrix.ld : row + column * matrix.ld;
  matrix.data = static_cast<const char*>(matrix.data) + entries * bytes_of(matrix.type);
  return matrix;
}

// The product for a window of the result, which has no batch or bias. A triangle of the result stays one only in a
// window on its diagonal.
constexpr GemmProblem window_of(GemmProblem problem, const Window& window) {
  problem.m = window.rows;
  problem.n = window.columns;
  problem.a = corner_of(problem.a, window.row, 0);
  problem.b = corner_of(problem.b, 0, window.column);
  problem.c = corner_of(problem.c, window.row, window.column);
  problem.d = corner_of(problem.d, window.row, window.column);
  if (window.row != window.column) problem.d.structure = Structure::general;
  return problem;
}

// Of launches that follow one another, until one is not enqueued.
class Launches {
 public:
  template <class Enqueue>
  void add(Enqueue enqueue) {
    if (status_ != LaunchStatus::enqueued) return;
    const LaunchStatus status = enqueue();
    if (status != LaunchStatus::enqueued) status_ = any_ ? LaunchStatus::failed : status;
    any_ = true;
  }

  [[nodiscard]] LaunchStatus status() const { return status_; }

 private:
  LaunchStatus status_ = LaunchStatus::enqueued;
  bool any_ = false;
};

// A GEMM's panel at (row, column) of matrix `batch`.
inline StridedGemm panel_at(const GemmProblem& problem, const GemmProblem& size, std::int64_t row, std::int64_t column,
                            std::int64_t batch) {
  const auto cut = [&](View& view, std::int64_t entry_bytes, std::int64_t i, std::int64_t j, bool pointer_array) {
    view.offset_bytes += view.index(i, j) * entry_bytes;
    if (pointer_array && view.data != nullptr) {
      view.data = static_cast<const void* const*>(view.data) + batch;
    } else {
      view.offset_bytes += batch * view.batch_bytes;
    }
  };
  StridedGemm panel = strided(problem);
  const EntryBytes bytes(problem);
  cut(panel.a, bytes.operand, row, 0, problem.pointer_arrays);
  cut(panel.b, bytes.operand, column, 0, problem.pointer_arrays);
  cut(panel.c, bytes.result, row, column, problem.pointer_arrays);
  cut(panel.d, bytes.result, row, column, problem.pointer_arrays);
  cut(panel.bias, bytes.result, row, column, false);
  panel.m = static_cast<int>(std::min(size.m, problem.m - row));
  panel.n = static_cast<int>(std::min(size.n, problem.n - column));
  panel.batch = static_cast<int>(std::min(size.batch, problem.batch - batch));
  return panel;
}

// `visit` takes a StridedGemm, and its first row and column.
void for_each_panel(const GemmProblem& problem, const GemmProblem& size, auto visit) {
  for (std::int64_t batch = 0; batch < problem.batch; batch += size.batch) {
    for (std::int64_t column = 0; column < problem.n; column += size.n) {
      for (std::int64_t row = 0; row < problem.m; row += size.m)
        visit(panel_at(problem, size, row, column, batch), row, column);
    }
  }
}

// `enqueue_panel` takes a StridedGemm and returns a LaunchStatus.
template <class EnqueuePanel>
LaunchStatus enqueue_panels(const GemmProblem& problem, const std::optional<GemmProblem>& size,
                            EnqueuePanel enqueue_panel) {
  if (!size) return LaunchStatus::refused;
  Launches launches;
  for_each_panel(problem, *size, [&](const StridedGemm& panel, std::int64_t /*row*/, std::int64_t /*column*/) {
    launches.add([&] { return enqueue_panel(panel); });
  });
  return launches.status();
}

}  // namespace gemmshim
