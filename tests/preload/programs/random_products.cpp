// Sends a ProductCase through its entry point.
#include <tuple>

#include "tests/preload/programs/lt_descriptors.h"
#include "tests/preload/programs/product_case.h"

namespace gemmshim::test {
namespace {

template <class T>
class Uploaded {
 public:
  Uploaded(const Stored& stored, const ProductCase& p)
      : memory_(converted<T>(stored.memory)),
        first_(memory_.data() + stored.offset),
        array_(items(stored, p.batch)),
        data(p.batching == Batching::pointer_array ? static_cast<void*>(array_.data()) : first_) {}

  [[nodiscard]] std::vector<double> read() const { return converted<double>(memory_.read()); }

 private:
  [[nodiscard]] std::vector<T*> items(const Stored& stored, std::int64_t batch) const {
    std::vector<T*> pointers{first_};
    for (std::int64_t item = 1; item < batch; ++item) pointers.push_back(first_ + item * stored.stride);
    return pointers;
  }

  DeviceArray<T> memory_;
  T* first_;
  DeviceArray<T*> array_;

 public:
  void* const data;
};

template <class T, class Index>
class Sending {
 public:
  Sending(const ProductCase& product, const Session& session, Side side)
      : p(product), session_(session), function_{p.function(), side} {}

  Answer send() {
    cublasSetMathMode(session_.handle, p.math_mode);
    cublasSetPointerMode_v2(session_.handle, pointer_mode());
    const cublasStatus_t status = p.door == Door::lt ? lt() : p.is_legacy() ? legacy() : p.is_gemv() ? gemv() : gemm();
    return {status, d_.read()};
  }

 private:
  [[nodiscard]] cublasPointerMode_t pointer_mode() const {
    return p.device_scalars ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
  }
  [[nodiscard]] const T* scalar(int which) const {
    return (p.device_scalars ? device_scalars_.data() : scalars_.data()) + which;
  }
  [[nodiscard]] static cublasComputeType_t compute_type() {
    return sizeof(T) == sizeof(float) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
  }

  // The signatures differ in what stands for each matrix, and in what follows the last.
  template <class Matrix, class... Sizes>
  cublasStatus_t call(Matrix matrix, std::tuple<Sizes...> sizes, auto... last) {
    const auto arguments = std::tuple_cat(std::tuple(session_.handle), sizes, std::tuple(scalar(0)), matrix(a_, p.a),
                                          matrix(b_, p.b), std::tuple(scalar(1)), matrix(d_, p.d), std::tuple(last...));
    return std::apply([&](auto... each) { return function_.call(each...); }, arguments);
  }

  cublasStatus_t call_batched(auto matrix, auto sizes, auto... last) {
    if (p.batching == Batching::none) return call(matrix, sizes, last...);
    if (p.batching == Batching::pointer_array) return call(matrix, sizes, Index(p.batch), last...);
    const auto strided = [&](const Uploaded<T>& uploaded, const Stored& stored) {
      return std::tuple_cat(matrix(uploaded, stored), std::tuple(stored.stride));
    };
    return call(strided, sizes, Index(p.batch), last...);
  }

  static auto plain(const Uploaded<T>& uploaded, const Stored& stored) {
    return std::tuple(uploaded.data, Index(stored.ld));
  }
  static auto typed(const Uploaded<T>& uploaded, const Stored& stored) {
    return std::tuple(uploaded.data, kDataType<T>, Index(stored.ld));
  }

