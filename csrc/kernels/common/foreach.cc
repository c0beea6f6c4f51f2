#include "kernels/common/foreach.h"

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
  Tensor vector = a.vector ? a.tensor() : Tensor();
  in_parts(x.size(), a.is_per_tensor() ? 1 : longest(1, to, x), [&](Part part) {
    vector ? aclnn::ForeachMulScalar(part(x), part(vector), part(to))
           : aclnn::ForeachMulScalarV2(part(x), a.number, part(to));
  });
  return to;
}

Tensors shift(const Tensors& to, const Tensors& x, const Factor& a) {
  Tensor vector = a.vector ? a.tensor() : Tensor();
  in_parts(x.size(), a.is_per_tensor() ? 1 : longest(1, to, x), [&](Part part) {
    vector ? aclnn::ForeachAddScalar(part(x), part(vector), part(to))
           : aclnn::ForeachAddScalarV2(part(x), a.number, part(to));
  });
  return to;
}

Tensors add(const Tensors& to, const Tensors& x, const Factor& a, const Tensors& y) {
  Tensor vector = a.vector ? a.tensor() : Tensor();
  in_parts(x.size(), a.is_per_tensor() ? 1 : longest(2, to, x), [&](Part part) {
    vector ? aclnn::ForeachAddList(part(x), part(y), part(vector), part(to))
           : aclnn::ForeachAddListV2(part(x), part(y), a.number, part(to));
  });
  return to;
}

Tensors add_product(const Tensors& to, const Tensors& x, double a, const Tensors& y,
                    const Tensors& z) {
  in_parts(x.size(), longest(3, to, x), [&](Part part) {
    aclnn::ForeachAddcmulScalarV2(part(x), part(y), part(z), a, part(to));
  });
  return to;
}

void add_quotient(const Tensors& x, const Factor& a, const Tensors& y, const Tensors& z) {
  Tensor vector = a.tensor();
  auto* op = a.is_per_tensor() ? aclnn::ForeachAddcdivScalarList : aclnn::ForeachAddcdivScalar;
  in_parts(x.size(), longest(3, x, x),
           [&](Part part) { op(part(x), part(y), part(z), part(vector), part(x)); });
}

void lerp(const Tensors& x, const Tensors& y, double weight) {
  in_parts(x.size(), longest(2, x, x),
           [&](Part part) { aclnn::ForeachLerpScalar(part(x), part(y), weight, part(x)); });
}

void raise_to(const Tensors& x, const Tensors& y) {
  in_parts(x.size(), longest(2, x, x),
           [&](Part part) { aclnn::ForeachMaximumList(part(x), part(y), part(x)); });
}

Tensors multiply(const Tensors& to, const Tensors& x, const Tensors& y) {
  in_parts(x.size(), longest(2, to, x),
           [&](Part part) { aclnn::ForeachMulList(part(x), part(y), part(to)); });
  return to;
}

Tensors divide(const Tensors& to, const Tensors& x, const Tensors& y) {
  in_parts(x.size(), longest(2, to, x),
           [&](Part part) { aclnn::ForeachDivList(part(x), part(y), part(to)); });
  return to;
}

Tensors sqrt(const Tensors& to, const Tensors& x) {
  in_parts(x.size(), longest(1, to, x), [&](Part part) { aclnn::ForeachSqrt(part(x), part(to)); });
  return to;
}

Tensors abs(const Tensors& to, const Tensors& x) {
  in_parts(x.size(), longest(1, to, x), [&](Part part) { aclnn::ForeachAbs(part(x), part(to)); });
  return to;
}

void copy(const Tensors& to, const Tensors& x) {
  in_parts(x.size(), kMostTensors / 2, [&](Part part) { aclnn::ForeachCopy(part(x), part(to)); });
}

Tensor norms(const Tensors& x) {
  Tensors each;
  for (size_t i = 0; i < x.size(); ++i) each.push_back(empty({1}, DType::Float32));
  in_parts(x.size(), kMostTensors / 2,
           [&](Part part) { aclnn::ForeachNorm(part(x), 2.0, part(each)); });
  return Factor::first_of_each(each).vector;
}

void zero_later(const Tensor& x) {
  if (x.numel() > 0) hold_back(std::make_unique<Zeroing>(x.view({-1})), {x}, {});
}

}  // namespace npu::foreach
