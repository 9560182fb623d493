#include "shim/cublas/lt_descriptors.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "shim/cublas/library.h"

namespace gemmshim {
namespace {

// cuBLAS 13.11 numbers its attributes up to 41.
constexpr int kAttributeLimit = 64;

// CUBLASLT_MATRIX_LAYOUT_BATCH_MODE and CUBLASLT_BATCH_MODE_GROUPED, which older headers lack.
constexpr int kBatchModeAttribute = 8;
constexpr std::uint32_t kGroupedBatchMode = 2;

using AttributeValue = std::array<std::uint64_t, 4>;

template <class... Attributes>
constexpr std::uint64_t set_of(Attributes... attributes) {
  return ((std::uint64_t{1} << attributes) | ...);
}

template <class Descriptor>
struct Kind;

template <>
struct Kind<cublasLtMatmulDesc_t> {
  using Attribute = cublasLtMatmulDescAttributes_t;
  static constexpr std::uint64_t kKnown =
      set_of(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUBLASLT_MATMUL_DESC_POINTER_MODE,
             CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_EPILOGUE,
             CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
             CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
  // With another epilogue cuBLASLt may reject these.
  static constexpr std::uint64_t kKnownWithAux =
      kKnown | set_of(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD,
                      CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE);

  static auto getter(int major) { return GEMMSHIM_CUBLAS(cublasLtMatmulDescGetAttribute, major); }
  static auto destroyer(int major) { return GEMMSHIM_CUBLAS(cublasLtMatmulDescDestroy, major); }
  static void create(int major, cublasLtMatmulDesc_t* fresh) {
    GEMMSHIM_CUBLAS(cublasLtMatmulDescCreate, major)(fresh, CUBLAS_COMPUTE_32F_PEDANTIC, CUDA_R_32F);
  }
};

template <>
struct Kind<cublasLtMatrixLayout_t> {
  using Attribute = cublasLtMatrixLayoutAttribute_t;
  static constexpr std::uint64_t kKnown =
      set_of(CUBLASLT_MATRIX_LAYOUT_TYPE, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_MATRIX_LAYOUT_ROWS,
             CUBLASLT_MATRIX_LAYOUT_COLS, CUBLASLT_MATRIX_LAYOUT_LD, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
             CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);

  static auto getter(int major) { return GEMMSHIM_CUBLAS(cublasLtMatrixLayoutGetAttribute, major); }
  static auto destroyer(int major) { return GEMMSHIM_CUBLAS(cublasLtMatrixLayoutDestroy, major); }
  static void create(int major, cublasLtMatrixLayout_t* fresh) {
    GEMMSHIM_CUBLAS(cublasLtMatrixLayoutCreate, major)(fresh, CUDA_R_32F, 1, 1, 1);
  }
};

template <class Descriptor>
class Reader {
 public:
  Reader(int major, Descriptor descriptor) : get_(Kind<Descriptor>::getter(major)), descriptor_(descriptor) {}

  bool read(int attribute, void* value, std::size_t bytes) const { return get(attribute, value, bytes, nullptr); }

  template <class Value>
  bool read(int attribute, Value& value) const {
    return read(attribute, &value, sizeof value);
  }

  // 0 if there is no such attribute.
  [[nodiscard]] std::size_t size_of(int attribute) const {
    std::size_t needed = 0;
    return get(attribute, nullptr, 0, &needed) ? needed : 0;
  }

 private:
  bool get(int attribute, void* value, std::size_t bytes, std::size_t* written) const {
    const auto id = static_cast<typename Kind<Descriptor>::Attribute>(attribute);
    return get_(descriptor_, id, value, bytes, written) == CUBLAS_STATUS_SUCCESS;
  }

  decltype(Kind<Descriptor>::getter(0)) get_;
  Descriptor descriptor_;
};

template <class Value, class Descriptor>
std::optional<Value> read_attribute(int major, Descriptor descriptor, int attribute) {
  Value value{};
  return descriptor != nullptr && Reader(major, descriptor).read(attribute, value) ? std::optional(value)
                                                                                   : std::nullopt;
}

// The attributes that the loaded cuBLASLt has, as a fresh descriptor holds them.
struct Defaults {
  struct Attribute {
    int id;
    std::size_t bytes;
    AttributeValue value;
  };
  std::array<Attribute, kAttributeLimit> found{};
  std::size_t count = 0;

