// Fits the tensors of an aclnn call to the API's row in the table.
#pragma once

#include <forward_list>

#include "launch/launch.h"
#include "paddle/utils/small_vector.h"

namespace npu {

// Holds an item for each argument of most calls without touching the heap.
template <class Item>
using PerArgument = paddle::small_vector<Item, 16>;

struct Operand {
  const Param* param;
  const Tensor* given;
  const Tensor* passed;  // `given`, or a copy that the API can take.
};

class Operands {
 public:
  // Lists the tensors that are present, and makes the result if the caller left it out.
  Operands(const Api& api, const Argument* arguments);

  const PerArgument<Operand>& list() const { return list_; }
  bool results_are_empty() const;
  Tensor first_result() const;

  // Widens dtypes that the API lacks, gives 0-d tensors an axis where it wants one, and copies
  // what is on the host, is a view where it takes none, or partly overlaps a result. Falls back
  // where no exact conversion exists.
  void fit();
  // Copies results from the stand-ins that `fit` made.
  void write_back() const;

 private:
  const Tensor* keep(Tensor tensor) { return &kept_.emplace_front(std::move(tensor)); }
  void add(const Param& param, const Tensor* tensor);
  Tensor make_result(const Param& param, const Tensor& spare) const;
  bool fit_as_given() const;
  DType accepted_type(const Operand& operand) const;
  bool overlaps_result(const Operand& input) const;

  const Api& api_;
  PerArgument<Operand> list_;
  std::forward_list<Tensor> kept_;
  DType inexact_;  // A dtype that the API takes, but would compute this call badly in.
};

}  // namespace npu
