// Makes one half-precision product for each argument, such as gemm_ex,bf16,37x24x64,beta. After the entry point
// (hgemm, hgemm_strided, gemm_ex, strided_ex, batched_ex or lt), the type and the sizes may come:
//
//   f32      C and D are FP32                 sums16   CUBLAS_COMPUTE_16F, as Hgemm always has
//   beta     beta is 0.5, not 0               device   the scalars are on the device
//   no_sum   alpha is 0, not -2               fast     CUBLAS_COMPUTE_32F_FAST_TF32
//   bias     with `relu`, Lt's epilogue       pedantic CUBLAS_COMPUTE_32F_PEDANTIC
//
// Every result is a small integer, so any order of sums gives it exactly. Each call prints its status and how many
// entries differ from OpenBLAS's, counting the memory after D. `questions` prints what the last call asked of the
// fakes.
#include <cblas.h>
#include <cublas_v2.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>
#include <sstream>
#include <string>

#include "reference/layout.h"
#include "tests/preload/programs/lt_descriptors.h"

[[gnu::weak, gnu::visibility("default")]] int fake_cuda_take_questions();

namespace gemmshim::test {
namespace {

using Values = std::vector<double>;
using Bytes = std::vector<std::byte>;

constexpr cublasOperation_t kN = CUBLAS_OP_N;
constexpr cublasOperation_t kT = CUBLAS_OP_T;

struct Request {
  std::string door;
  std::set<std::string> options;
  cudaDataType type = CUDA_R_16F;
  int m = 0, n = 0, k = 0;

  explicit Request(const std::string& text) {
    std::istringstream words(text);
    std::getline(words, door, ',');
    for (std::string word; std::getline(words, word, ',');) {
      if (std::sscanf(word.c_str(), "%dx%dx%d", &m, &n, &k) != 3) options.insert(word);  // NOLINT(cert-err34-c)
    }
    if (has("bf16")) type = CUDA_R_16BF;
  }

