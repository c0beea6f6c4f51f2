// The two phases of every aclnn operator; generated/emulator_entries.cc calls these.
#pragma once

#include "cann/api.h"
#include "emulator/opbase/descriptors.h"

namespace emu {

// A reference to the call of an operator's own function.
class Planner {
 public:
  template <class Plan>
  Planner(const Plan& plan)
      : plan_(&plan), call_([](const void* p) { return (*static_cast<const Plan*>(p))(); }) {}
  Work operator()() const { return call_(plan_); }

 private:
  const void* plan_;
  Work (*call_)(const void*);
};

// Checks the descriptors against the API's row, then lets the operator check and plan.
aclnnStatus plan(const Api& api, const void* const* descriptors, uint64_t* workspace_size,
                 aclOpExecutor** executor, Planner planner);

aclnnStatus run(const Api& api, void* workspace, uint64_t size, aclOpExecutor* executor,
                aclrtStream stream);

}  // namespace emu
