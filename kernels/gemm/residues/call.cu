// The launches of a product by residues, over its panels, slices and windows.
//
//   the guard        survey -> pack magnitudes -> product -> judge
//   each window      pack residues -> product -> recover
//   the second tier  gathered lines -> listed tiles
//
// The host enqueues them all, whatever the data. Each finds on the GPU whether it has anything to do.
#include "kernels/gemm/residues/guard.h"
#include "kernels/gemm/residues/plan.h"
#include "kernels/gemm/residues/product.cuh"

namespace gemmshim::residues {
namespace {

template <class T>
class Slice {
 public:
  Slice(const StridedGemm& gemm, const StridedGemm& result, Conjugation conjugated, Wanted wanted,
        EnqueueProduct product, const Launch& launch)
      : squares_(squares_of(gemm)),
        layout_(squares_, kParts<T>),
        sizes_{kParts<T>, steps_of(gemm.k)},
        product_(product),
        launch_(launch),
        panel_{.gemm = gemm,
               .result = result,
               .conjugated = conjugated,
               .wanted = wanted,
               .strips = {Divisor(squares_.rows), Divisor(squares_.columns)},
               .turn = launch.turn,
               .findings = reinterpret_cast<Findings*>(launch.counters),
               .counts = at<Counts>(0),
               .facts = {at<LineFacts>(layout_.facts),
                         at<LineFacts>(layout_.facts) + squares_.rows * squares_.batch * kSquare},
               .suspects = {at<int>(layout_.suspects), at<int>(layout_.suspects) + most_gathered(gemm, gemm.m)},
               .most_gathered = {most_gathered(gemm, gemm.m), most_gathered(gemm, gemm.n)},
               .verdicts = at<Verdict>(layout_.verdicts),
               .listed = at<ListedSquare>(layout_.listed),
               .rejected = at<RejectedTile>(layout_.rejected),
               .masks = at<Mask>(layout_.masks)} {}

  [[nodiscard]] bool enqueue(const Windows& windows, int chain_depth) const {
    const std::size_t of_b = layout_.planes + sizes_.packed(squares_.rows * squares_.batch, kParts<T>);
    const PackedWindow magnitudes{{}, squares_, {at<std::byte>(layout_.planes), at<std::byte>(of_b)}, nullptr};
    return enqueue_survey<T>(panel_, launch_) && multiply(magnitudes, {true, true}) &&
           enqueue_judging<T>(panel_, launch_) && enqueue_windows(windows) &&
           enqueue_gathered_lines<T>(panel_, at<std::byte>(layout_.planes), chain_depth, launch_) &&
           enqueue_listed_tiles<T>(panel_, chain_depth, launch_);
  }

 private:
  // The lines of a batch meet different matrices, so they cannot share a tile.
  static int most_gathered(const StridedGemm& gemm, int lines) {
    return gemm.batch == 1 && !gemm.pointer_arrays ? lines / kLinesForEachGathered : 0;
  }

  template <class Part>
  Part* at(std::size_t offset) const {
    return reinterpret_cast<Part*>(reinterpret_cast<std::uintptr_t>(launch_.scratch) + offset);
  }

  bool enqueue_windows(const Windows& windows) const {
    const Squares& size = windows.size;
    const std::size_t of_b = layout_.planes + sizes_.packed(size.rows * size.batch, planes_of(kParts<T>));
    const std::size_t of_sums = layout_.planes + sizes_.packed(size.strips(), planes_of(kParts<T>));
    const std::int64_t down = ceil_div(squares_.rows, size.rows);
    const std::int64_t across = ceil_div(squares_.columns, size.columns);
    TilePlace packed{-1, -1, -1};
    for (std::int64_t batch = 0; batch < squares_.batch; batch += size.batch) {
      for (std::int64_t number = 0; number < down * across; ++number) {
        const std::int64_t row = (windows.holds_a ? number / across : number % down) * size.rows;
        const std::int64_t column = (windows.holds_a ? number % across : number / down) * size.columns;
        const PackedWindow window{
            {static_cast<int>(batch), static_cast<int>(row), static_cast<int>(column)},
            {std::min(size.rows, squares_.rows - row), std::min(size.columns, squares_.columns - column),
             std::min(size.batch, squares_.batch - batch)},
            {at<std::byte>(layout_.planes), at<std::byte>(of_b)},
            at<std::byte>(of_sums)};
        if (!panel_.wanted.meets(row * kSquare, column * kSquare, window.size.rows * kSquare,
                                 window.size.columns * kSquare))
          continue;
        if (!multiply(window,
                      {batch != packed.batch || row != packed.row, batch != packed.batch || column != packed.column}) ||
            !enqueue_recovery<T>(panel_, window, launch_))
          return false;
        packed = window.corner;
      }
    }
    return true;
  }

