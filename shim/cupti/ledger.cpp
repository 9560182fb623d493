#include "shim/cupti/ledger.h"

#include <string_view>

namespace gemmshim {

void KernelLedger::launched(CallId call, std::uint32_t launch) {
  const std::scoped_lock lock(mutex_);
  ++accounts_[call].outstanding;
  launches_.put(launch, call);
}

void KernelLedger::never_runs(std::uint32_t launch) {
  const std::scoped_lock lock(mutex_);
  const std::optional<CallId> call = launches_.take(launch);
  if (const auto account = call ? accounts_.find(*call) : accounts_.end(); account != accounts_.end()) {
    --account->second.outstanding;
  }
}

void KernelLedger::captured(CallId call, std::uint64_t node) {
  const std::scoped_lock lock(mutex_);
  nodes_.put(node, {call, node});
}

void KernelLedger::cloned(std::uint64_t original, std::uint64_t node) {
  const std::scoped_lock lock(mutex_);
  if (const std::optional<Node> known = original != 0 ? nodes_.find(original) : std::nullopt) nodes_.put(node, *known);
}

bool KernelLedger::counts_launch(const Node& node) {
  const std::uint64_t call = node.call.seq * 2 + (node.call.other ? 1 : 0);
  const std::optional<std::uint64_t> counting = counting_nodes_.find(call);
  if (!counting) counting_nodes_.put(call, node.original);
  return counting.value_or(node.original) == node.original;
}

void KernelLedger::ran(const KernelRun& kernel) {
  const std::scoped_lock lock(mutex_);
  if (const std::optional<CallId> call = launches_.take(kernel.launch)) {
    const auto account = accounts_.find(*call);
    if (account == accounts_.end()) return;
    --account->second.outstanding;
    account->second.spoiled |= kernel.ns == 0;
    account->second.ns += kernel.ns;
    return;
  }
  if (kernel.ns == 0) return;
  if (const std::optional<Node> node = kernel.node != 0 ? nodes_.find(kernel.node) : std::nullopt) {
    sums_.replays[node->call] += {counts_launch(*node) ? 1U : 0U, kernel.ns};
    return;
  }
  auto named = sums_.kernels.find(std::string_view(kernel.name));
  if (named == sums_.kernels.end()) named = sums_.kernels.emplace(kernel.name, GpuSum{}).first;
  named->second += {1, kernel.ns};
}

KernelLedger::Reading KernelLedger::read(CallId call) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto entry = accounts_.find(call);
  if (entry == accounts_.end()) return {};
  const Account account = entry->second;
  if (account.outstanding > 0) return {.waiting = true};
  accounts_.erase(entry);
  return account.spoiled || account.ns == 0 ? Reading{} : Reading{.ns = account.ns};
}

void KernelLedger::close(CallId call) noexcept {
  const std::scoped_lock lock(mutex_);
  accounts_.erase(call);
}

KernelSums KernelLedger::take_sums() noexcept {
  const std::scoped_lock lock(mutex_);
  return std::exchange(sums_, {});
}

}  // namespace gemmshim
