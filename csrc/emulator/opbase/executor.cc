#include "emulator/opbase/executor.h"

#include "emulator/opbase/arguments.h"
#include "emulator/opbase/scratch.h"
#include "emulator/runtime/device.h"
#include "emulator/runtime/settings.h"

namespace emu {
namespace {

struct Plan {
  const Api* api;
  const Device* device;
  uint64_t workspace_size;
  Work work;
};

// A handle is a number that is never reused, so a spent executor is always recognised.
std::mutex plans_mutex;
auto& plans = *new std::unordered_map<uintptr_t, Plan>;
constexpr uintptr_t kDryHandle = 1;
uintptr_t last_handle = kDryHandle;

bool dry() { return settings().mode == Mode::Dry; }

Plan take(aclOpExecutor* executor) {
  expect(executor, ACLNN_ERR_PARAM_NULLPTR, "the executor is null");
  std::lock_guard lock(plans_mutex);
  auto node = plans.extract(reinterpret_cast<uintptr_t>(executor));
  require(bool(node), "the executor has already been launched or destroyed");
  count_live(Object::Executor, -1);
  return std::move(node.mapped());
}

}  // namespace

aclnnStatus plan(const Api& api, const void* const* descriptors, uint64_t* workspace_size,
                 aclOpExecutor** executor, Planner planner) {
  return reporting(api.name, [&] {
    expect(workspace_size && executor, ACLNN_ERR_PARAM_NULLPTR, "a result pointer is null");
    if (dry()) {
      *workspace_size = 0;
      *executor = reinterpret_cast<aclOpExecutor*>(kDryHandle);
      return;
    }
    maybe_fail(api.name, Moment::PhaseOne);
    expect_initialized();
    const Device& device = Device::current();
    *workspace_size = check_arguments(api, descriptors, device.heap);
    Plan made{&api, &device, *workspace_size, planner()};
    std::lock_guard lock(plans_mutex);
    plans.emplace(++last_handle, std::move(made));
    count_live(Object::Executor, 1);
    *executor = reinterpret_cast<aclOpExecutor*>(last_handle);
  });
}

aclnnStatus run(const Api& api, void* workspace, uint64_t size, aclOpExecutor* executor,
                aclrtStream stream) {
  return reporting(api.name, [&] {
    if (dry()) return;
    Plan taken = take(executor);
    maybe_fail(api.name);
    const Device& device = Device::current();
    require(taken.api == &api, "the executor belongs to ", taken.api->name);
    require(taken.device == &device, "the executor was planned on device ", taken.device->id);
    uint64_t needed = taken.workspace_size;
    expect(workspace || needed == 0, ACLNN_ERR_PARAM_NULLPTR, "the workspace is null");
    require(needed == 0 || (size >= needed && device.heap.holds(workspace, needed)),
            "the workspace must be ", needed, " bytes of device memory");
    char* memory = needed ? host_address(workspace) : nullptr;
    device.stream(stream)->enqueue(api.name, [memory, needed, work = std::move(taken.work)] {
      if (needed) poison(memory, needed);
      ScratchScope scope(memory, needed);
      work();
    });
  });
}

}  // namespace emu

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return emu::guarded(__func__, [&] {
    if (!emu::dry()) emu::take(executor);
  });
}
