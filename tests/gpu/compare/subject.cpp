// A program for compare mode to watch. For each call it prints a hash of the result's memory and the result's errors,
// as the test suite's own references see them. Calls come in pairs, so that each path goes first once.
#include <fmt/format.h>

#include <atomic>
#include <map>
#include <string_view>

#include "tests/gpu/accuracy/random_case.h"
#include "tests/gpu/reduce/vectors.h"
#include "tools/measure/device_reference.h"
#include "tools/measure/level3_call.h"
#include "tools/measure/level3_operands.h"

namespace gemmshim::test {
namespace {

GemmCase dense(std::int64_t m, std::int64_t n, std::int64_t k) {
  return {with_dense_layout(GemmProblem{.m = m, .n = n, .k = k})};
}

void print_result(const DeviceBuffer& output, const Errors& errors, const std::string& name) {
  const std::vector<char> bytes = output.download<char>();
  fmt::print("{} {} {} {}\n", std::hash<std::string_view>()({bytes.data(), bytes.size()}), errors.rms(), errors.largest,
             name);
}

void multiply(Cublas& cublas, const std::string& name, const GemmCase& gemm, const Data& data) {
  GemmOperands operands(gemm, data);
  const DeviceReference reference(operands.plain(), Coverage::every_entry);
  for (int call = 0; call < 2; ++call) {
    operands.restore_output();
    cublas.prepare(operands.problem())();
    print_result(operands.output().buffer, reference.errors(), name);
  }
}

void call_level3(Cublas& cublas, const Level3Case& level3, const Data& data = {}) {
  Level3Operands operands(level3, data);
  for (int call = 0; call < 2; ++call) {
    operands.restore_output();
    prepare_level3(Door::preloaded, cublas.handle(), operands.problem())();
    print_result(operands.output().buffer, operands.judge(Coverage::every_entry).wait(),
                 fmt::format("{} {}", shape_name(level3.problem), info(data.family).name));
  }
}

void one_product() {
  Cublas cublas(Door::preloaded);
  multiply(cublas, "normal", dense(301, 203, 500), {});
}

void odd_calls() {
  Cublas cublas(Door::preloaded);
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    const RandomCase drawn = random_case(seed);
    const GemmProblem& problem = drawn.gemm.problem;
    // No entry point has pointer arrays with what only cuBLASLt offers, nor an epilogue for doubles.
    const bool needs_lt = drawn.gemm.bias || drawn.gemm.c_apart_from_d || problem.activation != Activation::none;
    if (needs_lt && (problem.pointer_arrays || problem.type != Type::f32)) continue;
    // Matrices that partly overlap are filled in no fixed order, so two runs would have different inputs.
    const auto overlaps = [&](const Matrix& matrix, Operand operand) {
      return matrix.stride != 0 && matrix.stride < span_of(matrix, stored_extent(problem, operand), 1);
    };
    if (overlaps(problem.a, Operand::a) || overlaps(problem.b, Operand::b)) continue;
    multiply(cublas, describe(drawn), drawn.gemm, drawn.data);
  }
}

void complex_calls() {
  Cublas cublas(Door::preloaded);
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const RandomCase drawn = random_complex_case(seed, seed % 3 == 2 ? Type::c64 : Type::c32);
    multiply(cublas, describe(drawn), drawn.gemm, drawn.data);
  }
}

void every_family() {
  Cublas cublas(Door::preloaded);
  for (const FamilyInfo& family : families())
    multiply(cublas, std::string(family.name), dense(1024, 1024, 384), {family.family});
}

void families_of(const char* kind, std::int64_t side) {
  Cublas cublas(Door::preloaded);
  const GemmCase gemm{find_product_kind(kind)->applied_to(dense(side + 1, side, side - 1).problem)};
  for (const Family family : {Family::normal, Family::uniform, Family::scaled, Family::near_underflow,
                              Family::near_overflow, Family::masked_giant, Family::non_finite, Family::integers})
    multiply(cublas, std::string(kind) + " " + std::string(info(family).name), gemm, {family});
}

void half_calls() {
  families_of("f16", 1024);
  families_of("bf16", 1024);
  Cublas cublas(Door::preloaded);
  for (const Type result : {Type::f16, Type::f32}) {
    GemmCase gemm{
        in_half(Type::f16, with_dense_layout({.m = 17, .n = 19, .k = 300, .batch = 3, .alpha{-0.5}, .beta{2}}, 2))};
    gemm.problem.c.type = gemm.problem.d.type = result;
    gemm.misalignment = {1, 3, 5, 5};
    multiply(cublas, "batch", gemm, {});
    gemm.problem.pointer_arrays = true;
    gemm.misalignment = {};
    multiply(cublas, "pointer arrays", gemm, {});
  }
  multiply(cublas, "bias", {.problem = in_half(Type::bf16, dense(301, 203, 500).problem), .bias = true}, {});
}