  [[nodiscard]] bool has(const char* option) const { return options.contains(option); }
  [[nodiscard]] int batch() const { return door == "hgemm" || door == "gemm_ex" || door == "lt" ? 1 : 2; }
  [[nodiscard]] cudaDataType result_type() const { return has("f32") ? CUDA_R_32F : type; }
  [[nodiscard]] cudaDataType scalar_type() const {
    return has("sums16") || door.starts_with("hgemm") ? CUDA_R_16F : CUDA_R_32F;
  }
  [[nodiscard]] cublasComputeType_t compute_type() const {
    if (has("pedantic")) return CUBLAS_COMPUTE_32F_PEDANTIC;
    return has("fast") ? CUBLAS_COMPUTE_32F_FAST_TF32 : has("sums16") ? CUBLAS_COMPUTE_16F : CUBLAS_COMPUTE_32F;
  }
};

Values draw(std::size_t count, int step) {
  static std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same data on every run
  Values values(count);
  std::ranges::generate(values, [&] { return step * (static_cast<int>(random() % 3) - 1); });
  return values;
}

Type type_of(cudaDataType type) { return static_cast<Type>(type); }

Bytes encode(const Values& values, cudaDataType type) {
  Bytes bytes(values.size() * bytes_of(type_of(type)));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) store(type_of(type), bytes.data(), i, values[i]);
  return bytes;
}

// A is transposed. All are dense.
struct Operands {
  const void *alpha, *a, *b, *beta, *bias;
  std::byte* d;
};

cublasStatus_t through_lt(const Request& r, const Operands& x) {
  static cublasLtHandle_t handle = nullptr;
  if (handle == nullptr) require(cublasLtCreate(&handle), "cublasLtCreate");
  LtOperation operation(r.compute_type(), r.scalar_type());
  operation.set(CUBLASLT_MATMUL_DESC_TRANSA, kT);
  if (r.has("device")) operation.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  if (r.has("bias")) {
    operation.set(CUBLASLT_MATMUL_DESC_EPILOGUE, r.has("relu") ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
    operation.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x.bias);
  }
  const LtLayout a(r.type, r.k, r.m, r.k);
  const LtLayout b(r.type, r.k, r.n, r.k);
  const LtLayout d(r.result_type(), r.m, r.n, r.m);
  return cublasLtMatmul(handle, operation.get(), x.alpha, x.a, a.get(), x.b, b.get(), x.beta, x.d, d.get(), x.d,
                        d.get(), nullptr, nullptr, 0, nullptr);
}

cublasStatus_t through_door(cublasHandle_t handle, const Request& r, const Operands& x) {
  const auto half = [](const void* data) { return static_cast<__half*>(const_cast<void*>(data)); };
  const long long stride_a = 1LL * r.m * r.k;
  const long long stride_b = 1LL * r.n * r.k;
  const long long stride_d = 1LL * r.m * r.n;
  if (r.door == "lt") return through_lt(r, x);
  if (r.door == "hgemm") {
    return cublasHgemm(handle, kT, kN, r.m, r.n, r.k, half(x.alpha), half(x.a), r.k, half(x.b), r.k, half(x.beta),
                       half(x.d), r.m);
  }
  if (r.door == "hgemm_strided") {
    return cublasHgemmStridedBatched(handle, kT, kN, r.m, r.n, r.k, half(x.alpha), half(x.a), r.k, stride_a, half(x.b),
                                     r.k, stride_b, half(x.beta), half(x.d), r.m, stride_d, r.batch());
  }
  if (r.door == "gemm_ex") {
    return cublasGemmEx(handle, kT, kN, r.m, r.n, r.k, x.alpha, x.a, r.type, r.k, x.b, r.type, r.k, x.beta, x.d,
                        r.result_type(), r.m, r.compute_type(), CUBLAS_GEMM_DEFAULT);
  }
  if (r.door == "strided_ex") {
    return cublasGemmStridedBatchedEx(handle, kT, kN, r.m, r.n, r.k, x.alpha, x.a, r.type, r.k, stride_a, x.b, r.type,
                                      r.k, stride_b, x.beta, x.d, r.result_type(), r.m, stride_d, r.batch(),
                                      r.compute_type(), CUBLAS_GEMM_DEFAULT);
  }
  const auto both = [](const void* first, std::int64_t bytes) {
    auto* start = static_cast<std::byte*>(const_cast<void*>(first));
    return std::vector<void*>{start, start + bytes};
  };
  const DeviceArray<void*> a(both(x.a, 2 * stride_a));
  const DeviceArray<void*> b(both(x.b, 2 * stride_b));
  const DeviceArray<void*> d(both(x.d, bytes_of(type_of(r.result_type())) * stride_d));
  const cublasStatus_t status =
      cublasGemmBatchedEx(handle, kT, kN, r.m, r.n, r.k, x.alpha, a.data(), r.type, r.k, b.data(), r.type, r.k, x.beta,
                          d.data(), r.result_type(), r.m, r.batch(), r.compute_type(), CUBLAS_GEMM_DEFAULT);
  static_cast<void>(d.read());  // waits, as the arrays are about to go
  return status;
}

// Returns how many questions the call asked.
int multiply(cublasHandle_t handle, const Request& r) {
  constexpr std::size_t kPastTheEnd = 64;
  const Values scalars{r.has("no_sum") ? 0.0 : -2.0, r.has("beta") ? 0.5 : 0.0};
  const auto entries = [](std::size_t rows, std::size_t columns) { return rows * columns; };
  const Values a = draw(entries(r.m, r.k) * r.batch(), 1);
  const Values b = draw(entries(r.n, r.k) * r.batch(), 1);
  const Values bias = draw(r.m, r.has("bias") ? 3 : 0);
  Values d = draw(entries(r.m, r.n) * r.batch() + kPastTheEnd, 2);

  const Bytes host_scalars = encode(scalars, r.scalar_type());
  const DeviceArray device_scalars(host_scalars);
  const DeviceArray device_a(encode(a, r.type));
  const DeviceArray device_b(encode(b, r.type));
  const DeviceArray device_bias(encode(bias, r.result_type()));
  const DeviceArray device_d(encode(d, r.result_type()));
  const std::byte* alpha = r.has("device") ? device_scalars.data() : host_scalars.data();
  cublasSetPointerMode_v2(handle, r.has("device") ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
  const auto take_questions = [] { return fake_cuda_take_questions != nullptr ? fake_cuda_take_questions() : 0; };
  take_questions();
  const cublasStatus_t status = through_door(
      handle, r,
      {alpha, device_a.data(), device_b.data(), alpha + host_scalars.size() / 2, device_bias.data(), device_d.data()});
  const int questions = take_questions();

  for (int item = 0; item < r.batch(); ++item) {
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, r.m, r.n, r.k, scalars[0], &a[item * entries(r.m, r.k)], r.k,
                &b[item * entries(r.n, r.k)], r.k, scalars[1], &d[item * entries(r.m, r.n)], r.m);
  }
  const Bytes result = device_d.read();
  const Type type = type_of(r.result_type());
  int wrong = 0;
  for (std::size_t i = 0; i < d.size(); ++i) {
    if (i < d.size() - kPastTheEnd) d[i] = std::max(d[i] + bias[i % r.m], r.has("relu") ? 0 : -HUGE_VAL);
    wrong += load(type, {result.data(), type}, static_cast<std::int64_t>(i), 0, 0) == d[i] ? 0 : 1;
  }
  std::printf("%d %d wrong\n", status, wrong);
  return questions;
}

}  // namespace
}  // namespace gemmshim::test

int main(int argc, char** argv) {
  using namespace gemmshim::test;
  use_device_zero();
  cublasHandle_t handle = nullptr;
  require(cublasCreate_v2(&handle), "cublasCreate");
  int questions = 0;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (word == "questions") {
      std::printf("%d asked\n", questions);
    } else {
      questions = multiply(handle, Request(word));
    }
  }
}
