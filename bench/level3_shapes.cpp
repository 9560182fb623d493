#include "bench/level3_shapes.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "bench/shapes.h"
#include "tools/measure/drawn_level3.h"

namespace gemmshim {
namespace {

Type type_named(char letter) {
  const ProductKind& kind = kind_lettered(letter);
  if (kind.allows_tf32 || is_half(kind.type)) throw std::invalid_argument("the type is not s, d, c or z");
  return kind.type;
}

}  // namespace

Level3Shape parse_level3_shape(const std::string& text) try {
  std::string spaced = text;
  std::ranges::replace(spaced, ':', ' ');
  std::istringstream words(spaced);
  char type = 0;
  char times = 0;
  std::string routine;
  std::string flags;
  int first = 0;
  int second = 0;
  if (!(words >> type >> routine >> flags >> first >> times >> second) || !words.eof() || times != 'x' ||
      std::min(first, second) < 1)
    throw std::invalid_argument("expected ROUTINE:FLAGS:MxN, as in strsm:LLNU:4096x128");
  if (static_cast<double>(std::max(first, second)) > 0x1p28) throw std::invalid_argument("no GPU can hold it");
  const Level3Problem problem = level3_call(routine, type_named(type), flags, first, second, 0);
  return {
      "given",
      {is_rank_update(problem.routine) ? level3_call(routine, problem.type, flags, first, first, second) : problem}};
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument("shape " + text + ": " + error.what());
}

std::vector<Level3Shape> standard_level3_shapes() {
  std::vector<Level3Shape> shapes;
  for (const WideRow& row : wide_rows()) {
    if (row.routine == "gemm") continue;
    shapes.push_back(
        {std::string(row.group), {level3_call(row.routine, row.kind.type, row.flags, row.m, row.n, row.k)}});
  }
  return shapes;
}

std::vector<Level3Shape> random_level3_shapes(std::int64_t count, std::uint64_t seed, Type real) {
  std::vector<Level3Shape> shapes;
  for (std::int64_t i = 0; i < count; ++i) shapes.push_back({"random-level3", draw_level3_call(Random(seed)[i], real)});
  return shapes;
}

}  // namespace gemmshim
