#include "kernels/common/foreach.h"

#include "kernels/common/arithmetic.h"
#include "launch/held.h"

namespace npu::foreach {
namespace {

// The tensors of all the lists of one launch, as op-plugin limits them. A result that is the first
// input does not count.
constexpr size_t kMostTensors = 48;

// The indices that one launch covers.
struct Part {
  Tensors operator()(const Tensors& list) const {
    return Tensors(list.begin() + begin, list.begin() + end);
  }
  Tensor operator()(const Tensor& vector) const {
    return vector.numel() == 1 ? vector : vector.slice(0, begin, end);
  }
  size_t begin, end;
};

template <class Launch>
void in_parts(size_t count, size_t length, Launch launch) {
  for (size_t at = 0; at < count; at += length) launch(Part{at, std::min(at + length, count)});
}

// The longest lists for an op that has this many input lists, of which x is the first.
size_t longest(size_t inputs, const Tensors& to, const Tensors& x) {
  bool in_place = std::equal(to.begin(), to.end(), x.begin(), x.end(),
                             [](const Tensor& a, const Tensor& b) { return a.is(b); });
  return kMostTensors / (inputs + !in_place);
}

// The one index that a launch for float64 covers.
struct One {
  const Tensor& operator()(const Tensors& list) const { return list[index]; }
  Tensor operator()(const Tensor& vector) const { return Part{index, index + 1}(vector); }
  size_t index;
};

template <class ForPart, class ForOne>
void run(const Tensors& x, size_t length, ForPart for_part, ForOne for_one) {
  if (x[0].dtype != DType::Float64) return in_parts(x.size(), length, for_part);
  for (size_t index = 0; index < x.size(); ++index) for_one(One{index});
}

// For an op that takes nothing but tensors.
template <class ListOp, class Op, class... More>
Tensors map(ListOp list_op, Op op, const Tensors& to, const Tensors& x, const More&... more) {
  run(
      x, longest(1 + sizeof...(more), to, x),
      [&](Part part) { list_op(part(x), part(more)..., part(to)); },
      [&](One one) { op(one(x), one(more)..., one(to)); });
  return to;
}

void copy_one(const Tensor& from, const Tensor& to) { npu::copy(to, from); }

class Zeroing : public Batch {
 public:
  explicit Zeroing(const Tensor& x) : tensors_{x} {}

  bool absorb(Batch& other) override {
    const Tensors& more = static_cast<Zeroing&>(other).tensors_;
    if (more[0].dtype != tensors_[0].dtype) return false;
    tensors_.insert(tensors_.end(), more.begin(), more.end());
    return true;
  }

  void issue() override {
    in_parts(tensors_.size(), kMostTensors,
             [&](Part part) { aclnn::ForeachZeroInplace(part(tensors_)); });
  }

