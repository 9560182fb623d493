// Makes calls through the preloaded library, and fails a test whose calls did not go to the kernel that it is for.
#pragma once

#include <gtest/gtest.h>

#include <optional>

#include "tests/gpu/contract/graphs.h"
#include "tests/gpu/level3/cases.h"
#include "tests/gpu/level3/host_matrix.h"
#include "tools/measure/cublas.h"

namespace gemmshim::test {

// A kernel, and the real type whose calls and complex calls it gets.
struct Subject {
  std::string_view kernel;
  Type real;
};

inline std::ostream& operator<<(std::ostream& out, const Subject& subject) {
  return out << subject.kernel << (subject.real == Type::f32 ? "_fp32" : "_fp64");
}

inline constexpr Subject kFmaSubject{"level3_fma", Type::f32};
inline constexpr Subject kDoubleFmaSubject{"level3_fma", Type::f64};
inline constexpr Subject kSplitSubject{"level3_split", Type::f32};
inline constexpr Subject kResidueSubject{"level3_residues", Type::f64};

// level3_fma takes what is too small for the other two kernels, but a test with "Heavy" in its suite's name must have
// had a call on its own.
class Level3Test : public testing::TestWithParam<Subject> {
 protected:
  void TearDown() override;

  static bool has_doubles() { return is_double(GetParam().real); }
  static Type complex_type() { return has_doubles() ? Type::c64 : Type::c32; }
  static bool takes_residues() { return GetParam().kernel == kResidueSubject.kernel; }

  // Those of cases.h. Large calls take long to judge, so only FP32 gets them with all their flags, and FP64
  // one of each routine. With residues that is real at the sizes where real ones gain, and else complex.
  static std::vector<Level3Case> every_case(const Sizes& sizes);
  static std::vector<Level3Case> case_of_each_routine(const Sizes& sizes, int variant = 0);

  // Sizes that reach the kernel. Residues need larger ones than split products do.
  static Sizes large(const Sizes& for_others = kSplit, const Sizes& for_residues = kResidues) {
    return takes_residues() ? for_residues : for_others;
  }

  void enqueue(const Level3Problem& problem);

  // Each of these restores the output and makes the call.
  HostMatrix result_of(Level3Operands& operands);
  static HostMatrix result_of(Level3Operands& operands, const GraphExec& graph);
  void expect_right(Level3Operands& operands, std::optional<DataKind> kind = std::nullopt);
  void expect_right(const Level3Case& call, const Data& data = {});

  // Holds the result of `call` to the promise, against cuBLAS's on the same operands and by default for the kind of
  // their family. Nothing else may be written.
  static void expect_right(Level3Operands& operands, const std::function<void()>& call, std::optional<DataKind> kind);

  [[nodiscard]] Graph graph_of(const Level3Problem& problem);

  static Cublas& vendor();

 private:
  [[nodiscard]] static cublasMath_t math_mode();

  Cublas shim_{Door::preloaded, math_mode()};
  std::size_t calls_ = 0;
};

#define GEMMSHIM_ON_SUBJECTS(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())

// No small call reaches residues.
#define GEMMSHIM_FOR_SMALL_CALLS(Suite) GEMMSHIM_ON_SUBJECTS(Suite, kFmaSubject, kSplitSubject, kDoubleFmaSubject)
#define GEMMSHIM_ON_EACH_KERNEL(Suite) \
  GEMMSHIM_ON_SUBJECTS(Suite, kFmaSubject, kSplitSubject, kDoubleFmaSubject, kResidueSubject)

}  // namespace gemmshim::test
