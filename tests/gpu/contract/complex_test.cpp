// Every way in which a program asks for a complex product, held against exact arithmetic.
#include <cublasLt.h>

#include <complex>

#include "reference/random.h"
#include "tests/gpu/contract/contract.h"

// The legacy API's header cannot be included beside the other.
#undef cublasCgemm
extern "C" void cublasCgemm(char, char, int, int, int, cuComplex, const cuComplex*, int, const cuComplex*, int,
                            cuComplex, cuComplex*, int);
#undef cublasZgemm
extern "C" void cublasZgemm(char, char, int, int, int, cuDoubleComplex, const cuDoubleComplex*, int,
                            const cuDoubleComplex*, int, cuDoubleComplex, cuDoubleComplex*, int);

namespace gemmshim::test {
namespace {

// Square, so that any transpose fits. Small integers, so that every order of summation gives the same result.
constexpr int kSide = 440;

template <class Complex>
std::vector<Complex> integers(std::uint64_t seed) {
  std::vector<Complex> values;
  for (std::int64_t e = 0; e < std::int64_t{kSide} * kSide; ++e) {
    const auto part = [&](int which) { return static_cast<float>(Random(seed)[e][which].between(-9, 9)); };
    values.emplace_back(part(0), part(1));
  }
  return values;
}

template <class Complex>
std::vector<Complex> transposed(const std::vector<Complex>& matrix) {
  std::vector<Complex> result(matrix.size());
  for (int e = 0; e < kSide * kSide; ++e) result[e] = matrix[e % kSide * kSide + e / kSide];
  return result;
}

template <class Entry>
class CallsOf : public Contract {
 protected:
  using Complex = std::complex<decltype(Entry::x)>;
  static constexpr Entry kAlpha{2, -1};
  static constexpr Entry kBeta{0, 3};

  const Entry* a() const { return reinterpret_cast<const Entry*>(on_device_[0].get()); }
  const Entry* b() const { return reinterpret_cast<const Entry*>(on_device_[1].get()); }
  const Entry* a_transposed() const { return reinterpret_cast<const Entry*>(a_transposed_.get()); }
  Entry* c() const { return reinterpret_cast<Entry*>(on_device_[2].get()); }

