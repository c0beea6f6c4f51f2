// One row of aclnn_table.json, as the generator lays it out for the plugin and the emulator.
#pragma once

#include <cstdint>

#include "cann/acl.h"
#include "cann/types/dtype.h"

namespace cann {

enum class ParamType : uint8_t {
  Tensor,
  TensorList,
  Scalar,
  ScalarList,
  IntArray,
  FloatArray,
  BoolArray,
  Value,  // Passed by value, or a string.
};

enum class Io : uint8_t { In, Out, InOut };

struct Param {
  bool takes(aclFormat format) const { return format >= 0 && formats >> format & 1; }

  const char* name;
  ParamType type;
  Io io;
  bool optional;
  bool strided;
  uint8_t min_rank;
  uint8_t max_rank;
  DTypes dtypes;
  uint64_t formats;
};

struct Api {
  const char* name;
  const Param* params;
  int count;
  // A comparison: a temporary for its result holds bool.
  bool predicate;
};

struct Widening {
  DType narrow;
  DType wide;
};

// The second phase of every API.
using PhaseTwo = aclnnStatus (*)(void* workspace, uint64_t size, aclOpExecutor*, aclrtStream);

}  // namespace cann
