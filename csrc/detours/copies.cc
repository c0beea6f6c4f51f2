#include "detours/copies.h"

#include "paddle/phi/api/profiler/event_tracing.h"
#include "paddle/phi/backends/device_manager.h"
#include "runtime/hooks.h"
#include "runtime/transfer.h"

namespace paddle::memory {

template <class To, class From>
[[gnu::weak]] void Copy(To, void*, From, const void*, size_t, void*);

}  // namespace paddle::memory

namespace npu {
namespace {

template <class To, class From, auto on_stream, auto blocking>
void copy(To target, void* to, From source, const void* from, size_t bytes, void* stream) {
  constexpr bool kUp = std::is_same_v<From, phi::CPUPlace>,
                 kDown = std::is_same_v<To, phi::CPUPlace>;
  const phi::Place& place = kUp ? phi::Place(target) : source;
  if (!bytes || place.GetDeviceType() != "npu" || (!kUp && !kDown && target != source)) {
    return paddle::memory::Copy(target, to, source, from, bytes, stream);
  }
  phi::RecordEvent profiled(kUp     ? "Memcpy:cpu->npu"
                            : kDown ? "Memcpy:npu->cpu"
                                    : "Memcpy:npu->npu");
  phi::DeviceManager::SetDevice(place);
  if (!stream)
    return (phi::DeviceManager::GetDeviceWithPlace(place)->*blocking)(to, from, bytes, nullptr);
  raising([&] { on_stream(place.GetDeviceId(), stream, to, from, bytes); });
}

template <class To, class From, auto on_stream, auto blocking>
void redirect(Redirections& redirections) {
  redirections.add(reinterpret_cast<void*>(&paddle::memory::Copy<To, From>),
                   reinterpret_cast<void*>(&copy<To, From, on_stream, blocking>));
}

}  // namespace

void redirect_copies(Redirections& redirections) {
  redirect<phi::CustomPlace, phi::CPUPlace, copy_to_device, &phi::Device::MemoryCopyH2D>(
      redirections);
  redirect<phi::CPUPlace, phi::CustomPlace, copy_to_host, &phi::Device::MemoryCopyD2H>(
      redirections);
  redirect<phi::CustomPlace, phi::CustomPlace, copy_on_device, &phi::Device::MemoryCopyD2D>(
      redirections);
}

}  // namespace npu