  [[nodiscard]] std::span<const Attribute> attributes() const { return {found.data(), count}; }
};

// Null if memory has run out.
template <class Descriptor>
const Defaults* defaults_of(int major) {
  static constinit std::array<std::atomic<const Defaults*>, kCublasMajors.size()> published{};
  std::atomic<const Defaults*>& slot = published[index_of_major(major)];
  const Defaults* known = slot.load(std::memory_order_acquire);
  if (known != nullptr) return known;

  Descriptor fresh = nullptr;
  Kind<Descriptor>::create(major, &fresh);
  if (fresh == nullptr) return nullptr;
  auto* defaults = new (std::nothrow) Defaults;
  const Reader reader(major, fresh);
  for (int id = 0; defaults != nullptr && id < kAttributeLimit; ++id) {
    Defaults::Attribute attribute{id, reader.size_of(id), {}};
    const bool readable = attribute.bytes != 0 && attribute.bytes <= sizeof attribute.value &&
                          reader.read(id, attribute.value.data(), attribute.bytes);
    if (readable) defaults->found[defaults->count++] = attribute;
  }
  Kind<Descriptor>::destroyer(major)(fresh);
  if (slot.compare_exchange_strong(known, defaults, std::memory_order_acq_rel)) return defaults;
  delete defaults;
  return known;
}

template <class Descriptor>
[[gnu::noinline]] bool others_are_default(int major, Descriptor descriptor, std::uint64_t known) {
  const Defaults* defaults = defaults_of<Descriptor>(major);
  const Reader reader(major, descriptor);
  return defaults != nullptr && std::ranges::all_of(defaults->attributes(), [&](const Defaults::Attribute& attribute) {
           if ((known & set_of(attribute.id)) != 0) return true;
           AttributeValue value{};
           return reader.read(attribute.id, value.data(), attribute.bytes) && value == attribute.value;
         });
}

}  // namespace

std::optional<LtOperation> read_descriptor(int major, cublasLtMatmulDesc_t descriptor) {
  if (descriptor == nullptr) return std::nullopt;
  const Reader reader(major, descriptor);
  LtOperation operation;
  bool read = reader.read(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, operation.compute_type) &&
              reader.read(CUBLASLT_MATMUL_DESC_SCALE_TYPE, operation.scale_type) &&
              reader.read(CUBLASLT_MATMUL_DESC_POINTER_MODE, operation.pointer_mode) &&
              reader.read(CUBLASLT_MATMUL_DESC_TRANSA, operation.transa) &&
              reader.read(CUBLASLT_MATMUL_DESC_TRANSB, operation.transb) &&
              reader.read(CUBLASLT_MATMUL_DESC_EPILOGUE, operation.epilogue) &&
              reader.read(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, operation.sm_count_target);
  if (read && (static_cast<std::uint32_t>(operation.epilogue) & CUBLASLT_EPILOGUE_BIAS) != 0) {
    read = reader.read(CUBLASLT_MATMUL_DESC_BIAS_POINTER, operation.bias) &&
           reader.read(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, operation.bias_stride) &&
           reader.read(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, operation.bias_type);
  }
  if (read && writes_aux(operation.epilogue)) {
    read = reader.read(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, operation.aux.data) &&
           reader.read(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, operation.aux.ld) &&
           reader.read(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, operation.aux.stride) &&
           reader.read(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, operation.aux_type);
  }
  return read ? std::optional(operation) : std::nullopt;
}

std::optional<LtLayout> read_descriptor(int major, cublasLtMatrixLayout_t descriptor) {
  if (descriptor == nullptr) return std::nullopt;
  const Reader reader(major, descriptor);
  LtLayout layout;
  const bool read = reader.read(CUBLASLT_MATRIX_LAYOUT_TYPE, layout.type) &&
                    reader.read(CUBLASLT_MATRIX_LAYOUT_ORDER, layout.order) &&
                    reader.read(CUBLASLT_MATRIX_LAYOUT_ROWS, layout.rows) &&
                    reader.read(CUBLASLT_MATRIX_LAYOUT_COLS, layout.columns) &&
                    reader.read(CUBLASLT_MATRIX_LAYOUT_LD, layout.ld) &&
                    reader.read(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, layout.batch) &&
                    (layout.batch == 1 || reader.read(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.stride));
  std::uint32_t batch_mode = 0;
  layout.grouped =
      read && layout.rows == 0 && reader.read(kBatchModeAttribute, batch_mode) && batch_mode == kGroupedBatchMode;
  return read ? std::optional(layout) : std::nullopt;
}

std::optional<ComputeType> compute_type_of(int major, cublasLtMatmulDesc_t descriptor) {
  return read_attribute<ComputeType>(major, descriptor, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
}

std::optional<Type> data_type_of(int major, cublasLtMatrixLayout_t descriptor) {
  return read_attribute<Type>(major, descriptor, CUBLASLT_MATRIX_LAYOUT_TYPE);
}

std::optional<std::int64_t> ld_of(int major, cublasLtMatrixLayout_t descriptor) {
  return read_attribute<std::int64_t>(major, descriptor, CUBLASLT_MATRIX_LAYOUT_LD);
}

bool has_only_known_attributes(int major, cublasLtMatmulDesc_t descriptor, LtEpilogue epilogue) {
  using Operation = Kind<cublasLtMatmulDesc_t>;
  return others_are_default(major, descriptor, writes_aux(epilogue) ? Operation::kKnownWithAux : Operation::kKnown);
}

bool has_only_known_attributes(int major, cublasLtMatrixLayout_t descriptor) {
  return others_are_default(major, descriptor, Kind<cublasLtMatrixLayout_t>::kKnown);
}

PedanticDescriptor::PedanticDescriptor(int major, cublasLtMatmulDesc_t original) : major_(major) {
  const Defaults* defaults = defaults_of<cublasLtMatmulDesc_t>(major);
  if (defaults == nullptr) return;
  Kind<cublasLtMatmulDesc_t>::create(major, &copy_);
  const Reader reader(major, original);
  for (const Defaults::Attribute& attribute : defaults->attributes()) {
    AttributeValue value{};
    if (attribute.id == CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) continue;
    if (!reader.read(attribute.id, value.data(), attribute.bytes) || value == attribute.value) continue;
    const auto id = static_cast<cublasLtMatmulDescAttributes_t>(attribute.id);
    GEMMSHIM_CUBLAS(cublasLtMatmulDescSetAttribute, major)(copy_, id, value.data(), attribute.bytes);
  }
}

PedanticDescriptor::~PedanticDescriptor() {
  if (copy_ != nullptr) Kind<cublasLtMatmulDesc_t>::destroyer(major_)(copy_);
}

}  // namespace gemmshim
