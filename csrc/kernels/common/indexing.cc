#include "kernels/common/indexing.h"

#include "kernels/common/arithmetic.h"

namespace npu {
namespace {

void check_index_type(const Tensor& index) {
  require(index.dtype == DType::Int32 || index.dtype == DType::Int64,
          "an index must be int32 or int64, not ", index.dtype);
}

// The shapes of an indexing, as the caller sees them and as aclnn is given them.
class Selection {
 public:
  Selection(const Tensor& x, int64_t axis, const Tensors& indices) : indices_(indices) {
    int64_t end = axis + indices.size();
    require(!indices.empty() && end <= x.rank(), "a tensor of shape ", x.shape, " cannot take ",
            end, " indices");
    for (const Tensor& index : indices) {
      check_index_type(index);
      index_shape_ = broadcast_shapes(index_shape_, index.shape);
      index_type_ = promote(index_type_, index.dtype);
    }
    Ints before = x.shape.slice(0, axis), after = x.shape.slice(end);
    shape = before + index_shape_ + after;
    require(x.numel() > 0 || shape.product() == 0, "an index is out of range for shape ", x.shape);
    picked_ = index_shape_.empty() ? Ints{1} : index_shape_;
    int64_t rank = before.size() + std::max(picked_.size(), end - axis) + after.size();
    if (rank + is_complex(x.dtype) > kMostAxes) {
      auto merged = [](const Ints& run) { return run.empty() ? run : Ints{run.product()}; };
      before = merged(before), picked_ = merged(picked_), after = merged(after);
    }
    whole_axes_ = before.size();
    passed_source = before + x.shape.slice(axis, end) + after;
    passed_result = before + picked_ + after;
  }

  // An empty tensor stands for a whole axis. Indices of one shape and dtype run on the AI cores.
  Tensors list() const {
    Tensors result(whole_axes_, empty({0}, index_type_));
    for (const Tensor& index : indices_) {
      result.push_back(cast(index, index_type_).expand(index_shape_).reshape(picked_));
    }
    return result;
  }

  Ints shape, passed_source, passed_result;

 private:
  const Tensors& indices_;
  Ints index_shape_, picked_;
  DType index_type_ = DType::Undefined;
  int64_t whole_axes_;
};

Tensor write_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& values,
                bool accumulate) {
  Selection selection(x, axis, indices);
  if (selection.shape.product() == 0) return x;
  Tensor source = cast(values.overlaps(x) ? clone(values) : values, x.dtype);
  source = trim_to_rank(source, selection.shape.size()).expand(selection.shape);
  Tensor target = x.reshape(selection.passed_source);
  aclnn::IndexPutImpl(as_reals(target), selection.list(),
                      as_reals(source.reshape(selection.passed_result)), accumulate, true);
  return target.holder == x.holder ? x : copy(x, target.view(x.shape));
}

}  // namespace

Tensor positions(int64_t count) { return aclnn::Arange(0, count, 1, empty({count}, DType::Int64)); }

Tensor take_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& to) {
  Selection selection(x, axis, indices);
  Tensor result = to ? to : empty(selection.shape, x.dtype);
  if (result.numel() == 0) return result;
  aclnn::Index(as_reals(x.reshape(selection.passed_source)), selection.list(),
               as_reals(result.view(selection.passed_result)));
  return result;
}

Tensor put_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& values) {
  return write_at(x, axis, indices, values, false);
}

Tensor add_at(const Tensor& x, int64_t axis, const Tensors& indices, const Tensor& values) {
  return write_at(x, axis, indices, values, true);
}

Tensor wrap_negatives(const Tensor& index, int64_t extent) {
  check_index_type(index);
  return aclnn::Add(index, index < 0, extent);
}

// aclnnIndexSelect is the one operator whose kernel asserts its bounds. What it finds is not used.
Tensor in_range(const Tensor& index, int64_t extent) {
  check_index_type(index);
  int64_t count = index.numel();
  require(extent > 0 || count == 0, "an index is out of range for an empty axis");
  aclnn::IndexSelect(empty({extent}, DType::Int8), 0, index.reshape({count}),
                     empty({count}, DType::Int8));
  return index;
}

void check_bounds(const Tensor& x, int64_t axis, const Tensors& indices) {
  if (x.numel() == 0) return;
  for (const Tensor& index : indices) {
    int64_t extent = x.size(axis++);
    in_range(wrap_negatives(index, extent), extent);
  }
}

int64_t count_set(const Tensor& mask) {
  if (mask.numel() == 0) return 0;
  Tensor total = empty({}, DType::Int64);
  return item(aclnn::ReduceSum(mask.reshape({-1}), {0}, false, DType::Int64, total)).integer();
}

Tensor coordinates(const Tensor& mask, int64_t count) {
  if (count == 0) return empty({0, mask.rank()}, DType::Int64);
  // aclnn wants room for the coordinates of every element, so a large mask goes in halves.
  constexpr int64_t kMostAtOnce = 1 << 26;
  if (mask.numel() <= kMostAtOnce) {
    return aclnn::Nonzero(mask, empty({mask.numel(), mask.rank()}, DType::Int64))
        .narrow(0, 0, count);
  }
  int64_t axis = 0;
  while (mask.shape[axis] == 1) ++axis;
  const int64_t middle = mask.shape[axis] / 2;
  Tensor result = empty({count, mask.rank()}, DType::Int64), front = mask.narrow(axis, 0, middle);
  const int64_t in_front = count_set(front);
  copy(result.narrow(0, 0, in_front), coordinates(front, in_front));
  Tensor rest = copy(result.slice(0, in_front, count),
                     coordinates(mask.slice(axis, middle, mask.shape[axis]), count - in_front));
  aclnn::Adds(rest.select(1, axis), middle, 1, rest.select(1, axis));
  return result;
}

Tensors columns(const Tensor& rows) {
  Tensors result;
  for (int64_t i = 0; i < rows.size(-1); ++i) result.push_back(rows.select(-1, i));
  return result;
}

Tensor trim_to_rank(Tensor value, int64_t rank) {
  while (value.rank() > rank && value.shape[0] == 1) value = value.view(value.shape.slice(1));
  return value;
}

void assign_value_gradient(const Output& value_grad, const Tensor& assigned_grad) {
  if (assigned_grad.numel() == 0) {
    fill(value_grad.alloc(), 0);
  } else {
    Tensor value(value_grad.shape(), assigned_grad.dtype);
    value_grad.assign(sum_to(assigned_grad, trim_to_rank(value, assigned_grad.rank()).shape));
  }
}

}  // namespace npu
