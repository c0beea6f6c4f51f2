#include "launch/launch.h"

#include "launch/call.h"
#include "launch/descriptors.h"
#include "runtime/device.h"
#include "runtime/flush.h"
#include "runtime/status.h"
#include "runtime/trace.h"

namespace npu {
namespace {

void check_phase(aclnnStatus status, const Symbol& phase, const Operands& operands) {
  if (status == ACL_SUCCESS) return;
  std::string tensors;
  for (const Operand& operand : operands.list()) {
    tensors += text(tensors.empty() ? "" : ", ", operand.param->name, "=", operand.passed->dtype,
                    operand.passed->shape);
  }
  raise_status(status, text(phase.name(), "(", tensors, ")"));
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
Tensor allocate_workspace(uint64_t bytes, aclOpExecutor* executor) {
  try {
    return bytes ? empty({int64_t(bytes)}, DType::UInt8) : Tensor();
  } catch (...) {
    CANN(aclDestroyAclOpExecutor)(executor);
    throw;
  }
}

}  // namespace

Tensor launch(Operator& op, const Argument* arguments) {
  std::byte buffer[2048];
  std::pmr::monotonic_buffer_resource memory(buffer, sizeof buffer);
  Operands operands(op.api, arguments, &memory);
  if (operands.results_are_empty()) return operands.first_result();

  const Call& call = Call::current();
  flush();
  activate(call.device());
  raise_deferred();
  PhaseTwo enqueue = find_phase_two(op);
  operands.fit();
  Descriptors descriptors(op.api, arguments, operands, &memory);

  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  check_phase(op.plan(op.phase_one, descriptors.values(), &bytes, &executor), op.phase_one,
              operands);
  Tensor workspace = allocate_workspace(bytes, executor);
  trace::record(trace::Event::Launch, op.api.name);
  check_phase(enqueue(workspace.base, bytes, executor, call.stream()), op.phase_two, operands);

  operands.write_back();
  return operands.first_result();
}

}  // namespace npu
