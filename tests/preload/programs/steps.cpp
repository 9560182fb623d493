// Every product is 1024.5 I times a matrix of ones, and prints its status and last entry. TF32 cannot hold 1024.5.
#include "tests/preload/programs/steps.h"

#include <cublas.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "tests/preload/programs/lt_descriptors.h"

// The real driver has none of these.
[[gnu::weak, gnu::visibility("default")]] std::size_t fake_cuda_mapped_bytes();
[[gnu::weak, gnu::visibility("default")]] void fake_cuda_limit_memory(std::size_t bytes);
[[gnu::weak, gnu::visibility("default")]] int fake_cuda_take_questions();
[[gnu::weak, gnu::visibility("default")]] void fake_cuda_replay(CUgraph graph, void* stream);

// And the fake has neither of these.
#pragma weak cuGraphInstantiateWithFlags
#pragma weak cuGraphLaunch

// cuBLAS exports this from 12.9 on, and no header declares it.
extern "C" [[gnu::weak, gnu::visibility("default")]] cublasStatus_t cublasSetEnvironmentMode(cublasHandle_t, int mode);

namespace gemmshim::test {
namespace {

constexpr double kValue = 1024.5;
constexpr cublasOperation_t kN = CUBLAS_OP_N;
constexpr float kOne = 1;
constexpr float kZero = 0;

int side = 8;
cublasLtHandle_t kept_lt_handle = nullptr;

cublasHandle_t new_handle() {
  use_device_zero();
  cublasHandle_t made = nullptr;
  require(cublasCreate_v2(&made), "cublasCreate");
  return made;
}

cublasHandle_t shared_handle() {
  static cublasContext* const handle = new_handle();
  return handle;
}

// `call` gets A, B and C. Returns its status and C's last entry.
template <class T = float, class Call>
std::pair<int, double> multiply(Call call) {
  use_device_zero();
  std::vector<T> diagonal(side * side);
  for (int i = 0; i < side; ++i) diagonal[i * side + i] = kValue;
  const DeviceArray<T> a(diagonal);
  const DeviceArray<T> b(std::vector<T>(side * side, 1));
  const DeviceArray<T> c(std::vector<T>(side * side, -1));
  const int status = call(a.data(), b.data(), c.data());
  return {status, c.read().back()};
}

void print(std::pair<int, double> result) {
  std::printf("%d %g\n", result.first, result.second);
  std::fflush(stdout);
}

std::pair<int, double> sgemm(cublasHandle_t handle, int m) {
  return multiply([&](float* a, float* b, float* c) {
    return cublasSgemm_v2(handle, kN, kN, m, side, side, &kOne, a, side, b, side, &kZero, c, side);
  });
}

void dgemm(int beta) {
  const std::array<double, 2> scalars{1, static_cast<double>(beta)};
  print(multiply<double>([&](double* a, double* b, double* c) {
    return cublasDgemm_v2(shared_handle(), kN, kN, side, side, side, scalars.data(), a, side, b, side, &scalars[1], c,
                          side);
  }));
}

// i times the adjoint of a matrix full of 1 + 2i, times one full of 3 - i, so `depth` times 7 + i in every entry.
void cgemm(int depth) {
  cublasHandle_t handle = shared_handle();
  const DeviceArray<cuComplex> a(std::vector<cuComplex>(side * depth, {1, 2}));
  const DeviceArray<cuComplex> b(std::vector<cuComplex>(side * depth, {3, -1}));
  const DeviceArray<cuComplex> c(std::vector<cuComplex>(side * side, {-1, -1}));
  const cuComplex alpha{0, 1};
  const cuComplex beta{0, 0};
  const int status = cublasCgemm_v2(handle, CUBLAS_OP_C, kN, side, side, depth, &alpha, a.data(), depth, b.data(),
                                    depth, &beta, c.data(), side);
  const cuComplex last = c.read().back();
  std::printf("%d %g %g\n", status, last.x, last.y);
}

void launch_graph(CUgraph graph, CUstream stream) {
  if (fake_cuda_replay != nullptr) return fake_cuda_replay(graph, stream);
  CUgraphExec executable = nullptr;
  require(cuGraphInstantiate(&executable, graph, 0), "cuGraphInstantiate");
  require(cuGraphLaunch(executable, stream), "cuGraphLaunch");
}

// B is symmetric, so the result is that of `sgemm`.
void ssymm(int m) {
  print(multiply([&](float* a, float* b, float* c) {
    return cublasSsymm_v2(shared_handle(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, m, side, &kOne, b, side, a, side,
                          &kZero, c, side);
  }));
}

void legacy_ssymm(int m) {
  print(multiply([&](float* a, float* b, float* c) {
    cublasSsymm('r', 'L', m, side, 1, b, side, a, side, 0, c, side);
    return 0;
  }));
}

// C is full of -1, and becomes -1024.5 in its place.
void strmm_in_place(int ldb_less_ldc) {
  print(multiply([&](float* a, float* /*b*/, float* c) {
    return cublasStrmm_v2(shared_handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, kN, CUBLAS_DIAG_NON_UNIT, side,
                          ldb_less_ldc == 0 ? side : 1, &kOne, a, side, c, side + ldb_less_ldc, c, side);
  }));
}

// With a unit diagonal A is the identity, so C's -1 becomes 1024.5 by alpha.
void solve(int /*unused*/) {
  print(multiply([&](float* a, float* /*b*/, float* c) {
    const float alpha = -kValue;
    return cublasStrsm_v2(shared_handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, kN, CUBLAS_DIAG_UNIT, side, side,
                          &alpha, a, side, c, side);
  }));
}

// `ssymm` in a graph, which is launched twice. Each launch adds its product to C.
void captured_ssymm(int /*unused*/) {
  print(multiply([&](float* a, float* b, float* c) {
    CUstream stream = nullptr;
    CUgraph graph = nullptr;
    require(cuStreamCreate(&stream, CU_STREAM_DEFAULT), "cuStreamCreate");
    cublasSetStream_v2(shared_handle(), stream);
    require(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), "cuStreamBeginCapture");
    const int status = cublasSsymm_v2(shared_handle(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, side, side, &kOne, b,
                                      side, a, side, &kOne, c, side);
    require(cuStreamEndCapture(stream, &graph), "cuStreamEndCapture");
    for (int launch = 0; launch < 2; ++launch) launch_graph(graph, stream);
    return status;
  }));
}

void gemm_ex(int compute_type, int algorithm) {
  print(multiply([&](float* a, float* b, float* c) {
    return cublasGemmEx(shared_handle(), kN, kN, side, side, side, &kOne, a, CUDA_R_32F, side, b, CUDA_R_32F, side,
                        &kZero, c, CUDA_R_32F, side, static_cast<cublasComputeType_t>(compute_type),
                        static_cast<cublasGemmAlgo_t>(algorithm));
  }));
}

void lt_matmul(int compute_type, int attribute_to_set) {
  print(multiply([&](float* a, float* b, float* c) {
    cublasLtHandle_t handle = nullptr;
    require(cublasLtCreate(&handle), "cublasLtCreate");
    LtOperation operation(static_cast<cublasComputeType_t>(compute_type), CUDA_R_32F);
    operation.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    operation.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, a);  // its last entry is 0
    if (attribute_to_set != 0) operation.set(attribute_to_set, 1);
    const LtLayout layout(CUDA_R_32F, side, side, side);
    const cublasStatus_t status =
        cublasLtMatmul(handle, operation.get(), &kOne, a, layout.get(), b, layout.get(), &kZero, c, layout.get(), c,
                       layout.get(), nullptr, nullptr, 0, nullptr);
    cublasLtDestroy(handle);
    return status;
  }));
}

// What cublasLtGroupedMatrixLayoutCreate leaves in a layout, but for the addresses of its sizes. Only for the fakes.
void lt_grouped(int groups) {
  constexpr auto kBatchMode = static_cast<cublasLtMatrixLayoutAttribute_t>(8);
  print(multiply([&](float* a, float* b, float* c) {
    const LtOperation operation(CUBLAS_COMPUTE_32F, CUDA_R_32F);
    LtLayout layout(CUDA_R_32F, 0, 0, 0);
    layout.set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, groups);
    layout.set(kBatchMode, 2);
    return cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(shared_handle()), operation.get(), &kOne, a, layout.get(),
                          b, layout.get(), &kZero, c, layout.get(), c, layout.get(), nullptr, nullptr, 0, nullptr);
  }));
}

