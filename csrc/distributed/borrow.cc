#include "distributed/borrow.h"

#include "launch/call.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/backends/event.h"
#include "paddle/phi/backends/stream.h"

namespace npu {
namespace {

void order(const phi::Place& place, aclrtStream earlier, aclrtStream later) {
  if (earlier == later) return;
  phi::stream::Stream first(place, earlier), second(place, later);
  phi::event::Event event;
  event.Init(place);
  event.Record(&first);
  second.WaitEvent(&event);
}

}  // namespace

void with_compute_stream(int device, aclrtStream stream,
                         const std::function<void(aclrtStream)>& body) {
  phi::CustomPlace place("npu", device);
  Call call("collective", phi::DataType::UNDEFINED, *phi::DeviceContextPool::Instance().Get(place),
            nullptr, nullptr);
  order(place, stream, call.stream());
  body(call.stream());
  order(place, call.stream(), stream);
}

}  // namespace npu
