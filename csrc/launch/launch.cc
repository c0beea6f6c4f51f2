#include "launch/launch.h"

#include "launch/call.h"
#include "launch/descriptors.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/profiler.h"
#include "runtime/status.h"
#include "runtime/trace.h"
#include "runtime/upload_order.h"

namespace npu {
namespace {

[[noreturn, gnu::cold]] void raise_phase(aclnnStatus status, const Symbol& phase,
                                         const Operands& operands) {
  std::string tensors;
  for (const Operand& operand : operands.list()) {
    tensors += text(tensors.empty() ? "" : ", ", operand.param->name, "=", operand.passed->dtype,
                    operand.passed->shape);
  }
  raise_status(status, text(phase.name(), "(", tensors, ")"));
}

void check_phase(aclnnStatus status, const Symbol& phase, const Operands& operands) {
  if (status != ACL_SUCCESS) raise_phase(status, phase, operands);
}

PhaseTwo find_phase_two(Operator& op) {
  try {
    op.phase_one.as<void*>();
    return op.phase_two.as<PhaseTwo>();
  } catch (const Unavailable& error) {
    fall_back(error.what());
  }
}

// Paddle's allocator reuses the workspace only for later work on the same stream.
void* allocate_workspace(std::shared_ptr<phi::Allocation>& owner, uint64_t bytes,
                         aclOpExecutor* executor) {
  try {
    Tensor memory = empty({int64_t(bytes)}, DType::UInt8);
    owner = memory.holder;
    return memory.base;
  } catch (...) {
    CANN(aclDestroyAclOpExecutor)(executor);
    throw;
  }
}

}  // namespace

Tensor launch(Operator& op, const Argument* arguments) {
  Operands operands(op.api, arguments);
  if (operands.results_are_empty()) return operands.first_result();

  const Call& call = Call::current();
  flush();
  activate(call.device());
  raise_deferred();
  PhaseTwo enqueue = find_phase_two(op);
  operands.fit();
  Descriptors descriptors(op.api, arguments, operands);

  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  check_phase(op.plan(op.phase_one, descriptors.values(), &bytes, &executor), op.phase_one,
              operands);
  std::shared_ptr<phi::Allocation> workspace;
  void* address = bytes ? allocate_workspace(workspace, bytes, executor) : nullptr;
  trace::record(trace::Event::Launch, op.api.name);
  note_launch(call.device(), call.stream());
  {
    ProfiledLaunch profiled(op.api.name, call.device(), call.stream());
    check_phase(enqueue(address, bytes, executor, call.stream()), op.phase_two, operands);
  }

  operands.write_back();
  return operands.first_result();
}

}  // namespace npu