  cublasStatus_t gemm() {
    const std::tuple sizes(p.transa, p.transb, Index(p.m), Index(p.n), Index(p.k));
    if (p.door == Door::gemm) return call_batched(plain, sizes);
    if (p.door == Door::sgemm_ex) return call(typed, sizes);
    return call_batched(typed, sizes, compute_type(),
                        p.m % 2 == 0 ? CUBLAS_GEMM_DEFAULT : CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  }

  cublasStatus_t gemv() { return call_batched(plain, std::tuple(p.transa, Index(p.a.rows), Index(p.a.columns))); }

  cublasStatus_t legacy() {
    const auto letter = [&](cublasOperation_t op) { return (p.m % 2 == 0 ? "ntcx" : "NTCX")[op]; };
    const auto finish = [&](auto... sizes) {
      function_.call<void>(sizes..., scalars_[0], a_.data, Index(p.a.ld), b_.data, Index(p.b.ld), scalars_[1], d_.data,
                           Index(p.d.ld));
      return function_.legacy_status();
    };
    return p.is_gemv() ? finish(letter(p.transa), Index(p.a.rows), Index(p.a.columns))
                       : finish(letter(p.transa), letter(p.transb), Index(p.m), Index(p.n), Index(p.k));
  }

  struct Layout : LtLayout {
    Layout(const Stored& stored, std::int64_t batch) : LtLayout(kDataType<T>, stored.rows, stored.columns, stored.ld) {
      set(CUBLASLT_MATRIX_LAYOUT_ORDER, stored.row_major ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
      set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(batch));
      set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stored.stride);
    }
  };

  cublasStatus_t lt() {
    const Uploaded<T> c(p.c, p);
    const Uploaded<T> bias(p.bias, p);
    LtOperation operation(compute_type(), kDataType<T>);
    operation.set(CUBLASLT_MATMUL_DESC_TRANSA, p.transa);
    operation.set(CUBLASLT_MATMUL_DESC_TRANSB, p.transb);
    operation.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, pointer_mode());
    operation.set(CUBLASLT_MATMUL_DESC_EPILOGUE, p.epilogue);
    if ((p.epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) {
      operation.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
      operation.set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, p.bias.stride);
    }
    const cublasStatus_t status =
        function_.call(session_.lt_handle, operation.get(), scalar(0), a_.data, Layout(p.a, p.batch).get(), b_.data,
                       Layout(p.b, p.batch).get(), scalar(1), p.c_apart ? c.data : d_.data,
                       Layout(p.c_apart ? p.c : p.d, p.batch).get(), d_.data, Layout(p.d, p.batch).get(), nullptr,
                       nullptr, std::size_t{0}, session_.stream);
    require(cuStreamSynchronize(session_.stream), "the stream");
    return status;
  }

  const ProductCase& p;
  const Session& session_;
  Function function_;
  Uploaded<T> a_{p.a, p}, b_{p.b, p}, d_{p.d, p};
  std::vector<T> scalars_{static_cast<T>(p.alpha), static_cast<T>(p.beta)};
  DeviceArray<T> device_scalars_{scalars_};
};

template <class T>
Answer send_as(const ProductCase& p, const Session& session, Side side) {
  return p.wide ? Sending<T, std::int64_t>(p, session, side).send() : Sending<T, int>(p, session, side).send();
}

}  // namespace

Trial try_product(Dice& dice, const Session& session) {
  const ProductCase p = draw_product(dice, session.largest_size);
  const auto send = p.single ? send_as<float> : send_as<double>;
  constexpr double kGeluTolerance = 1e-3;  // cuBLASLt's tanh is approximate
  const double tolerance = (p.epilogue & CUBLASLT_EPILOGUE_GELU) != 0 ? kGeluTolerance : 0;
  // cuBLASLt 13.1 can take this for a call that changes nothing, though it has a C of its own or an epilogue. It does
  // so only in its kernels for a vector.
  const bool cublas_may_err = p.door == Door::lt && std::min(p.m, p.n) == 1 && p.alpha == 0 && p.beta == 1 &&
                              (p.c_apart || p.epilogue != CUBLASLT_EPILOGUE_DEFAULT);
  return {p.function(),
          p.description(),
          p.valid,
          tolerance,
          p.expected,
          send(p, session, Side::shim),
          send(p, session, Side::cublas),
          cublas_may_err};
}

}  // namespace gemmshim::test
