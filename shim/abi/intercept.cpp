#include "shim/abi/intercept.h"

#include <pthread.h>

#include <atomic>

#include "shim/cublas/describe.h"
#include "shim/cublas/entry.h"
#include "shim/cublas/handles.h"
#include "shim/cublas/library.h"
#include "shim/dispatch.h"

namespace gemmshim {
namespace {

// Other calls have a count of their own.
template <bool kOther>
std::uint64_t next_seq() {
  static constinit std::atomic<std::uint64_t> calls{0};
  const std::uint64_t seq = calls.fetch_add(1, std::memory_order_relaxed) + 1;
  static constinit std::atomic_flag watching_forks;
  if (seq == 1 && !watching_forks.test_and_set()) pthread_atfork(nullptr, nullptr, [] { calls = 0; });
  return seq;
}

// For a function of other_functions.h whose calls nothing would record or change. A legacy one has a status to keep.
void jump_from_now_on(const Site& site, void* function) {
  const bool interposed = next_address(site.symbol, site.major) != cublas_address(site.symbol, site.major);
  if (!interposed) unobserved_function(site.symbol, site.major).store(function, std::memory_order_release);
}

// Out of line, so that a call which takes the shortcut runs little code.
template <class Arguments>
[[gnu::flatten, gnu::noinline]] Status describe_and_dispatch(const Arguments& arguments, const Settings& current,
                                                             const Vendor& vendor, std::uint64_t fingerprint) {
  const Options& options = current.options;
  auto call = describe(vendor.site, arguments);
  if (options.observing() || options.calls != CallRange{})
    call.seq = call.is_other() ? next_seq<true>() : next_seq<false>();
  return dispatch(call, current, vendor, fingerprint);
}

[[gnu::noinline]] Status send_and_record(const Site& site, const OtherArguments& arguments, Sender send,
                                         void* function) {
  OtherCall call = describe(site, arguments);
  call.seq = next_seq<true>();
  Recording recording(settings().options, call, {}, {});
  const Status status = send({.function = function, .needs_status = true});
  recording.finish({}, {}, status);
  return status;
}

void record(const Site& site, HandleChange change, const HandleState& state, std::int64_t began_ns) {
  const Call call{.fn = name(site.symbol), .caller = site.caller, .cublas_major = site.major, .state = state};
  record_handle_event(settings().options, {call, change}, began_ns);
}

Status manage_observed(const Site& site, const Management& management, Sender send, void* function) {
  using enum Management::Kind;
  auto old_mode = management.math_mode;
  if (management.kind == set_math_mode) GEMMSHIM_CUBLAS(cublasGetMathMode, site.major)(*management.handle, &old_mode);
  // Forgotten first, as another thread may get the same address as soon as the handle is gone.
  if (management.kind == destroy) note_workspace(*management.handle, {});
  const std::int64_t began_ns = now_ns();
  const Status status = send({function});
  if (status != CUBLAS_STATUS_SUCCESS) return status;

  HandleState state{.handle = *management.handle};
  if (management.kind == create) record(site, HandleChange::create, state, began_ns);
  if (management.kind == destroy) record(site, HandleChange::destroy, state, began_ns);
  if (management.kind == set_stream) note_workspace(state.handle, {});
  if (management.kind == set_workspace) {
    note_workspace(state.handle, {true, management.workspace, management.workspace_bytes});
  }
  if (old_mode != management.math_mode) {
    state.math_mode = static_cast<MathMode>(management.math_mode);
    record(site, HandleChange::math_mode, state, began_ns);
  }
  return status;
}

void* handle_of(const Management& management) {
  if (management.handle != nullptr) return *management.handle;
  return management.lt_handle != nullptr ? *management.lt_handle : nullptr;
}

}  // namespace

template <class Arguments>
[[gnu::flatten]] Status intercept(const Site& site, const Arguments& arguments, Sender send) noexcept {
  constexpr bool kLevel3 = std::is_same_v<Arguments, Level3Arguments>;
  const Entry entry(site, kLevel3 ? entered_other : entered);
  void* const function = entry.destination();
  if (function == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (entry.nested()) return send({function});
  const Settings& current = settings();
  if (current.shortcut == Shortcut::all_calls) {
    if constexpr (kLevel3) {
      if (arguments.api != Api::legacy) jump_from_now_on(site, function);
    }
    return send({function});
  }
  const Recognition known = current.shortcut == Shortcut::known_calls ? recognise(site, arguments) : Recognition{};
  if (known.forwarded) return send({function});
  return describe_and_dispatch(arguments, current, Vendor{site, function, send}, known.fingerprint);
}

template Status intercept(const Site&, const GemmArguments&, Sender) noexcept;
template Status intercept(const Site&, const GemvArguments&, Sender) noexcept;
template Status intercept(const Site&, const GroupedArguments<int>&, Sender) noexcept;
template Status intercept(const Site&, const GroupedArguments<std::int64_t>&, Sender) noexcept;
template Status intercept(const Site&, const LtArguments&, Sender) noexcept;
template Status intercept(const Site&, const Level3Arguments&, Sender) noexcept;
template Status intercept(const Site&, const ReductionArguments&, Sender) noexcept;

Status intercept(const Site& site, const OtherArguments& arguments, Sender send) noexcept {
  const Entry entry(site, entered_other);
  void* const function = entry.destination();
  if (function == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const bool observing = settings().options.observing();
  // A function that can be routed comes here with a call whose flags are unknown.
  if (!observing && arguments.api != Api::legacy && !level3_form(name(site.symbol))) jump_from_now_on(site, function);
  if (entry.nested() || !observing) return send({function});
  return send_and_record(site, arguments, send, function);
}

Status manage(const Site& site, const Management& management, Sender send) noexcept {
  const Entry entry(site);
  void* const function = entry.destination();
  if (function == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (management.kind == Management::Kind::create) note_environment_of_new_handle();
  const bool observed = !entry.nested() && settings().options.observing() && management.handle != nullptr;
  // Forgotten first, as another thread may get the same address as soon as the handle is gone.
  const std::optional<LastHandle> last = management.kind == Management::Kind::destroy
                                             ? forget_handle(handle_of(management), entry.nested())
                                             : std::nullopt;
  const Status status = observed ? manage_observed(site, management, send, function) : send({function});
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  if (management.kind == Management::Kind::create && !entry.nested()) remember_handle(handle_of(management));
  // An Lt handle owns no device memory, so a program may count on its destruction not to wait.
  if (last) last->give_back(management.lt_handle == nullptr);
  return status;
}

}  // namespace gemmshim
