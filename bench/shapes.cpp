#include "bench/shapes.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include "reference/layout.h"
#include "shape_files.h"

namespace gemmshim {
namespace {

constexpr std::string_view kHeader = "group,transa,transb,m,n,k,batch,pad";
constexpr std::size_t kColumns = 8;  // and one more for the type, if it is given

std::vector<std::string_view> split(std::string_view text, char separator) {
  constexpr std::string_view kBlanks = " \t\r\"";  // and a cell's quotes
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    std::string_view part = text.substr(start, end - start);
    part.remove_prefix(std::min(part.find_first_not_of(kBlanks), part.size()));
    parts.push_back(part.substr(0, part.find_last_not_of(kBlanks) + 1));
    start = end + 1;
  }
  return parts;
}

std::int64_t number(std::string_view text, int least = 1) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least) {
    throw std::invalid_argument("'" + std::string(text) + "' is not a number from " + std::to_string(least) +
                                " to 2^31 - 1");
  }
  return value;
}

Op op_named(std::string_view letter) {
  if (letter == "N" || letter == "n") return Op::none;
  if (letter == "T" || letter == "t") return Op::transpose;
  if (letter == "C" || letter == "c") return Op::adjoint;
  throw std::invalid_argument("'" + std::string(letter) + "' is not N, T or C");
}

GemmProblem laid_out(const GemmProblem& problem, std::int64_t pad = 0) {
  const auto longest = [&](std::int64_t x, std::int64_t y) { return static_cast<double>((x + pad) * (y + pad)); };
  if (std::max({longest(problem.m, problem.n), longest(problem.m, problem.k), longest(problem.k, problem.n)}) *
          static_cast<double>(problem.batch) >
      0x1p40) {
    throw std::invalid_argument("no GPU can hold it");
  }
  return with_dense_layout(problem, pad);
}

// As a spreadsheet may have saved them: with quotes, spaces or capitals.
bool is_header_or_empty(std::string_view line) {
  auto cells = split(line, ',');
  const auto same_word = [](std::string_view cell, std::string_view word) {
    return std::ranges::equal(cell, word, [](unsigned char x, char y) { return std::tolower(x) == y; });
  };
  if (cells.size() == kColumns + 1 && same_word(cells.back(), "type")) cells.pop_back();
  return std::ranges::all_of(cells, &std::string_view::empty) ||
         std::ranges::equal(cells, split(kHeader, ','), same_word);
}

const ProductKind& kind_named(std::string_view word) {
  if (const ProductKind* kind = find_product_kind(word.empty() ? "f32" : word)) return *kind;
  std::string message = "'" + std::string(word) + "' is not one of";
  for (const ProductKind& kind : kProductKinds) message.append(" ").append(kind.name);
  throw std::invalid_argument(message);
}

Shape parse_row(std::string_view line) {
  const auto cells = split(line, ',');
  if (cells.size() != kColumns && cells.size() != kColumns + 1)
    throw std::invalid_argument("expected " + std::string(kHeader));
  const ProductKind& kind = kind_named(cells.size() > kColumns ? cells.back() : "");
  return {std::string(cells[0]), kind.applied_to(laid_out({.m = number(cells[3]),
                                                           .n = number(cells[4]),
                                                           .k = number(cells[5]),
                                                           .batch = number(cells[6]),
                                                           .a{.op = op_named(cells[1])},
                                                           .b{.op = op_named(cells[2])}},
                                                          number(cells[7], 0)))};
}

}  // namespace

Shape parse_shape(std::string_view text) try {
  const bool has_transposes = text.size() > 2 && text[2] == ':';
  const auto sizes = split(text.substr(has_transposes ? 3 : 0), 'x');
  if (sizes.size() == 2 || sizes.size() > 4) throw std::invalid_argument("expected [TN:]MxNxK[xBATCH]");
  const auto size = [&](std::size_t i) { return number(sizes[sizes.size() == 1 ? 0 : i]); };
  return {"given", laid_out({.m = size(0),
                             .n = size(1),
                             .k = size(2),
                             .batch = sizes.size() == 4 ? size(3) : 1,
                             .a{.op = has_transposes ? op_named(text.substr(0, 1)) : Op::none},
                             .b{.op = has_transposes ? op_named(text.substr(1, 1)) : Op::none}})};
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument("shape " + std::string(text) + ": " + error.what());
}

std::vector<Shape> parse_shapes_csv(std::string_view text, std::string_view file_name) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<Shape> shapes;
  int line_number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++line_number;
    if (line.starts_with('#') || is_header_or_empty(line)) continue;
    try {
      shapes.push_back(parse_row(line));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(std::string(file_name) + ":" + std::to_string(line_number) + ": " + error.what());
    }
  }
  return shapes;
}

std::vector<Shape> standard_shapes() { return parse_shapes_csv(kShapesCsv, "shapes.csv"); }

std::vector<Shape> layer_shapes() { return parse_shapes_csv(kLayersCsv, "layers.csv"); }

const ProductKind& kind_lettered(char letter) {
  constexpr std::array kNames{"f32", "f64", "c32", "c64", "tf32", "bf16"};
  const std::size_t which = std::string_view("SDCZTB").find(static_cast<char>(std::toupper(letter)));
  if (which == std::string_view::npos) throw std::invalid_argument(std::string("no type has the letter ") + letter);
  return kind_named(kNames.at(which));
}

std::vector<WideRow> wide_rows() {
  std::vector<WideRow> rows;
  for (const std::string_view line : split(kWideCsv, '\n')) {
    if (line.empty() || line.starts_with('#') || line.starts_with("group,")) continue;
    const auto cells = split(line, ',');
    rows.push_back({cells.at(0), cells.at(1), cells.at(3), kind_lettered(cells.at(2).at(0)), number(cells.at(4)),
                    number(cells.at(5)), number(cells.at(6), 0), number(cells.at(7))});
  }
  return rows;
}

std::vector<Shape> wide_shapes() {
  std::vector<Shape> shapes;
  for (const auto& [group, routine, flags, kind, m, n, k, batch] : wide_rows()) {
    if (routine != "gemm") continue;
    const Matrix a{.op = op_named(flags.substr(0, 1))};
    const Matrix b{.op = op_named(flags.substr(1))};
    shapes.push_back(
        {std::string(group), kind.applied_to(laid_out({.m = m, .n = n, .k = k, .batch = batch, .a = a, .b = b}))});
  }
  return shapes;
}

std::vector<Shape> square_shapes() {
  std::vector<Shape> shapes;
  for (const std::int64_t n :
       {16, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192}) {
    shapes.push_back({"squares", laid_out({.m = n, .n = n, .k = n})});
  }
  return shapes;
}

}  // namespace gemmshim