  bool multiply(const PackedWindow& window, const bool (&stale)[2]) const {
    static constexpr ProductArguments kWithModuli = [] {
      ProductArguments arguments{};
      for (int plane = 0; plane < planes_of(kParts<T>); ++plane) {
        const unsigned modulus = kModuli<kParts<T>>[plane / kParts<T>];
        arguments.moduli[plane] = {modulus_of(modulus), byte_weights(modulus).low};
      }
      return arguments;
    }();
    ProductArguments arguments = kWithModuli;
    arguments.window = window;
    arguments.listed = panel_.listed;
    arguments.counts = panel_.counts;
    arguments.masks = panel_.masks;
    arguments.turn = launch_.turn;
    arguments.planes = window.planes(kParts<T>);
    arguments.steps = sizes_.steps;
    arguments.least_magnitude_sum = least_magnitude_sum<kParts<T>>(panel_.gemm.k);
    return enqueue_packing<T>(panel_, window, stale, launch_) && product_(arguments, launch_);
  }

  Squares squares_;
  ScratchLayout layout_;
  PlaneSizes sizes_;
  EnqueueProduct product_;
  const Launch& launch_;
  Panel panel_;
};

template <class T>
StridedGemm slice_of(StridedGemm gemm, int slice, int slices) {
  const auto start = static_cast<int>(slice_start(gemm.k, slice, slices));
  gemm.k = static_cast<int>(slice_start(gemm.k, slice + 1, slices)) - start;
  for (View* view : {&gemm.a, &gemm.b}) view->offset_bytes += view->index(0, start) * std::int64_t{sizeof(T)};
  // The first takes C, and the last the bias and the activation.
  if (slice > 0) {
    gemm.c = gemm.d;
    gemm.beta = factor({1}, Type::c64);
  }
  if (slice < slices - 1) {
    gemm.bias = {};
    gemm.activation = Activation::none;
  }
  return gemm;
}

// The panel with the totals in the place of D, and no epilogue but alpha.
template <class T>
StridedGemm into_totals(const StridedGemm& panel, void* totals) {
  StridedGemm gemm = panel;
  gemm.d = {.data = totals,
            .batch_bytes = std::int64_t{sizeof(T)} * panel.m * panel.n,
            .ld = static_cast<std::uint32_t>(panel.m)};
  gemm.pointer_arrays = false;
  gemm.beta = {};
  gemm.bias = {};
  gemm.activation = Activation::none;
  return gemm;
}

template <class T>
LaunchStatus enqueue_slices(const GemmProblem& problem, const Plan& plan, const Division& division,
                            EnqueueProduct product, const Launch& launch) {
  const GemmProblem& size = division.panel;
  const std::size_t of_totals = totals_bytes(size, plan);
  const auto enqueue_panel = [&](const StridedGemm& panel, Wanted wanted, int slices, Launch how) {
    const StridedGemm result = of_totals > 0 ? into_totals<T>(panel, launch.scratch) : panel;
    how.scratch = static_cast<std::byte*>(launch.scratch) + of_totals;
    for (int slice = 0; slice < slices; ++slice) {
      const Slice<T> passes(slice_of<T>(panel, slice, plan.slices), slice_of<T>(result, slice, plan.slices),
                            conjugation_of(problem), wanted, product, how);
      if (!passes.enqueue(division.windows, plan.chain_depth)) return false;
    }
    return of_totals == 0 || enqueue_totals<T>(panel, wanted, launch.scratch, how);
  };
  // While cuBLAS can still take the call.
  Launch loading = launch;
  loading.only_loads = true;
  StridedGemm one_square = strided(problem);
  one_square.m = one_square.n = one_square.batch = 1;
  if (!enqueue_panel(one_square, {}, 1, loading)) return LaunchStatus::refused;
  if (launch.only_loads) return LaunchStatus::enqueued;

  bool enqueued = true;
  for_each_panel(problem, size, [&](const StridedGemm& panel, std::int64_t row, std::int64_t column) {
    const Wanted wanted{problem.d.side(), static_cast<int>(row - column)};
    if (enqueued && wanted.meets(0, 0, panel.m, panel.n)) enqueued = enqueue_panel(panel, wanted, plan.slices, launch);
  });
  return enqueued ? LaunchStatus::enqueued : LaunchStatus::failed;
}

}  // namespace

LaunchStatus enqueue_call(const GemmProblem& problem, const Plan& plan, EnqueueProduct product, const Launch& launch) {
  const std::optional<Division> division = divide_under(launch.scratch_cap, problem, plan);
  if (!division) return LaunchStatus::refused;
  return with_type<kTypes>(problem.type,
                           [&]<class T>(T) { return enqueue_slices<T>(problem, plan, *division, product, launch); });
}

}  // namespace gemmshim::residues
