// Owns the CANN descriptors of one aclnn call.
#pragma once

#include "launch/operands.h"

namespace npu {

class Descriptors {
 public:
  Descriptors(const Api& api, const Argument* arguments, const Operands& operands);

  // The arguments of the API's first phase.
  const Value* values() const { return values_.data(); }

 private:
  using Handle = std::unique_ptr<const void, void (*)(const void*)>;

  Handle describe(const Param& param, const Argument& argument, const Operand*& next,
                  const Operand* end);

  PerArgument<Value> values_;
  PerArgument<Handle> handles_;
};

}  // namespace npu