  // `call` must compute kAlpha A^H B + kBeta C, on matrices that are all row-major or all column-major.
  void expect_routed_and_exact(const std::function<void()>& call, bool row_major = false) {
    copy_to_device(c(), host_[2].data(), sizeof(Complex) * kSide * kSide);
    call();
    const std::vector<float> got =
        download(reinterpret_cast<const float*>(c()), sizeof(Entry) / sizeof(float) * kSide * kSide);
    const auto index = [&](int i, int j) { return row_major ? i * kSide + j : j * kSide + i; };
    int wrong = 0;
    for (int e = 0; e < kSide * kSide; e += 37) {
      const int i = e % kSide;
      const int j = e / kSide;
      Complex sum;
      for (int l = 0; l < kSide; ++l) sum += std::conj(host_[0][index(l, i)]) * host_[1][index(l, j)];
      const Complex expected = Complex(kAlpha.x, kAlpha.y) * sum + Complex(kBeta.x, kBeta.y) * host_[2][index(i, j)];
      wrong += reinterpret_cast<const Complex*>(got.data())[index(i, j)] != expected ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
    const std::vector<LoggedCall> calls = finished_calls();
    ASSERT_EQ(calls.size(), 1);
    EXPECT_EQ(calls[0].route, "custom") << calls[0].line;
  }

 private:
  std::array<std::vector<Complex>, 3> host_{integers<Complex>(1), integers<Complex>(2), integers<Complex>(3)};
  std::array<DeviceArray<Complex>, 3> on_device_{upload(host_[0]), upload(host_[1]), upload(host_[2])};
  DeviceArray<Complex> a_transposed_ = upload(transposed(host_[0]));
};

using ComplexCalls = CallsOf<cuComplex>;
using HopperDoubleComplexCalls = CallsOf<cuDoubleComplex>;  // no portable kernel takes them so deep

constexpr cublasOperation_t kAdjoint = CUBLAS_OP_C;
constexpr cublasOperation_t kPlain = CUBLAS_OP_N;

TEST_F(ComplexCalls, ByThePlainExAndLegacyNames) {
  expect_routed_and_exact([&] {
    must(cublasCgemm_v2_64(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), kSide, b(), kSide,
                           &kBeta, c(), kSide));
  });
  expect_routed_and_exact([&] {
    must(cublasCgemmEx(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), CUDA_C_32F, kSide, b(),
                       CUDA_C_32F, kSide, &kBeta, c(), CUDA_C_32F, kSide));
  });
  expect_routed_and_exact([&] {
    must(cublasGemmEx(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), CUDA_C_32F, kSide, b(),
                      CUDA_C_32F, kSide, &kBeta, c(), CUDA_C_32F, kSide, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  });
  expect_routed_and_exact(
      [&] { cublasCgemm('c', 'n', kSide, kSide, kSide, kAlpha, a(), kSide, b(), kSide, kBeta, c(), kSide); });
}

TEST_F(ComplexCalls, AreRefusedByAnExNameWhoseScalarsAreOfTheOtherKind) {
  EXPECT_EQ(cublasCgemmEx(handle_.get(), kPlain, kPlain, kSide, kSide, kSide, &kAlpha, a(), CUDA_R_32F, kSide, b(),
                          CUDA_R_32F, kSide, &kBeta, c(), CUDA_R_32F, kSide),
            CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cublasSgemmEx(handle_.get(), kPlain, kPlain, kSide, kSide, kSide, &kAlpha.x, a(), CUDA_C_32F, kSide, b(),
                          CUDA_C_32F, kSide, &kBeta.x, c(), CUDA_C_32F, kSide),
            CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(finished_calls().size(), 2);
}

TEST_F(ComplexCalls, WithNothingToAddLeaveEveryBitOfC) {
  const cuComplex zero{0, 0};
  const cuComplex one{1, 0};
  const std::array<float, 4> before{INFINITY, 0, -0.0F, -0.0F};
  for (const auto& [alpha, k] : {std::pair(zero, kSide), std::pair(one, 0)}) {
    copy_to_device(c(), before.data(), sizeof before);
    must(cublasCgemm_v2(handle_.get(), kPlain, kPlain, kSide, kSide, k, &alpha, a(), kSide, b(), kSide, &one, c(),
                        kSide));
    const std::vector<float> after = download(reinterpret_cast<const float*>(c()), before.size());
    for (std::size_t e = 0; e < before.size(); ++e)
      EXPECT_EQ(std::bit_cast<std::uint32_t>(after[e]), std::bit_cast<std::uint32_t>(before[e])) << k;
  }
  EXPECT_EQ(finished_calls().size(), 2);
}

TEST_F(ComplexCalls, ByThe3mNames) {
  expect_routed_and_exact([&] {
    must(cublasCgemm3m(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), kSide, b(), kSide, &kBeta,
                       c(), kSide));
  });
  expect_routed_and_exact([&] {
    must(cublasCgemm3mStridedBatched(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), kSide, 0, b(),
                                     kSide, 0, &kBeta, c(), kSide, 0, 1));
  });
}

// A strided y makes it a product with one row, whose B is the adjoint.
TEST_F(ComplexCalls, AsMatrixVectorProducts) {
  for (const bool row_major : {false, true}) {
    const int step = row_major ? kSide : 1;
    const int next = row_major ? 1 : kSide;
    const auto call = [&] {
      must(cublasCgemvStridedBatched(handle_.get(), kAdjoint, kSide, kSide, &kAlpha, row_major ? a_transposed() : a(),
                                     kSide, 0, b(), step, next, &kBeta, c(), step, next, kSide));
    };
    expect_routed_and_exact(call, row_major);
  }
}

TEST_F(ComplexCalls, ByCublasLtInEitherOrder) {
  for (const cublasLtOrder_t order : {CUBLASLT_ORDER_COL, CUBLASLT_ORDER_ROW}) {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t layout;
    must(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_C_32F));
    must(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &kAdjoint, sizeof kAdjoint));
    must(cublasLtMatrixLayoutInit(&layout, CUDA_C_32F, kSide, kSide, kSide));
    must(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order));
    const auto call = [&] {
      must(cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle_.get()), &operation, &kAlpha, a(), &layout, b(),
                          &layout, &kBeta, c(), &layout, c(), &layout, nullptr, nullptr, 0, stream_.get()));
    };
    expect_routed_and_exact(call, order == CUBLASLT_ORDER_ROW);
  }
}

