// The GEMM benchmarks.
#include <cblas.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "bench/contest.h"
#include "bench/shapes.h"
#include "reference/host_data.h"

namespace gemmshim {
namespace {

template <class T, class Gemm>
double openblas_us(const GemmProblem& p, const Data& data, Gemm gemm) {
  const std::vector<T> a = generate<T>(p, Operand::a, data);
  const std::vector<T> b = generate<T>(p, Operand::b, data);
  std::vector<T> d = generate<T>(p, Operand::c, data);
  const std::function<void()> multiply = [&] {
    for (std::int64_t i = 0; i < p.batch; ++i) {
      gemm(CblasColMajor, p.a.transposed() ? CblasTrans : CblasNoTrans, p.b.transposed() ? CblasTrans : CblasNoTrans,
           p.m, p.n, p.k, 1, &a[i * p.a.stride], p.a.ld, &b[i * p.b.stride], p.b.ld, p.beta.real, &d[i * p.d.stride],
           p.d.ld);
    }
  };
  return alternate({&multiply, 1}, [] {}, {.rounds = 3, .settle_ms = 0})[0].microseconds().median;
}

// Of the call that Cublas::prepare makes.
Decision<GemmProblem> decision_on(const Bench& bench, const GemmProblem& problem) {
  GemmCall call{.problem = problem, .scalars_known = true};
  call.problem.allows_tf32 = false;
  if (bench.shim.needs_gemm_ex(problem))
    call.compute_type = static_cast<ComputeType>(compute_type(problem, bench.shim.math_mode()));
  return decision_for(bench, call);
}

std::vector<Contender> our_contenders(Bench& bench, const GemmProblem& problem) {
  if (!bench.options.each_kernel) return {{route_of(decision_on(bench, problem)), bench.shim.prepare(problem)}};
  static auto* const runner = new KernelRunner;
  const std::size_t scratch_cap = settings().options.scratch_cap;
  std::string_view only = bench.options.kernel;
  if (const GemmKernel* named = find_kernel<GemmProblem>(only)) {
    if (const auto* runs = choose(problem, runner->gpu().info, {true, scratch_cap}, named).kernel) only = runs->name;
  }
  return accepting_kernels(*runner, problem, only, scratch_cap);
}

// The graph that is timed is the one that is checked, unless its calls build on each other's C.
Contender as_graph(const Contender& eager, const CaptureStream& stream, int calls, bool reads_c) {
  const std::function<void()> replay = stream.capture(eager.enqueue, calls);
  return {eager.name, reads_c ? stream.capture(eager.enqueue, 1) : replay, replay, calls};
}

Row measure(Bench& bench, const GemmProblem& shape, const Data& data) {
  const auto m = static_cast<double>(shape.m);
  const auto n = static_cast<double>(shape.n);
  const auto k = static_cast<double>(shape.k);
  const auto batch = static_cast<double>(shape.batch);
  const double flops = GemmCall{.problem = shape}.work().flops;
  const double bytes = batch * ((m + n) * k * static_cast<double>(bytes_of(shape.a.type)) +
                                m * n * static_cast<double>(bytes_of(shape.d.type)) * (may_read_c(shape) ? 2 : 1));
  if (bench.options.only_routed && decision_on(bench, shape).kernel == nullptr) return {.left_out = true};

  GemmOperands operands({shape}, data);
  std::vector<Contender> contenders = our_contenders(bench, operands.problem());
  if (contenders.empty()) contenders.push_back({"cublas (no kernel)", bench.vendor.prepare(operands.problem())});
  contenders.insert(contenders.begin(), {"cublas", bench.vendor.prepare(operands.problem())});
  if (bench.capture_stream) {
    for (Contender& contender : contenders)
      contender = as_graph(contender, *bench.capture_stream, calls_per_graph(flops, bytes), shape.beta.real != 0);
  }
  const auto standings = race(operands, contenders,
                              {.schedule = bench.options.schedule,
                               .kind = info(data.family).kind,
                               .coverage = coverage_asked_for(bench.options)});
  Row row = row_of(standings, bench.options);
  row.flops = flops;
  row.sizes = {{"m", m}, {"n", n}, {"k", k}, {"batch", batch}, {"pad", static_cast<double>(shape.d.ld) - m}};
  row.floor_us = bench.floor_us(flops, bytes, shape.a.type, shape.allows_tf32);
  if (bench.capture_stream) row.sizes["calls_per_graph"] = contenders[0].calls_per_replay;
  if (bench.options.cpu && contains(kRealTypes, shape.a.type)) {
    row.other_us["openblas"] = shape.type == Type::f32 ? openblas_us<float>(shape, data, cblas_sgemm)
                                                       : openblas_us<double>(shape, data, cblas_dgemm);
  }
  return row;
}

std::vector<Shape> shapes_asked_for(const BenchOptions& options) {
  std::vector<Shape> shapes;
  for (const std::string& text : options.shapes) shapes.push_back(parse_shape(text));
  for (const std::string& path : options.shape_files) {
    std::ostringstream text;
    if (!(text << std::ifstream(path).rdbuf())) throw std::invalid_argument("cannot read " + path);
    const std::vector<Shape> of_file = parse_shapes_csv(text.str(), path);
    if (of_file.empty()) throw std::invalid_argument(path + " holds no shapes");
    shapes.insert(shapes.end(), of_file.begin(), of_file.end());
  }
  for (const auto& drawn :
       {random_shapes(options.random_shapes, options.seed), large_shapes(options.random_large, options.seed),
        random_layers(options.random_layers, options.seed),
        random_signal_layers(options.random_signal_layers, options.seed)})
    shapes.insert(shapes.end(), drawn.begin(), drawn.end());
  const bool asks_for_others = !options.groups.empty() || !options.level3_shapes.empty() || options.random_level3 > 0;
  if (shapes.empty() && !asks_for_others && !options.families.empty())
    shapes.push_back(parse_shape("TN:4096x3072x2048"));
  return shapes;
}

void add_shapes(const BenchOptions& options, const std::vector<Shape>& shapes, Job kind, std::vector<Job>& jobs) {
  kind.supports_graph = true;
  for (Shape shape : shapes) {
    if (kind_of(shape.problem).name == "f32") shape.problem = options.kind.applied_to(shape.problem);
    if (options.math_mode != "default")
      shape.problem.allows_tf32 = options.math_mode == "tf32_tensor_op" && is_single(shape.problem.a.type);
    const bool complex = is_complex(shape.problem.type);
    for (Matrix* input : {&shape.problem.a, &shape.problem.b})
      input->op = op_of(input->transposed(), complex && input->conjugated());
    shape.problem.beta.real = is_single(shape.problem.type) ? static_cast<float>(options.beta) : options.beta;
    for (const Data& data : data_asked_for(options)) {
      kind.group = shape.group;
      kind.name = job_name(shape_name(shape.problem), data, options);
      kind.measure = [problem = shape.problem, data](Bench& bench) { return measure(bench, problem, data); };
      jobs.push_back(kind);
    }
  }
}

void add_jobs(const BenchOptions& options, std::vector<Job>& jobs) {
  add_shapes(options, shapes_asked_for(options), {.always = true}, jobs);
  add_shapes(options, standard_shapes(), {.by_default = true}, jobs);
  add_shapes(options, layer_shapes(), {}, jobs);
  add_shapes(options, wide_shapes(), {}, jobs);
  add_shapes(options, square_shapes(), {}, jobs);
}

const Suite suite(add_jobs);

}  // namespace
}  // namespace gemmshim
