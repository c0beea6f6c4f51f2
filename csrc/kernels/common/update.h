// What the optimisers share. A kernel describes the update of one parameter, and a rule does the
// arithmetic for a list of them: updates that are alike are held back and run together.
#pragma once

#include <functional>

#include "kernels/common/foreach.h"

namespace npu {

// What a rule works on: lists of float32 or float64 vectors. It updates all but `grad` in place.
struct Step {
  Tensors param, grad;
  // These are in the order that the kernel gave them.
  std::vector<Tensors> states;
  std::vector<Factor> powers;
  Tensors shared;

  Factor factor(size_t index) const { return {1, cast(shared[index].view({1}), param[0].dtype)}; }
  // For a kernel that shares its learning rate first.
  Factor rate() const { return factor(0); }
};

// One of an optimiser's in-place arguments.
struct InOut {
  const Tensor& in;
  Output out;
};

// The output's memory on the device, holding the input's values. In place that costs nothing.
Tensor carry_over(const InOut& tensor);

// Sets x to `value` where the mask is set, in place.
void fill_where(const Tensor& x, const Tensor& mask, const Scalar& value);

class Update {
 public:
  // With a master weight, the rule updates that, and the parameter becomes its rounded copy.
  // Nothing changes where `skip`, a bool on the host or the device, is present and true.
  Update(const InOut& param, const Tensor& grad, const InOut& master, bool multi_precision,
         const Tensor& skip = {});

  // An accumulator of the parameter's size.
  Update& state(const InOut& tensor);
  // One element, which is multiplied by `beta` after the rule has read it, if it has an output.
  // It stays where it is: on the host it costs no launch, and on the device no synchronisation.
  Update& power(const InOut& tensor, double beta);
  // A tensor of `count` elements that is only read, and is the same for many parameters.
  Update& share(const Tensor& tensor, int64_t count = 1);
  // The rule is not pointwise, so it must not get a large parameter in pieces.
  Update& whole() { return kind_.whole = true, *this; }

  template <class... Numbers>
  void apply(void (*rule)(Step&, Numbers...), std::common_type_t<Numbers>... numbers) {
    kind_.function = reinterpret_cast<void (*)()>(rule);
    kind_.numbers = {double(numbers)...};
    hold([=](Step& step) { rule(step, numbers...); });
  }

 private:
  class Updates;

  struct Power {
    bool on_device;
    double value, beta;
  };

  // What the updates of one batch have in common.
  struct Kind {
    bool operator==(const Kind& other) const;
    void (*function)() = nullptr;
    std::vector<double> numbers;
    std::vector<Power> powers;
    Tensors shared;
    Tensor skip;
    DType dtype = DType::Float32;  // That the rule computes in.
    bool whole = false;
  };

  // What each has of its own.
  struct Parameter {
    Tensors states;  // The parameter or its master weight comes first.
    Tensors powers;  // Absent where on the host.
    Tensor grad, rounded;
  };

  void hold(std::function<void(Step&)> rule);

  Kind kind_;
  Parameter parameter_;
  bool skipped_ = false;
};

// Item i of a list that may be left out.
template <class Item>
Item optional_item(const std::vector<Item>& list, size_t i) {
  require(list.empty() || i < list.size(), "a list is shorter than that of the parameters");
  return list.empty() ? Item() : list[i];
}

// Item i of a list that may hold one item for all.
inline const Tensor& own_or_only(const Tensors& list, size_t i) {
  require(list.size() == 1 || i < list.size(), "a list is shorter than that of the parameters");
  return list[list.size() == 1 ? 0 : i];
}

// Moves a running mean of the squares of x.
inline void average_squares(const Tensors& mean, const Tensors& x, double decay) {
  foreach::add_product(mean, foreach::scale(mean, mean, decay), 1 - decay, x, x);
}

// sqrt(x) + epsilon, in new tensors.
inline Tensors root_plus(const Tensors& x, const Factor& epsilon) {
  Tensors root = foreach::sqrt(foreach::empty_like(x), x);
  return foreach::shift(root, root, epsilon);
}

}  // namespace npu