// Prints no status: cublasGetError is a step of its own.
void legacy_sgemm(int m) {
  print(multiply([&](float* a, float* b, float* c) {
    cublasSgemm('n', 'N', m, side, side, 1, a, side, b, side, 0, c, side);
    return 0;
  }));
}

// A row of ones times a column of ones. Any kernel divides so deep a sum, and needs scratch for the parts.
void deep_sgemm(int k) {
  cublasHandle_t handle = shared_handle();
  const DeviceArray<float> ones(std::vector<float>(k, 1));
  const DeviceArray<float> c(std::vector<float>(1));
  const int status =
      cublasSgemm_v2(handle, kN, kN, 1, 1, k, &kOne, ones.data(), 1, ones.data(), k, &kZero, c.data(), 1);
  print({status, c.read().front()});
}

void dasum(int n) {
  cublasHandle_t handle = shared_handle();
  const DeviceArray<double> x(std::vector<double>(std::max(n, 1), -2));
  double sum = -1;
  const int status = cublasDasum_v2(handle, n, x.data(), 1, &sum);
  print({status, sum});
}

// These are for the fakes, which read none of their operands.
void daxpy(int n) { std::printf("%d\n", cublasDaxpy_v2(shared_handle(), n, &kValue, nullptr, 1, nullptr, 1)); }
void legacy_daxpy(int n) { cublasDaxpy(n, 1, nullptr, 1, nullptr, 1); }
void banded(int /*unused*/) {
  cublasDgbmv('n', 5, 7, 1, 2, 1, nullptr, 4, nullptr, 1, 0, nullptr, 1);
  cublasDsbmv('l', 6, 2, 1, nullptr, 3, nullptr, 1, 0, nullptr, 1);
}
void strsm(int /*unused*/) {
  cublasStrsm_v2(shared_handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, 1000,
                 300, &kOne, nullptr, 1000, nullptr, 1000);
}

