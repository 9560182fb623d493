// The benchmarks of the other routines of level 3.
#include "bench/contest.h"
#include "bench/level3_shapes.h"
#include "shim/operations/level3.h"
#include "tools/measure/level3_call.h"
#include "tools/measure/level3_race.h"

namespace gemmshim {
namespace {

Contender on_cublas(std::string name, Door door, const Cublas& cublas, Level3Operands& operands) {
  return contender_of(std::move(name), operands,
                      [&](const Level3Problem& problem) { return prepare_level3(door, cublas.handle(), problem); });
}

std::vector<Contender> contenders_for(Bench& bench, Level3Operands& operands, const std::string& route) {
  std::vector<Contender> contenders{on_cublas("cublas", Door::vendor, bench.vendor, operands)};
  if (!bench.options.each_kernel) return {contenders[0], on_cublas(route, Door::preloaded, bench.shim, operands)};
  static auto* const runner = new KernelRunner;
  const std::size_t cap = settings().options.scratch_cap;
  for (const auto& kernel : kernels_for<Level3Problem>()) {
    const bool wanted = bench.options.kernel.empty() || bench.options.kernel == kernel.name;
    if (!wanted || !runner->accepts(kernel, operands.problem(), cap)) continue;
    contenders.push_back(contender_of(std::string(kernel.name), operands, [&](const Level3Problem& problem) {
      return runner->prepare(kernel, problem, cap);
    }));
  }
  if (contenders.size() == 1)
    contenders.push_back(on_cublas("cublas (no kernel)", Door::vendor, bench.vendor, operands));
  return contenders;
}

Contender as_graph(const Contender& eager, const CaptureStream& stream, int repeats) {
  return {eager.name, stream.capture(eager.enqueue, 1),
          stream.capture(eager.replay ? eager.replay : eager.enqueue, repeats), repeats * eager.calls_per_replay};
}

std::map<std::string, double> fields_of(const Level3Problem& p) {
  const auto number = [](auto value) { return static_cast<double>(value); };
  return {{"routine", number(p.routine)},
          {"complex", number(is_complex(p.type))},
          {"left", number(p.left)},
          {"upper", number(p.upper)},
          {"transposed", number(p.a.transposed())},
          {"conjugated", number(p.a.conjugated())},
          {"unit_diagonal", number(p.unit_diagonal)},
          {"in_place", number(p.b.data == p.c.data)},
          {"m", number(p.m)},
          {"n", number(p.n)},
          {"k", number(p.k)},
          {"lda", number(p.a.ld)},
          {"ldb", number(p.b.ld)},
          {"ldc", number(p.c.ld)},
          {"beta", p.beta.real}};
}

Row measure(Bench& bench, const Level3Case& call, const Data& data) {
  Level3Operands operands(call, data);
  const Level3Problem& problem = operands.problem();
  const Work work = flops_and_bytes(problem);
  const auto decision =
      decision_for(bench, Level3Call{.problem = problem, .scalars_known = true, .in_place = call.in_place});
  if (bench.options.only_routed && decision.kernel == nullptr) return {.left_out = true};
  std::vector<Contender> contenders = contenders_for(bench, operands, route_of(decision));
  if (bench.capture_stream) {
    for (Contender& contender : contenders)
      contender = as_graph(contender, *bench.capture_stream, calls_per_graph(work.flops, work.bytes));
  }
  const RaceRules rules{.schedule = bench.options.schedule,
                        .allows_tf32 = bench.options.math_mode == "tf32_tensor_op" && is_single(problem.type)};
  Row row = row_of(race(operands, contenders, rules), bench.options);
  row.flops = work.flops;
  row.floor_us = bench.floor_us(work.flops, work.bytes, problem.type);
  row.sizes = fields_of(problem);
  if (bench.capture_stream) row.sizes["calls_per_graph"] = contenders[0].calls_per_replay;

  // Of the kernel that ran, or else of the one that cuBLAS was preferred to.
  const KernelLimits limits{allows_split(settings().options.precision, bench.options.math_mode == "pedantic"),
                            settings().options.scratch_cap};
  const auto choice = choose(problem, bench.gpu.info, limits, find_kernel<Level3Problem>(row.kernel));
  if (choice.kernel != nullptr) row.other_us["estimated"] = choice.fit.estimated_us;
  return row;
}

void add_shapes(const BenchOptions& options, const std::vector<Level3Shape>& shapes, bool always,
                std::vector<Job>& jobs) {
  for (Level3Shape shape : shapes) {
    Level3Problem& problem = shape.call.problem;
    if (options.beta != 0 && !is_triangular(problem.routine)) problem.beta = {static_cast<float>(options.beta)};
    for (const Data& data : data_asked_for(options)) {
      jobs.push_back({.group = shape.group,
                      .name = job_name(shape_name(problem), data, options),
                      .measure = [call = shape.call, data](Bench& bench) { return measure(bench, call, data); },
                      .always = always,
                      .supports_graph = true});
    }
  }
}

void add_jobs(const BenchOptions& options, std::vector<Job>& jobs) {
  for (const std::string& text : options.level3_shapes) add_shapes(options, {parse_level3_shape(text)}, true, jobs);
  add_shapes(
      options,
      random_level3_shapes(options.random_level3, options.seed, is_double(options.kind.type) ? Type::f64 : Type::f32),
      true, jobs);
  add_shapes(options, standard_level3_shapes(), false, jobs);
}

const Suite suite(add_jobs);

}  // namespace
}  // namespace gemmshim
