// Each launch lies between two timeline events. CANN's own profiler runs alongside, and writes
// its finer data for msprof.
#include "runtime/profiler.h"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "paddle/phi/api/profiler/trace_event_collector.h"
#include "paddle/phi/core/os_info.h"
#include "runtime/capture.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/hooks.h"

namespace npu {
namespace {

class Timestamp {
 public:
  Timestamp() { CANN_CALL(aclrtCreateEventExWithFlag, &event_, ACL_EVENT_TIME_LINE); }
  ~Timestamp() {
    deferring([&] { CANN_CALL(aclrtDestroyEvent, event_); });
  }
  Timestamp(const Timestamp&) = delete;

  void record(aclrtStream stream) { CANN_CALL(aclrtRecordEvent, event_, stream); }
  void wait() const { CANN_CALL(aclrtSynchronizeEvent, event_); }
  uint64_t nanoseconds_since(const Timestamp& earlier) const {
    float milliseconds = 0;
    CANN_CALL(aclrtEventElapsedTime, &milliseconds, earlier.event_, event_);
    return uint64_t(double(milliseconds) * 1e6);
  }

 private:
  aclrtEvent event_ = nullptr;
};

// A point of a stream whose host time is known.
struct Origin {
  Origin(int on, aclrtStream stream) : device(on) {
    event.record(stream);
    event.wait();
    host_ns = phi::PosixInNsec();
  }
  int device;
  Timestamp event;
  uint64_t host_ns;
};

}  // namespace

struct ProfiledLaunch::Record {
  const char* name;
  aclrtStream stream;
  std::shared_ptr<Origin> origin;
  uint64_t thread = phi::GetCurrentThreadSysId();
  Timestamp before = {}, after = {};
  uint64_t called_ns = 0, returned_ns = 0;
};

namespace {

// A device has only so many events, so records are resolved in batches. A new origin for each
// batch also keeps CANN's float milliseconds precise.
constexpr size_t kMostPending = 4096;

struct Session {
  void resolve() {
    auto records = std::exchange(pending, {});
    origins.clear();
    for (auto& record : records) {
      activate(record->origin->device);
      record->after.wait();
      uint64_t start =
          record->origin->host_ns + record->before.nanoseconds_since(record->origin->event);
      uint64_t end = start + record->after.nanoseconds_since(record->before);
      ++last_id;
      calls.emplace_back(record->name, record->called_ns, record->returned_ns, getpid(),
                         record->thread, last_id, 0);
      runs.emplace_back(record->name, phi::TracerEventType::Kernel, start, end,
                        record->origin->device, 0,
                        stream_ids.emplace(record->stream, stream_ids.size()).first->second,
                        last_id, phi::KernelEventInfo{});
      record.reset();
    }
  }

  std::mutex mutex;
  std::map<aclrtStream, std::shared_ptr<Origin>> origins;
  std::map<aclrtStream, uint64_t> stream_ids;
  std::vector<std::unique_ptr<ProfiledLaunch::Record>> pending;
  std::vector<phi::RuntimeTraceEvent> calls;
  std::vector<phi::DeviceTraceEvent> runs;
  uint32_t last_id = 0;
  aclprofConfig* config = nullptr;
};

Session& session = *new Session;

void start() {
  flush();
  uint32_t device = selected_device();
  activate(device);
  const char* setting = std::getenv("FLAGS_npu_profiling_dir");
  std::string folder = setting && *setting ? setting : "ascend_profiling";
  CANN_CALL(aclprofInit, folder.c_str(), folder.size());
  uint64_t kinds = ACL_PROF_ACL_API | ACL_PROF_TASK_TIME | ACL_PROF_AICORE_METRICS |
                   ACL_PROF_AICPU | ACL_PROF_HCCL_TRACE;
  session.config =
      CANN(aclprofCreateConfig)(&device, 1, ACL_AICORE_PIPE_UTILIZATION, nullptr, kinds);
  try {
    if (!session.config) raise_status(ACL_ERROR_INVALID_PARAM, "aclprofCreateConfig");
    CANN_CALL(aclprofStart, session.config);
  } catch (...) {
    if (session.config) CANN(aclprofDestroyConfig)(std::exchange(session.config, nullptr));
    CANN(aclprofFinalize)();
    throw;
  }
  profiling = true;
}

void stop() {
  flush();
  if (!profiling.exchange(false)) return;
  std::lock_guard lock(session.mutex);
  deferring([] { session.resolve(); });
  CANN_CALL(aclprofStop, session.config);
  CANN_CALL(aclprofDestroyConfig, std::exchange(session.config, nullptr));
  check(CANN(aclprofFinalize)(), "aclprofFinalize");
}

C_Status collect(C_Profiler profiler, uint64_t, void*) {
  auto* collector = reinterpret_cast<phi::TraceEventCollector*>(profiler);
  std::lock_guard lock(session.mutex);
  for (auto& call : std::exchange(session.calls, {})) collector->AddRuntimeEvent(std::move(call));
  for (auto& run : std::exchange(session.runs, {})) collector->AddDeviceEvent(std::move(run));
  return C_SUCCESS;
}

}  // namespace

void ProfiledLaunch::begin(const char* name, int device, aclrtStream stream) {
  if (capturing) return;
  std::lock_guard lock(session.mutex);
  if (session.pending.size() >= kMostPending) {
    session.resolve();
    activate(device);
  }
  std::shared_ptr<Origin>& origin = session.origins[stream];
  if (!origin) origin = std::make_shared<Origin>(device, stream);
  std::unique_ptr<Record> record(new Record{name, stream, origin});
  record->called_ns = phi::PosixInNsec();
  record->before.record(stream);
  record_ = record.release();
}

void ProfiledLaunch::end() noexcept {
  deferring([&] {
    std::unique_ptr<Record> record(record_);
    record->after.record(record->stream);
    record->returned_ns = phi::PosixInNsec();
    std::lock_guard lock(session.mutex);
    session.pending.push_back(std::move(record));
  });
}

void install_profiler_hooks(C_DeviceInterface& hooks) {
  auto nothing = [](C_Profiler, void*) { return C_SUCCESS; };
  hooks.profiler_initialize = [](C_Profiler, void**) { return C_SUCCESS; };
  hooks.profiler_finalize = hooks.profiler_prepare_tracing = nothing;
  hooks.profiler_start_tracing = [](C_Profiler, void*) { return raising(start); };
  hooks.profiler_stop_tracing = [](C_Profiler, void*) { return raising(stop); };
  hooks.profiler_collect_trace_data = collect;
}

}  // namespace npu