// Half of the threads share one handle. Prints the count of wrong results.
void multiply_in_threads(int calls_each, const std::function<void()>& meanwhile) {
  constexpr int kThreads = 8;
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  cublasHandle_t shared = shared_handle();
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, owner = thread % 2 == 0] {
      cublasHandle_t handle = owner ? new_handle() : shared;
      for (int call = 0; call < calls_each; ++call) wrong += sgemm(handle, side) != std::pair(0, kValue) ? 1 : 0;
      if (owner) cublasDestroy_v2(handle);
    });
  }
  meanwhile();
  threads.clear();
  std::printf("%d wrong\n", wrong.load());
}

// ThreadSanitizer dies if a child's new thread takes over the stack, and so the id, of one of its parent's.
void outgrow_inherited_stacks() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_setstacksize(&attributes, 2 * bytes);
  pthread_setattr_default_np(&attributes);
}

// GCC 12's sanitizers do not hold their allocators' locks across fork, so the log's thread must be out of malloc.
void let_the_log_settle_if_sanitized() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  usleep(650'000);
#endif
}

cublasStatus_t sgemm_with_no_handle() {
  return cublasSgemm_v2(nullptr, kN, kN, 1, 1, 1, &kOne, &kOne, 1, &kOne, 1, &kOne, nullptr, 1);
}

// Each child makes one invalid call, which needs no GPU, and exits normally.
void fork_children(int count, cublasStatus_t (*call)() = sgemm_with_no_handle) {
  let_the_log_settle_if_sanitized();
  for (int i = 0; i < count; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      outgrow_inherited_stacks();
      std::exit(call() - CUBLAS_STATUS_NOT_INITIALIZED);
    }
    int status = -1;
    waitpid(child, &status, 0);
    require(status, "a child");
  }
}

// With alpha = 0 the fake cuBLAS keeps out of OpenBLAS, which frees its buffers at exit under a running thread.
void multiply_for_ever() {
  static std::atomic<int> calls = 0;
  std::thread([] {
    cublasHandle_t handle = new_handle();
    const DeviceArray<float> c(std::vector<float>(2));
    for (;; ++calls) cublasSgemm_v2(handle, kN, kN, 1, 1, 1, &kZero, c.data(), 1, c.data(), 1, &kZero, c.data() + 1, 1);
  }).detach();
  while (calls < 100) std::this_thread::yield();
}

