// The tables of how accurate the results were.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/gemmshim/report/cells.h"
#include "tools/gemmshim/report/tables.h"

namespace gemmshim::report {
namespace {

std::vector<Text> comparison_row(std::size_t place, const HotCall& row) {
  const Comparison& comparison = *row.comparison;
  const PairedTimes& times = comparison.times();
  const std::string_view verdict = comparison.verdict();
  const Style style = verdict == "faster" ? Style::good : verdict == "slower" ? Style::caution : Style::plain;
  Text spread{"-"};
  if (times.ratio.count() > 1) {
    spread = {three_digits(comparison.ratio_low()) + "-" + three_digits(comparison.ratio_high()),
              comparison.ratio_low()};
  }
  Text our_error = number_cell(comparison.custom.error);
  if (comparison.faulty_calls > 0) our_error.style = Style::bad;
  return {count_cell(place),
          {row.signature.label()},
          count_cell(comparison.calls),
          time_cell(times.vendor_us.median()),
          time_cell(times.custom_us.median()),
          ratio_cell(times.ratio.median()),
          spread,
          {std::string(verdict), {}, style},
          number_cell(comparison.vendor.error),
          our_error,
          name_cell(comparison.kernels)};
}

bool may_be_lowered_unseen(const HotCall& row) {
  const Signature& call = row.signature;
  return row.unroutable_calls > 0 && call.flops() && call.type.ends_with("32") && call.math_mode.ends_with("tensor_op");
}

void conclude_comparison(const Findings& findings, Section& section) {
  const double saved = findings.auto_saves_us();
  section.say(fmt::format("Compared {} of {}. Mode auto would {} {}, {} of the GPU time in these calls.",
                          findings.compared_calls, counted(findings.calls, "call"), saved < 0 ? "lose" : "save",
                          duration(std::abs(saved)), percent(quotient(std::abs(saved), findings.steady_us()))),
              Style::bold);
  section.say(
      "The spread is from the 10th to the 90th percentile. Errors are the worst call's rms, in "
      "FP32 rounding errors of |A||B|.",
      Style::dim);
  const auto compared_any = [&](auto is_meant) {
    return std::ranges::any_of(findings.hot,
                               [&](const HotCall& row) { return row.comparison && is_meant(row.signature); });
  };
  if (compared_any([](const Signature& call) { return call.type.ends_with("64"); }))
    section.say("For doubles they are in FP64's, against sums in pairs of doubles.", Style::dim);
  if (compared_any([](const Signature& call) { return call.result_type().ends_with("f16"); }))
    section.say("Rounding a result to 16 bits alone makes hundreds of those, on both routes.", Style::dim);
  if (compared_any([](const Signature& call) { return call.level3() == Level3::trsm; }))
    section.say("The error of a TRSM is its residual, in rounding errors of |A||X|.", Style::dim);
  if (findings.faulty_calls == 0 && findings.unchecked_calls == 0) {
    section.say("Every compared result kept the accuracy promise.", Style::good);
  }
}

// Of the shim's own kernels, those whose arithmetic is not what the operands' type suggests.
void explain_our_precisions(const Findings& findings, Section& section) {
  const auto explain = [&](std::string_view precision, const char* meaning) {
    std::uint64_t calls = 0;
    for (const HotCall& row : findings.hot) calls += row.precisions.count_of(precision);
    if (calls > 0) section.say(fmt::format("{} ran in {}: {}", counted(calls, "call"), precision, meaning));
  };
  explain("tf32-fp16",
          "the shim's scaled FP16 product, which keeps TF32's 11 bits and is held to cuBLAS's TF32 error.");
  explain("fp64-residues",
          "the shim's exact INT8 products, guarded to keep FP64's accuracy. GEMMSHIM_PRECISION=fma-only avoids them.");
}

}  // namespace

Section comparison_table(const Subject& subject, std::size_t top) {
  const Findings& findings = subject.findings;
  Section section{"Custom kernels against cuBLAS",
                  {{"#"},
                   {"call", false},
                   {"compared", true, Shown::if_roomy},
                   {"cuBLAS", true, Shown::if_it_fits},
                   {"custom", true, Shown::if_it_fits},
                   {"ratio"},
                   {"spread", true, Shown::if_it_fits},
                   {"verdict", false},
                   {"cuBLAS error"},
                   {"custom error"},
                   {"kernel", false, Shown::if_roomy}}};
  if (findings.compared_calls == 0) {
    const bool tried = std::any_of(findings.processes.begin(), findings.processes.end(),
                                   [](const Process& process) { return process.mode == "compare"; });
    if (tried) section.say("NO CALL WAS COMPARED, so nothing was checked.", Style::bad);
    return section;
  }
  std::size_t signatures = 0;
  std::vector<Text> faults;
  for (std::size_t place = 1; place <= findings.hot.size(); ++place) {
    const HotCall& row = findings.hot[place - 1];
    if (!row.comparison) continue;
    const Comparison& comparison = *row.comparison;
    if (signatures++ < top || comparison.faulty_calls > 0) section.rows.push_back(comparison_row(place, row));
    if (comparison.faulty_calls == 0) continue;
    faults.push_back(
        {fmt::format("FAILED: {} on {}, in {} of {}: {}.", row.signature.label(), comparison.kernels.commonest(),
                     comparison.faulty_calls, counted(comparison.calls, "compared call"), comparison.first_fault),
         {},
         Style::bad});
  }
  note_rest(section, signatures);
  conclude_comparison(findings, section);
  section.notes.insert(section.notes.end(), faults.begin(), faults.end());
  return section;
}

Section audit_table(const Subject& subject, std::size_t top) {
  Section section{"Precision audit",
                  {{"#"},
                   {"call", false},
                   {"calls"},
                   {"ran in", false},
                   {"cuBLAS error", true, Shown::if_it_fits},
                   {"custom error", true, Shown::if_it_fits},
                   {"cause", false},
                   {"set in", false, Shown::if_possible}}};
  std::size_t rows = 0;
  std::uint64_t lowered = 0;
  std::uint64_t restored = 0;
  std::vector<Text> overflows;
  for (std::size_t place = 1; place <= subject.findings.hot.size(); ++place) {
    const HotCall& row = subject.findings.hot[place - 1];
    for (const Lowering& lowering : row.lowerings) {
      (lowering.restored ? restored : lowered) += lowering.calls;
      if (rows++ >= top) continue;
      section.rows.push_back(
          {count_cell(place),
           {row.signature.label()},
           count_cell(lowering.calls),
           lowering.restored ? Text{lowering.precision + ", restored"} : Text{lowering.precision, {}, Style::caution},
           number_cell(lowering.vendor_error),
           number_cell(lowering.custom_error),
           {lowering.cause + (lowering.setting.empty() ? "" : " " + lowering.setting)},
           site_cell(lowering.sites, subject.sites)});
    }
    if (!row.comparison || row.comparison->vendor.nonfinite == 0) continue;
    overflows.push_back({fmt::format("Inf or NaN from finite inputs: cuBLAS made {} in {}, in {}; our kernel made {}.",
                                     row.comparison->vendor.nonfinite, row.signature.label(),
                                     row.precisions.commonest(), row.comparison->custom.nonfinite),
                         {},
                         Style::bad});
  }
  note_rest(section, rows);
  section.notes.insert(section.notes.end(), overflows.begin(), overflows.end());
  if (lowered > 0) {
    section.say(counted(lowered, "FP32 call") + " ran in lower precision. GEMMSHIM_PRECISION=no-tf32 " +
                    "restores FP32 without a rebuild" +
                    (subject.findings.compared_calls > 0 ? "." : "; 'gemmshim compare' shows the error."),
                Style::caution);
  }
  if (restored > 0) section.say("GEMMSHIM_PRECISION kept " + counted(restored, "call") + " in FP32.");
  if (section.notes.empty() && subject.findings.calls > 0) {
    section.say("The log shows no FP32 call in lower precision.");
  }
  explain_our_precisions(subject.findings, section);
  if (std::ranges::any_of(subject.findings.hot, may_be_lowered_unseen)) {
    section.say(
        "The math mode also allowed TF32 in routines that are only logged. Their precision is not known, and "
        "GEMMSHIM_PRECISION does not reach them.",
        Style::caution);
  }
  return section;
}

}  // namespace gemmshim::report