 private:
  Tensors tensors_;
};

}  // namespace

Tensors empty_like(const Tensors& x) {
  Tensors made;
  for (const Tensor& each : x) made.push_back(npu::empty_like(each));
  return made;
}

Tensors clone(const Tensors& x) {
  Tensors made = empty_like(x);
  copy(made, x);
  return made;
}

// No Foreach op takes a device number for each tensor here, in `shift` or in `add`.
Tensors scale(const Tensors& to, const Tensors& x, const Factor& a) {
  Tensor vector = a.vector ? a.tensor(x[0].dtype) : Tensor();
  run(
      x, a.is_per_tensor() ? 1 : longest(1, to, x),
      [&](Part part) {
        vector ? aclnn::ForeachMulScalar(part(x), part(vector), part(to))
               : aclnn::ForeachMulScalarV2(part(x), a.number, part(to));
      },
      [&](One one) {
        vector ? aclnn::Mul(one(x), one(vector), one(to)) : aclnn::Muls(one(x), a.number, one(to));
      });
  return to;
}

Tensors shift(const Tensors& to, const Tensors& x, const Factor& a) {
  Tensor vector = a.vector ? a.tensor(x[0].dtype) : Tensor();
  run(
      x, a.is_per_tensor() ? 1 : longest(1, to, x),
      [&](Part part) {
        vector ? aclnn::ForeachAddScalar(part(x), part(vector), part(to))
               : aclnn::ForeachAddScalarV2(part(x), a.number, part(to));
      },
      [&](One one) {
        vector ? aclnn::Add(one(x), one(vector), 1, one(to))
               : aclnn::Adds(one(x), a.number, 1, one(to));
      });
  return to;
}

Tensors add(const Tensors& to, const Tensors& x, const Factor& a, const Tensors& y) {
  if (x.size() == 1 && a.vector && x[0].dtype != DType::Float64) {
    return {aclnn::Addcmul(x[0], y[0], a.vector, a.number, to[0])};
  }
  Tensor vector = a.vector ? a.tensor(x[0].dtype) : Tensor();
  run(
      x, a.is_per_tensor() ? 1 : longest(2, to, x),
      [&](Part part) {
        vector ? aclnn::ForeachAddList(part(x), part(y), part(vector), part(to))
               : aclnn::ForeachAddListV2(part(x), part(y), a.number, part(to));
      },
      [&](One one) {
        vector ? aclnn::Add(one(x), one(y) * one(vector), 1, one(to))
               : aclnn::Add(one(x), one(y), a.number, one(to));
      });
  return to;
}

Tensors add_product(const Tensors& to, const Tensors& x, double a, const Tensors& y,
                    const Tensors& z) {
  run(
      x, longest(3, to, x),
      [&](Part part) { aclnn::ForeachAddcmulScalarV2(part(x), part(y), part(z), a, part(to)); },
      [&](One one) { aclnn::Add(one(x), one(y) * one(z), a, one(to)); });
  return to;
}

void add_quotient(const Tensors& x, const Factor& a, const Tensors& y, const Tensors& z) {
  Tensor vector = a.tensor(x[0].dtype);
  auto* op = a.is_per_tensor() ? aclnn::ForeachAddcdivScalarList : aclnn::ForeachAddcdivScalar;
  run(
      x, longest(3, x, x), [&](Part part) { op(part(x), part(y), part(z), part(vector), part(x)); },
      [&](One one) { aclnn::Add(one(x), one(y) / one(z) * one(vector), 1, one(x)); });
}

void lerp(const Tensors& x, const Tensors& y, double weight) {
  run(
      x, longest(2, x, x),
      [&](Part part) { aclnn::ForeachLerpScalar(part(x), part(y), weight, part(x)); },
      [&](One one) { aclnn::Add(one(x), one(y) - one(x), weight, one(x)); });
}

void raise_to(const Tensors& x, const Tensors& y) {
  map(aclnn::ForeachMaximumList, aclnn::Maximum, x, x, y);
}

Tensors multiply(const Tensors& to, const Tensors& x, const Tensors& y) {
  return map(aclnn::ForeachMulList, aclnn::Mul, to, x, y);
}

Tensors divide(const Tensors& to, const Tensors& x, const Tensors& y) {
  return map(aclnn::ForeachDivList, aclnn::Div, to, x, y);
}

Tensors sqrt(const Tensors& to, const Tensors& x) {
  return map(aclnn::ForeachSqrt, aclnn::Sqrt, to, x);
}

Tensors abs(const Tensors& to, const Tensors& x) {
  return map(aclnn::ForeachAbs, aclnn::Abs, to, x);
}

void copy(const Tensors& to, const Tensors& x) { map(aclnn::ForeachCopy, copy_one, to, x); }

Tensor norms(const Tensors& x) {
  Tensors each;
  for (const Tensor& vector : x) each.push_back(empty({1}, vector.dtype));
  run(
      x, kMostTensors / 2, [&](Part part) { aclnn::ForeachNorm(part(x), 2.0, part(each)); },
      [&](One one) { aclnn::Sqrt(sum_to(one(x) * one(x), {1}), one(each)); });
  return Factor::first_of_each(each).vector;
}

void zero_later(const Tensor& x) {
  if (x.numel() > 0) hold_back(std::make_unique<Zeroing>(x.view({-1})), {x}, {});
}

}  // namespace npu::foreach
