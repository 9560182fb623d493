// What calls must share to make one row of a report, and the work that one such call does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "kernels/problem/level3.h"
#include "tools/gemmshim/logs/parsed_record.h"

namespace gemmshim::report {

using LeadingDimensions = std::array<std::int64_t, 3>;  // of A, B and the result; 0 if the log has none

struct Signature {
  std::optional<std::int64_t> m;
  std::optional<std::int64_t> n;
  std::optional<std::int64_t> k;
  std::optional<std::int64_t> batch;
  std::optional<std::int64_t> groups;
  std::optional<std::int64_t> multiply_adds;  // of all groups; the sizes are those of one
  std::optional<double> logged_flops;         // of an `other_call`, as are the next five
  std::optional<double> logged_bytes;
  std::string op;
  std::string side;
  std::string uplo;
  std::string diag;
  std::string fn;
  std::string transa;
  std::string transb;
  std::string type;  // of A, or of x
  std::string c_type;
  std::string epilogue;
  std::string math_mode;
  std::string compute_type;
  bool other = false;  // an `other_call`, which is numbered apart, and may or may not have a route

  void read(const ParsedRecord& call);
  bool operator==(const Signature&) const = default;

  [[nodiscard]] bool is_product() const { return !other && (m || groups); }
  // Up to 256^3, which cannot fill a large GPU.
  [[nodiscard]] bool is_small() const { return flops() && flops() <= 2.0 * 256 * 256 * 256; }
  [[nodiscard]] const std::string& result_type() const { return c_type.empty() ? type : c_type; }
  [[nodiscard]] bool is_pedantic() const { return math_mode == "pedantic" || compute_type.ends_with("pedantic"); }
  [[nodiscard]] std::optional<Level3> level3() const { return level3_named(op); }
  // How many are summed into one entry of the result. Empty for TRSM, whose error no such count bounds.
  [[nodiscard]] std::optional<double> terms() const;
  // Empty where the log does not say enough. Bytes count each operand and the result once.
  [[nodiscard]] std::optional<double> flops() const;
  [[nodiscard]] std::optional<double> bytes() const;

  [[nodiscard]] std::string routine() const;  // "Sgemm" for cublasSgemm_v2
  [[nodiscard]] std::string shape() const;    // "TN 512x64x768 *12 bias", "LLNU 512x64", "n=1000", or empty
  [[nodiscard]] std::string label() const { return shape().empty() ? routine() : routine() + " " + shape(); }
};

int bytes_per_entry(std::string_view type);  // 0 if unknown

struct SignatureHash {
  std::size_t operator()(const Signature& signature) const;
};

}  // namespace gemmshim::report
