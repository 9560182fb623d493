// Where the benchmark's shapes come from. Bad text throws std::invalid_argument.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reference/product_kinds.h"
#include "tools/measure/drawn_shapes.h"

namespace gemmshim {

// "[TN:]MxNxK[xBATCH]", or "N" for a cube.
Shape parse_shape(std::string_view text);

// Lines of group,transa,transb,m,n,k,batch,pad after that header. `pad` is added to every leading dimension.
// A further column may give the kind, as reference/product_kinds.h names it.
std::vector<Shape> parse_shapes_csv(std::string_view text, std::string_view file_name);

std::vector<Shape> standard_shapes();  // shapes.csv
std::vector<Shape> layer_shapes();     // layers.csv
std::vector<Shape> wide_shapes();      // the products of wide_shapes.csv
std::vector<Shape> square_shapes();    // for the chart

// A line of wide_shapes.csv, which has every routine of level 3 and every kind of product.
struct WideRow {
  std::string_view group, routine, flags;
  const ProductKind& kind;
  std::int64_t m, n, k, batch;
};

std::vector<WideRow> wide_rows();

// By its letter in BLAS, or T for TF32 and B for BF16.
const ProductKind& kind_lettered(char letter);

}  // namespace gemmshim