std::map<std::string_view, void (*)(int)> all_steps() {
  return {
      {"side", [](int n) { side = n; }},
      {"sgemm", [](int) { print(sgemm(shared_handle(), side)); }},
      {"sgemm_m", [](int m) { print(sgemm(shared_handle(), m)); }},
      {"sgemm_null_handle", [](int) { print(sgemm(nullptr, side)); }},
      {"sgemm_own_handle",
       [](int) {
         cublasHandle_t handle = new_handle();
         print(sgemm(handle, side));
         cublasDestroy_v2(handle);
       }},
      {"sgemm_adding_nothing",
       [](int) {
         print(multiply([](float* a, float* b, float* c) {
           return cublasSgemm_v2(shared_handle(), kN, kN, side, side, side, &kZero, a, side, b, side, &kOne, c, side);
         }));
       }},
      {"sgemm_in_place",
       [](int) {
         print(multiply([](float* a, float* /*b*/, float* c) {
           return cublasSgemm_v2(shared_handle(), kN, kN, side, side, side, &kZero, a, side, c, side, &kZero, c, side);
         }));
       }},
      {"dgemm_beta", dgemm},
      {"cgemm", cgemm},
      {"ssymm", [](int) { ssymm(side); }},
      {"ssymm_m", ssymm},
      {"legacy_ssymm", [](int) { legacy_ssymm(side); }},
      {"legacy_ssymm_m", legacy_ssymm},
      {"ssymm_into_b",
       [](int) {
         print(multiply([](float* a, float* /*b*/, float* c) {
           return cublasSsymm_v2(shared_handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, side, side, &kZero, a, side,
                                 c, side, &kZero, c, side);
         }));
       }},
      {"ssymm_uplo",
       [](int uplo) {
         print(multiply([&](float* a, float* b, float* c) {
           return cublasSsymm_v2(shared_handle(), CUBLAS_SIDE_RIGHT, static_cast<cublasFillMode_t>(uplo), side, side,
                                 &kOne, b, side, a, side, &kZero, c, side);
         }));
       }},
      {"captured_ssymm", captured_ssymm},
      {"strmm_in_place", strmm_in_place},
      {"solve", solve},
      {"gemm_ex", [](int compute_type) { gemm_ex(compute_type, CUBLAS_GEMM_DEFAULT); }},
      {"gemm_ex_algorithm", [](int algorithm) { gemm_ex(CUBLAS_COMPUTE_32F, algorithm); }},
      {"lt", [](int compute_type) { lt_matmul(compute_type, 0); }},
      {"lt_attribute", [](int attribute) { lt_matmul(CUBLAS_COMPUTE_32F, attribute); }},
      {"lt_grouped", lt_grouped},
      {"environment_mode",
       [](int mode) { require(cublasSetEnvironmentMode(shared_handle(), mode), "cublasSetEnvironmentMode"); }},
      {"deep_sgemm", deep_sgemm},
      {"dasum", dasum},
      {"daxpy", daxpy},
      {"legacy_daxpy", legacy_daxpy},
      {"banded", banded},
      {"strsm", strsm},
      {"fork_daxpy",
       [](int) { fork_children(1, [] { return cublasDaxpy_v2(nullptr, 1, &kValue, nullptr, 1, nullptr, 1); }); }},
      {"legacy_sgemm", [](int) { legacy_sgemm(side); }},
      {"legacy_sgemm_m", legacy_sgemm},
      {"legacy_error", [](int) { std::printf("error %d\n", cublasGetError()); }},
      {"legacy_stream",
       [](int stream) {
         require(cublasSetKernelStream(reinterpret_cast<cudaStream_t>(stream)), "cublasSetKernelStream");
       }},
      {"legacy_shutdown", [](int) { require(cublasShutdown(), "cublasShutdown"); }},
      {"stream", [](int stream) { cublasSetStream_v2(shared_handle(), reinterpret_cast<cudaStream_t>(stream)); }},
      {"sm_target", [](int count) { cublasSetSmCountTarget(shared_handle(), count); }},
      {"mode", [](int mode) { cublasSetMathMode(shared_handle(), static_cast<cublasMath_t>(mode)); }},
      {"get_mode",
       [](int) {
         cublasMath_t mode{};
         cublasGetMathMode(shared_handle(), &mode);
         std::printf("mode %d\n", mode);
       }},
      {"tf32_override", [](int value) { setenv("NVIDIA_TF32_OVERRIDE", std::to_string(value).c_str(), 1); }},
      {"chdir", [](int) { require(chdir("/"), "chdir"); }},
      {"fill_fake_device", [](int) { fake_cuda_limit_memory(0); }},
      {"holds_scratch", [](int) { std::puts(fake_cuda_mapped_bytes() > 0 ? "held" : "free"); }},
      {"destroy", [](int) { require(cublasDestroy_v2(shared_handle()), "cublasDestroy"); }},
      {"lt_create", [](int) { require(cublasLtCreate(&kept_lt_handle), "cublasLtCreate"); }},
      {"lt_destroy", [](int) { require(cublasLtDestroy(kept_lt_handle), "cublasLtDestroy"); }},
      {"forget_questions", [](int) { fake_cuda_take_questions(); }},
      {"questions", [](int) { std::printf("%d asked\n", fake_cuda_take_questions()); }},
      {"threads", [](int calls_each) { multiply_in_threads(calls_each, [] {}); }},
      {"fork", [](int count) { fork_children(count); }},
      {"fork_beside_threads", [](int count) { multiply_in_threads(count * 10, [&] { fork_children(count); }); }},
      {"background", [](int) { multiply_for_ever(); }},
      {"at_exit", [](int) { std::atexit([] { run_step("sgemm"); }); }},
  };
}

// This library starts before a preloaded one, and ends after it.
void run_step_named_by(const char* variable) {
  if (const char* word = std::getenv(variable)) run_step(word);
}
[[gnu::constructor]] void before_main() { run_step_named_by("STEP_BEFORE_MAIN"); }
[[gnu::destructor]] void after_main() { run_step_named_by("STEP_AFTER_MAIN"); }

}  // namespace

void run_step(std::string_view word) {
  const std::size_t equals = word.find('=');
  const int number = equals == std::string_view::npos ? 0 : std::stoi(std::string(word.substr(equals + 1)));
  all_steps().at(word.substr(0, equals))(number);
}

}  // namespace gemmshim::test
