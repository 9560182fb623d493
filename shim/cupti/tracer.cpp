#include "shim/cupti/tracer.h"

#include <cupti_driver_cbid.h>
#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <new>

#include "shim/cuda/driver.h"

namespace gemmshim {
namespace {

// CUPTI keeps a buffer until all its kernels have finished. Small ones keep a busy GPU's records coming.
constexpr std::size_t kBufferBytes = 64 << 10;
constexpr CUpti_ActivityKind kKernels = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;  // the other kind serialises them

constinit std::atomic<Tracer*> current{nullptr};
constinit std::atomic<bool> tried{false};
constinit std::atomic<bool> program_wants_cupti{false};
constinit thread_local TraceScope* open_scope = nullptr;

// The waiting thread may hold a lock that CUPTI needs, such as the loader's, so its patience has an end.
std::unique_lock<std::timed_mutex> lock_patiently(std::timed_mutex& mutex) {
  return {mutex, std::chrono::system_clock::now() + std::chrono::seconds(5)};
}

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

}  // namespace

bool Tracer::start(int major, const std::string& cublas_path) noexcept {
  if (tried.load(std::memory_order_relaxed) || tried.exchange(true)) return false;
  // A child cannot use its parent's CUDA, and other threads may have held the locks.
  pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
  Tracer* const tracer = current = new (std::nothrow) Tracer;
  if (tracer == nullptr) return true;
  try {
    const std::optional<Cupti> cupti = program_wants_cupti ? std::nullopt : open_cupti(major, cublas_path);
    const std::scoped_lock lock(tracer->control_);
    if (cupti) tracer->cupti_ = *cupti;
    tracer->state_ = program_wants_cupti ? TraceState::in_use : cupti ? tracer->attach() : TraceState::not_found;
  } catch (const std::bad_alloc&) {
    tracer->state_ = TraceState::failed;
  }
  return true;
}

Tracer* Tracer::get() noexcept { return current.load(); }

void Tracer::give_way() noexcept {
  program_wants_cupti = true;
  if (Tracer* tracer = get()) tracer->stop(TraceState::in_use);
}

TraceState Tracer::attach() {
  const RelaxedCapture relaxed;
  const CUptiResult subscribed = cupti_.subscribe(&subscriber_, on_callback, nullptr);
  if (subscribed == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return TraceState::in_use;
  if (subscribed != CUPTI_SUCCESS) return TraceState::failed;

  bool fine = true;
  const auto enable = [&](CUpti_CallbackDomain domain, auto... events) {
    fine = fine && ((cupti_.enable_callback(1, subscriber_, domain, events) == CUPTI_SUCCESS) && ...);
  };
  enable(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
         CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
         CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz, CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
         CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz);
  enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
  if (fine && cupti_.register_buffers(give_buffer, on_buffer) == CUPTI_SUCCESS &&
      cupti_.enable_activity(kKernels) == CUPTI_SUCCESS) {
    return TraceState::on;
  }
  cupti_.unsubscribe(subscriber_);
  return TraceState::failed;
}

void Tracer::flush() noexcept {
  if (state_ != TraceState::on) return;
  const std::scoped_lock lock(control_);
  const RelaxedCapture relaxed;
  if (state_ == TraceState::on) cupti_.flush(0);
}

void Tracer::stop(TraceState why) noexcept {
  const auto lock = lock_patiently(control_);
  if (!lock || state_ != TraceState::on) return;
  state_ = TraceState::stopping;
  const RelaxedCapture relaxed;
  cupti_.disable_activity(kKernels);
  cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti_.unsubscribe(subscriber_);
  state_ = why;
}

void Tracer::on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId event,
                         const void* data) noexcept try {
  Tracer* const tracer = get();
  if (tracer == nullptr) return;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    tracer->on_launch(*static_cast<const CUpti_CallbackData*>(data));
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const void* graph_data = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
    if (graph_data != nullptr) tracer->on_node(event, *static_cast<const CUpti_GraphData*>(graph_data));
  }
} catch (const std::bad_alloc&) {
  if (open_scope != nullptr) open_scope->missed_some_ = true;
}

// It is booked on entry, as its record may come before the launch returns.
void Tracer::on_launch(const CUpti_CallbackData& data) {
  TraceScope* const scope = open_scope;
  if (scope == nullptr || scope->captured_) return;
  scope->launch_ = data.callbackSite == CUPTI_API_ENTER ? data.correlationId : 0;
  if (scope->launch_ != 0) {
    ledger_.launched(scope->call_, scope->launch_);
  } else if (const auto* result = static_cast<const CUresult*>(data.functionReturnValue); result && *result != 0) {
    ledger_.never_runs(data.correlationId);
  }
}

// Instantiating a graph clones its nodes, and the records name the clones.
void Tracer::on_node(CUpti_CallbackId event, const CUpti_GraphData& data) {
  const auto id_of = [&](CUgraphNode node) {
    std::uint64_t id = 0;
    return cupti_.graph_node_id(node, &id) == CUPTI_SUCCESS ? id : 0;
  };
  if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) return ledger_.cloned(id_of(data.originalNode), id_of(data.node));
  TraceScope* const scope = open_scope;
  if (scope == nullptr) return;
  if (scope->captured_) {
    ledger_.captured(scope->call_, id_of(data.node));
  } else {
    ledger_.never_runs(scope->launch_);  // a nested call's replay, made to learn its kernel's name
  }
}

void Tracer::on_buffer(CUcontext /*unused*/, std::uint32_t /*unused*/, std::uint8_t* buffer, std::size_t /*size*/,
                       std::size_t bytes) noexcept {
  Tracer* const tracer = get();
  CUpti_Activity* record = nullptr;
  try {
    while (tracer != nullptr && bytes != 0 && tracer->cupti_.next_record(buffer, bytes, &record) == CUPTI_SUCCESS) {
      if (record->kind != kKernels) continue;
      // CUDA 12.0's form, which later ones extend.
      const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
      const bool timed = kernel.start != 0 && kernel.end > kernel.start;
      tracer->ledger_.ran({kernel.correlationId, kernel.graphNodeId, kernel.name != nullptr ? kernel.name : "",
                           timed ? static_cast<std::int64_t>(kernel.end - kernel.start) : 0});
    }
  } catch (const std::bad_alloc&) {
    // The calls that still wait for these records keep the times of their events.
  }
  std::free(buffer);
}

void TraceScope::begin(CallId call, bool captured) noexcept {
  Tracer* const tracer = Tracer::get();
  if (tracer == nullptr || tracer->state() != TraceState::on || open_scope != nullptr) return;
  tracer_ = tracer;
  call_ = call;
  captured_ = captured;
  open_scope = this;
}

void TraceScope::end() noexcept {
  if (tracer_ == nullptr) return;
  open_scope = nullptr;
  missed_some_ = missed_some_ || tracer_->state() != TraceState::on;
}

bool TraceScope::keep(bool wanted) noexcept {
  if (tracer_ == nullptr || captured_) return false;
  if (wanted && !missed_some_) return true;
  tracer_->ledger_.close(call_);
  return false;
}

}  // namespace gemmshim
