// The process's one session with CUPTI. Callbacks tell which call launched or captured each kernel, and activity
// records tell how long it ran.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "shim/cupti/ledger.h"
#include "shim/cupti/library.h"

namespace gemmshim {

enum class TraceState : std::uint8_t {
  starting,
  on,
  stopping,
  ended,  // at exit
  not_found,
  in_use,  // by the program's own profiler
  failed,
};

class Tracer {
 public:
  // Needs a current context. Only the first call in a process does anything, and only that one returns true.
  static bool start(int major, const std::string& cublas_path) noexcept;

  // Null before start(). Never destroyed.
  static Tracer* get() noexcept;

  // CUPTI serves one client. The program is about to use it, so we let go of it, or never take it.
  static void give_way() noexcept;

  // Has CUPTI deliver the buffers whose kernels have all finished. It does not wait for the GPU.
  void flush() noexcept;

  // Takes back every buffer, and leaves CUPTI free for another client.
  void stop(TraceState why) noexcept;

  [[nodiscard]] TraceState state() const { return state_; }
  [[nodiscard]] KernelLedger& ledger() { return ledger_; }

 private:
  friend class TraceScope;

  TraceState attach();
  void on_launch(const CUpti_CallbackData& data);
  void on_node(CUpti_CallbackId event, const CUpti_GraphData& data);
  static void on_callback(void* unused, CUpti_CallbackDomain domain, CUpti_CallbackId event, const void* data) noexcept;
  static void on_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) noexcept;

  std::timed_mutex control_;  // over calls into CUPTI; its callbacks never take it
  std::atomic<TraceState> state_{TraceState::starting};
  Cupti cupti_{};
  CUpti_SubscriberHandle subscriber_ = nullptr;
  KernelLedger ledger_;
};

// From begin() to end(), the kernels that this thread launches or captures are one call's.
class TraceScope {
 public:
  // Does nothing unless the tracer is on, or within another scope.
  void begin(CallId call, bool captured) noexcept;
  void end() noexcept;

  // After end(). True if the call's time is `wanted` and can be read from the ledger, which must then be done.
  bool keep(bool wanted) noexcept;

 private:
  friend class Tracer;

  Tracer* tracer_ = nullptr;
  CallId call_;
  std::uint32_t launch_ = 0;  // under way
  bool captured_ = false;
  bool missed_some_ = false;
};

}  // namespace gemmshim
