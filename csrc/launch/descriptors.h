// Owns the CANN descriptors of one aclnn call.
#pragma once

#include "launch/operands.h"

namespace npu {

class Descriptors {
 public:
  Descriptors(const Api& api, const Argument* arguments, const Operands& operands,
              std::pmr::memory_resource* memory);

  // The arguments of the API's first phase.
  const Value* values() const { return values_.data(); }

 private:
  using Handle = std::unique_ptr<const void, void (*)(const void*)>;

  Handle describe(const Param& param, const Argument& argument, const Operand*& next,
                  const Operand* end);

  std::pmr::vector<Value> values_;
  std::pmr::vector<Handle> handles_;
};

}  // namespace npu
