// NumPy's advanced indexing, in any dtype and rank.
//
// `indices` are broadcast together and index adjacent axes, the first of which is `axis`. Negative
// ones count from the end. CANN 8.1 does not test them, so a forward kernel first passes those of
// the user through `in_range` or `check_bounds`.
#pragma once

#include "launch/kernel.h"

namespace npu {

// The highest rank that aclnn takes.
constexpr int64_t kMostAxes = 8;

// A complex tensor as its parts along a new last axis; any other is itself.
inline Tensor as_reals(const Tensor& x) { return x.reinterpret(real_type(x.dtype)); }

// 0, 1, ... count - 1, as int64.
Tensor positions(int64_t count);

// x[:, ..., indices]. Where `to` is given, the result is written there and has its shape.
Tensor take_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& to = {});

// x[:, ..., indices] = values, which are broadcast. Of repeated indices, any one wins.
Tensor put_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& values);

// x[:, ..., indices] += values, once for every repeat of an index.
Tensor add_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& values);

// The index with negative values counted from the end, for the APIs that take none.
Tensor wrap_negatives(const Tensor& index, int64_t extent);
// The index itself. One outside 0..extent - 1 raises at the next synchronisation.
Tensor in_range(const Tensor& index, int64_t extent);
// The same test for indices of x's axes from `axis` on, which may count from the end.
void check_bounds(const Tensor& x, int64_t axis, const Tensors& indices);

// How many elements of a bool tensor are set. Waits for the stream.
int64_t count_set(const Tensor& mask);
// The coordinates of the `count` set elements, one row each.
Tensor coordinates(const Tensor& mask, int64_t count);
// Each slice along the last axis, so that rows of coordinates can index a tensor.
Tensors columns(const Tensor& rows);

// A value without the leading axes of extent 1 that `rank` has no room for.
Tensor trim_to_rank(Tensor value, int64_t rank);
// The gradient of a value that was trimmed and broadcast, from that of what it was assigned to.
void assign_value_gradient(const Output& value_grad, const Tensor& assigned_grad);

}  // namespace npu
