// Paddle's CUDAGraph hooks, over CANN's aclmdlRI capture.
#include "runtime/capture.h"

#include "cann/types/error.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/hooks.h"
#include "runtime/trace.h"

namespace npu {

void refuse_in_capture(int device, aclrtStream stream, const char* what) {
  Graph* graph = capturing;
  if (graph && graph->device == device && (!stream || stream == graph->stream)) {
    cann::fail<std::runtime_error>(what,
                                   " cannot be captured in a graph; do it before "
                                   "capture_begin or after capture_end");
  }
}

#ifdef NPU_PADDLE_HAS_GRAPHS

namespace {

C_Status begin(C_Device device, C_Stream stream, C_StreamCaptureMode mode) {
  return raising([&] {
    flush();
    activate(device->id);
    CANN_CALL(aclmdlRICaptureBegin, stream, aclmdlRICaptureMode(mode));  // They number alike.
    capturing = new Graph{device->id, stream};
  });
}

C_Status end(C_Device device, C_Stream stream, C_CudaGraph* result) {
  return raising([&] {
    flush();
    std::unique_ptr<Graph> graph(capturing.exchange(nullptr));
    activate(device->id);
    CANN_CALL(aclmdlRICaptureEnd, stream, &graph->model);
    *result = reinterpret_cast<C_CudaGraph>(graph.release());
  });
}

C_Status status_of(C_Device device, C_Stream stream, C_StreamCaptureStatus* status,
                   unsigned long long*, C_CudaGraph*, C_CudaGraphNode*, void**, size_t*) {
  return raising([&] {
    activate(device->id);
    aclmdlRICaptureStatus found = ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    aclmdlRI model = nullptr;
    CANN_CALL(aclmdlRICaptureGetInfo, stream, &found, &model);
    if (status) *status = C_StreamCaptureStatus(found);
  });
}

C_Status replay(C_Device device, C_GraphExec graph, C_Stream stream) {
  return raising([&] {
    refuse_in_capture(device->id, stream, "a replay");
    flush();
    activate(device->id);
    raise_deferred();
    trace::record(trace::Event::Launch, "aclmdlRIExecuteAsync");
    CANN_CALL(aclmdlRIExecuteAsync, reinterpret_cast<Graph*>(graph)->model, stream);
  });
}

// A replay may still be running.
C_Status destroy(C_CudaGraph handle) {
  std::unique_ptr<Graph> graph(reinterpret_cast<Graph*>(handle));
  if (!is_open(graph->device)) return C_SUCCESS;
  deferring([&] { synchronize_device(graph->device); });
  return deferring([&] { CANN_CALL(aclmdlRIDestroy, graph->model); });
}

}  // namespace

void install_capture_hooks(C_DeviceInterface& hooks) {
  hooks.cuda_stream_begin_capture = begin;
  hooks.cuda_stream_end_captrue = end;
  hooks.cuda_stream_capture_info = status_of;
  hooks.cuda_graph_launch = replay;
  hooks.cuda_graph_destroy = destroy;
  // CANN's model is the graph and its executable form in one.
  hooks.cuda_graph_instantiate = [](C_GraphExec* executable, C_CudaGraph* graph, void**, char*,
                                    size_t) {
    *executable = reinterpret_cast<C_GraphExec>(*graph);
    return C_SUCCESS;
  };
  hooks.cuda_graph_exec_destroy = [](C_GraphExec) { return C_SUCCESS; };
  // Paddle asks only to skip a graph of no nodes, which CANN runs like any other.
  hooks.cuda_graph_get_nodes = [](C_CudaGraph, C_CudaGraphNode*, size_t* count) {
    *count = 1;
    return C_SUCCESS;
  };
  hooks.get_parameter_setter_for_exec_graph = [](C_CudaGraph, C_GraphHookManager* setters) {
    *setters = {};
    return C_SUCCESS;
  };
  // Paddle wants BLAS handles before a capture, and never uses them.
  hooks.init_blas_handle = [](C_Device device, C_BLASHandle* handle, C_Stream) {
    *handle = reinterpret_cast<C_BLASHandle>(device);
    return C_SUCCESS;
  };
  hooks.init_blaslt_handle = [](C_Device device, C_BLASLtHandle* handle) {
    *handle = reinterpret_cast<C_BLASLtHandle>(device);
    return C_SUCCESS;
  };
  hooks.destroy_blaslt_handle = [](C_Device, C_BLASLtHandle) { return C_SUCCESS; };
  hooks.destroy_blas_handle = [](C_Device, C_BLASHandle) { return C_SUCCESS; };
}

#else

void install_capture_hooks(C_DeviceInterface&) {}

#endif

}  // namespace npu
