#include "shim/cupti/ledger.h"

#include <gtest/gtest.h>

namespace gemmshim {
namespace {

TEST(KernelLedger, CountsEachLaunchOfACapturedCallOnceThoughItBeginsWithAMemset) {
  constexpr CallId kCall{7};
  constexpr std::uint64_t kMemset = 1;
  KernelLedger ledger;
  for (const std::uint64_t node : {kMemset, kMemset + 1, kMemset + 2}) {
    ledger.captured(kCall, node);
    ledger.cloned(node, 10 + node);
    ledger.cloned(node, 20 + node);
  }
  for (const std::uint64_t executable : {10, 20, 10}) {
    ledger.ran({.node = executable + kMemset + 1, .ns = 100});
    ledger.ran({.node = executable + kMemset + 2, .ns = 10});
  }
  const GpuSum sum = ledger.take_sums().replays.at(kCall);
  EXPECT_EQ(sum.count, 3);
  EXPECT_EQ(sum.ns, 330);
}

}  // namespace
}  // namespace gemmshim