void tf32_calls() { families_of("tf32", 2048); }

void fp64_calls() {
  families_of("f64", 1024);
  families_of("c64", 1024);
}

void one_double_product() {
  Cublas cublas(Door::preloaded);
  multiply(cublas, "normal", {in_type(Type::f64, dense(301, 203, 500).problem)}, {});
}

// Small enough for every entry to be sampled, and with NaN wherever a call must not read.
void level3_forms() {
  Cublas cublas(Door::preloaded);
  int count = 0;
  for (const Type type : {Type::f32, Type::c32, Type::f64, Type::c64}) {
    for (Level3Problem p : every_level3_call(type, 19, 22, 37)) {
      ++count;
      p.alpha = {-0.75, is_complex(type) && !has_real_alpha(p.routine) ? 1.25 : 0};
      if (count % 3 != 0 && !is_triangular(p.routine))
        p.beta = {2.5, is_complex(type) && !has_real_beta(p.routine) ? -0.5 : 0};
      call_level3(cublas, {.problem = with_dense_layout(p, count % 4),
                           .in_place = count % 3 == 1,
                           .device_scalars = count % 5 == 0,
                           .misalignment = {count % 2, count % 3, count % 4},
                           .poisoned = true});
    }
  }
}

void level3_families() {
  Cublas cublas(Door::preloaded);
  for (const FamilyInfo& family : families()) {
    call_level3(cublas, {level3_call("syrk", Type::f32, "UT", 0, 384, 320)}, {family.family});
    call_level3(cublas, {level3_call("trmm", Type::f32, "LUNN", 384, 320, 0)}, {family.family});
    call_level3(cublas, {level3_call("trsm", Type::f32, "RLTN", 320, 384, 0)}, {family.family});
  }
  // The two solutions have few digits in common, and both are right.
  for (const Type type : {Type::f32, Type::c32, Type::f64, Type::c64})
    call_level3(cublas, {.problem = level3_call("trsm", type, "LLNN", 600, 90, 0), .coupling = 3});
}

void level3_of_each_kind() {
  Cublas cublas(Door::preloaded);
  for (const auto& [routine, flags] : {std::pair{"syrk", "LN"}, {"symm", "LU"}, {"trmm", "LUTN"}, {"trsm", "LLNN"}})
    call_level3(cublas, {level3_call(routine, Type::f32, flags, 301, 203, 100)});
}

void reductions() {
  Reducer reducer(Door::preloaded);
  for (const Routine& routine : kRoutines) {
    const double huge = is_single(routine.type) ? 1e25 : 1e200;
    const double scale = routine.operation == Reduction::nrm2 ? huge : 1;
    for (const auto& [n, step] : {std::pair{100, 1}, {50'001, 3}}) {
      const Vectors vectors(routine, n, [&](std::int64_t i) { return scale * normal_values(1)(i); }, normal_values(2),
                            {step}, {-step});
      for (const ResultPlace place : {ResultPlace::host, ResultPlace::host, ResultPlace::device, ResultPlace::device}) {
        const ReductionValue result = reducer(vectors.problem(), place);
        fmt::print("{0} {1} {1} {2}\n", std::hash<long double>()(result.real) + std::hash<long double>()(result.imag),
                   vectors.error_of(result), routine.name);
      }
    }
  }
}

// A call that waited for the GPU would never return, as the stream moves on only afterwards.
void behind_a_held_stream() {
  Cublas cublas(Door::preloaded);
  const GemmOperands operands(dense(301, 203, 500));
  const auto call = cublas.prepare(operands.problem());
  call();  // loading a kernel may wait
  std::atomic<bool> released = false;
  const auto hold = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); };
  check(cudaLaunchHostFunc(nullptr, hold, &released), "holding the stream");
  for (int calls = 0; calls < 4; ++calls) call();
  released = true;
  released.notify_all();
  synchronize();
}

}  // namespace
}  // namespace gemmshim::test

int main(int argc, char** argv) try {
  using namespace gemmshim::test;
  const std::map<std::string_view, void (*)()> scenarios{{"one_product", one_product},
                                                         {"odd_calls", odd_calls},
                                                         {"complex_calls", complex_calls},
                                                         {"every_family", every_family},
                                                         {"half_calls", half_calls},
                                                         {"tf32_calls", tf32_calls},
                                                         {"fp64_calls", fp64_calls},
                                                         {"one_double_product", one_double_product},
                                                         {"level3_forms", level3_forms},
                                                         {"level3_families", level3_families},
                                                         {"level3_of_each_kind", level3_of_each_kind},
                                                         {"reductions", reductions},
                                                         {"behind_a_held_stream", behind_a_held_stream}};
  for (int i = 1; i < argc; ++i) scenarios.at(argv[i])();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 3;
}