TEST_F(ComplexCalls, InAGraphThatReadsItsScalarsWhenItRuns) {
  const auto scalars = upload(std::vector<cuComplex>(2));
  must(cublasSetPointerMode(handle_.get(), CUBLAS_POINTER_MODE_DEVICE));
  const GraphExec exec = instantiate(capture(stream_.get(), [&] {
    must(cublasCgemm_v2(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, scalars.get(), a(), kSide, b(), kSide,
                        scalars.get() + 1, c(), kSide));
  }));
  copy_to_device(scalars.get(), std::array{kAlpha, kBeta}.data(), 2 * sizeof kAlpha);
  expect_routed_and_exact([&] { must(cudaGraphLaunch(exec.get(), stream_.get())); });
}

TEST_F(HopperDoubleComplexCalls, ByThePlain3mExAndLegacyNames) {
  for (const auto gemm : {cublasZgemm_v2, cublasZgemm3m}) {
    expect_routed_and_exact([&] {
      must(gemm(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), kSide, b(), kSide, &kBeta, c(),
                kSide));
    });
  }
  expect_routed_and_exact([&] {
    must(cublasGemmEx(handle_.get(), kAdjoint, kPlain, kSide, kSide, kSide, &kAlpha, a(), CUDA_C_64F, kSide, b(),
                      CUDA_C_64F, kSide, &kBeta, c(), CUDA_C_64F, kSide, CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
  });
  expect_routed_and_exact(
      [&] { cublasZgemm('c', 'n', kSide, kSide, kSide, kAlpha, a(), kSide, b(), kSide, kBeta, c(), kSide); });
}

TEST_F(HopperDoubleComplexCalls, AsMatrixVectorProductsWithScalarsOnTheDevice) {
  const auto scalars = upload(std::vector{kAlpha, kBeta});
  must(cublasSetPointerMode(handle_.get(), CUBLAS_POINTER_MODE_DEVICE));
  expect_routed_and_exact([&] {
    must(cublasZgemvStridedBatched(handle_.get(), kAdjoint, kSide, kSide, scalars.get(), a(), kSide, 0, b(), 1, kSide,
                                   scalars.get() + 1, c(), 1, kSide, kSide));
  });
}

TEST_F(HopperDoubleComplexCalls, ByCublasLtInRowMajorOrder) {
  constexpr cublasLtOrder_t kOrder = CUBLASLT_ORDER_ROW;
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t layout;
  must(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_64F, CUDA_C_64F));
  must(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &kAdjoint, sizeof kAdjoint));
  must(cublasLtMatrixLayoutInit(&layout, CUDA_C_64F, kSide, kSide, kSide));
  must(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &kOrder, sizeof kOrder));
  const auto call = [&] {
    must(cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle_.get()), &operation, &kAlpha, a(), &layout, b(),
                        &layout, &kBeta, c(), &layout, c(), &layout, nullptr, nullptr, 0, stream_.get()));
  };
  expect_routed_and_exact(call, true);
}

}  // namespace
}  // namespace gemmshim::test
