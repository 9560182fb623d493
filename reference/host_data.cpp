#include "reference/host_data.h"

#include <algorithm>
#include <thread>

#include "reference/family_entries.h"

namespace gemmshim {

template <class T>
std::vector<T> generate(const GemmProblem& problem, Operand operand, const Data& data) {
  const OperandSource source(problem, operand, data);
  const Matrix& matrix = operand == Operand::a   ? problem.a
                         : operand == Operand::b ? problem.b
                         : operand == Operand::c ? problem.c
                                                 : problem.bias;
  const auto element = [format = HalfFormat(matrix.type)](double value) -> T {
    return std::is_integral_v<T> ? format.bits_of(value) : static_cast<T>(value);
  };
  std::vector<T> values(span_of(matrix, source.extent, problem.batch), element(NAN));
  if (values.empty()) return values;

  // Matrices that overlap are written in order, by one thread.
  const bool overlap = problem.batch > 1 && matrix.stride < span_of(matrix, source.extent, 1);
  const std::int64_t columns = source.extent.columns * (matrix.stride == 0 ? 1 : problem.batch);
  constexpr std::size_t kEntriesWorthAThread = 1 << 16;
  const auto threads = static_cast<std::int64_t>(
      overlap ? 1
              : std::min<std::size_t>(values.size() / kEntriesWorthAThread, std::thread::hardware_concurrency()) + 1);
  const auto fill_part = [&](std::int64_t part) {
    for (std::int64_t i = columns * part / threads; i < columns * (part + 1) / threads; ++i) {
      const std::int64_t column = i % source.extent.columns;
      const std::int64_t index = i / source.extent.columns;
      for (std::int64_t row = 0; row < source.extent.rows; ++row) {
        values[offset_of(matrix, row, column, index)] = element(source.at(row, column, index));
      }
    }
  };
  std::vector<std::jthread> workers;
  for (std::int64_t part = 1; part < threads; ++part) workers.emplace_back(fill_part, part);
  fill_part(0);
  workers.clear();
  return values;
}

template std::vector<std::uint16_t> generate(const GemmProblem&, Operand, const Data&);
template std::vector<float> generate(const GemmProblem&, Operand, const Data&);
template std::vector<double> generate(const GemmProblem&, Operand, const Data&);

}  // namespace gemmshim
