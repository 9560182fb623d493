// The steps of level 3 as plain loops. The launcher that orders them is the real one.
//
// With FAKE_KERNELS_FAULT=edge, each product and each sweep leaves its first entry zero.
#include <cstdlib>
#include <string_view>

#include "kernels/level3/serial.h"
#include "kernels/level3/steps.h"
#include "tests/fakes/driver/fake_cuda.h"
#include "tests/fakes/driver/kernels/turns.h"

namespace gemmshim {
namespace level3 {
namespace {

// `work` gets a value of the entries' type, a row and a column.
template <class Work>
bool launch_over(const Launch& launch, const char* name, Type type, std::int64_t rows, std::int64_t columns,
                 Work work) {
  if (launch.only_loads) return true;
  return fake_cuda_launch(launch.stream, name, [=, turn = launch.turn] {
           if (fake_turns::missed(turn)) return;
           with_type<Level3Problem::kTypes>(type, [&](auto entry) {
             for (std::int64_t place = 0; place < rows * columns; ++place) work(entry, place % rows, place / rows);
           });
         }) == CUDA_SUCCESS;
}

template <class T>
void plant_any_fault(const Matrix& result, std::int64_t row, std::int64_t column) {
  const char* fault = row == 0 && column == 0 ? std::getenv("FAKE_KERNELS_FAULT") : nullptr;
  if (fault != nullptr && std::string_view(fault) == "edge") entry_of<T>(result, 0, 0) = {};
}

bool end_turn(const Level3Problem& problem, const Launch& launch) {
  return fake_turns::end(launch, [problem] {
    with_type<Level3Problem::kTypes>(problem.type, [&]<class T>(T) {
      for (std::int64_t piece = 0; piece < piece_count(problem); ++piece) compute_piece<T>(problem, piece);
    });
  });
}

}  // namespace

// As on a GPU, a product knows its triangle but treats a Hermitian diagonal like any other entry.
LaunchStatus enqueue_product(const GemmKernel& kernel, const GemmProblem& problem, const Launch& launch) {
  Matrix d = problem.d;
  if (d.structure == Structure::hermitian) d.structure = Structure::symmetric;
  const auto compute = [=]<class T>(T, std::int64_t i, std::int64_t j) {
    update_entry<T>(d, i, j, Coefficient{problem.alpha}.value<T>(), Coefficient{problem.beta}.value<T>(),
                    [&] { return sum_at<T>(problem, i, j); });
    plant_any_fault<T>(d, i, j);
  };
  const bool launched = launch_over(launch, kernel.launcher, problem.type, problem.m, problem.n, compute);
  return launched ? LaunchStatus::enqueued : LaunchStatus::refused;
}

bool enqueue_step(const Merge& merge, const Launch& launch) {
  return launch_over(launch, "level3_merge", merge.c.type, merge.rows, merge.columns,
                     [merge]<class T>(T, std::int64_t i, std::int64_t j) {
                       update_entry<T>(merge.c, i, j, merge.alpha.value<T>(), merge.beta.value<T>(),
                                       [&] { return value_at<T>(merge.sums, i, j); });
                     });
}

bool enqueue_step(const RealDiagonal& diagonal, const Launch& launch) {
  return launch_over(launch, "level3_real_diagonal", diagonal.c.type, diagonal.order, 1,
                     [c = diagonal.c]<class T>(T, std::int64_t i, std::int64_t) {
                       entry_of<T>(c, i, i) = rounded<T>(without_imag(value_at<T>(c, i, i)));
                     });
}

bool enqueue_step(const Sweep& sweep, const Launch& launch) {
  return launch_over(launch, "level3_sweep", sweep.c.type, 1, sweep.columns,
                     [sweep]<class T>(T, std::int64_t, std::int64_t j) {
                       sweep_column<T>(sweep, j);
                       plant_any_fault<T>(sweep.c, 0, j);
                     });
}

GEMMSHIM_KERNEL_EXPORT const TurnKernels<Level3Problem> gemmshim_level3_turns{fake_turns::load, fake_turns::take_for,
                                                                              end_turn, fake_turns::abandon};

}  // namespace level3

bool enqueue_mirroring(const Mirroring& mirroring, const Launch& launch) {
  using namespace level3;
  return launch_over(launch, "mirror_triangle", mirroring.from.type, mirroring.window.rows, mirroring.window.columns,
                     [mirroring]<class T>(T, std::int64_t i, std::int64_t j) {
                       const auto& [from, window, to] = mirroring;
                       entry_of<T>(to, i, j) = rounded<T>(value_at<T>(from, window.row + i, window.column + j));
                     });
}

}  // namespace gemmshim
