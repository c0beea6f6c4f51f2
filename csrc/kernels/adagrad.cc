// Optimisers that divide the gradient by the root of its accumulated squares.
#include "kernels/common/arithmetic.h"
#include "kernels/common/update.h"

namespace npu {
namespace {

// sqrt(x + epsilon)
Tensors root_of_sum(const Tensors& to, const Tensors& x, double epsilon) {
  return foreach::sqrt(to, foreach::shift(to, x, epsilon));
}

void adagrad_rule(Step& step, double keep, double weight, double epsilon) {
  const Tensors& squares = step.states[0];
  if (keep != 1) foreach::scale(squares, squares, keep);
  foreach::add_product(squares, squares, weight, step.grad, step.grad);
  foreach::add_quotient(step.param, -step.rate(), step.grad, root_plus(squares, epsilon));
}

void adagrad(const Tensor& param, const Tensor& grad, const Tensor& squares, const Tensor& rate,
             const Tensor& master, double epsilon, bool multi_precision, Output param_out,
             Output squares_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({squares, squares_out})
      .share(rate)
      .apply(adagrad_rule, 1, 1, epsilon);
}

void decayed_adagrad(const Tensor& param, const Tensor& grad, const Tensor& squares,
                     const Tensor& rate, double decay, double epsilon, Output param_out,
                     Output squares_out) {
  Update({param, param_out}, grad, {{}, {}}, false)
      .state({squares, squares_out})
      .share(rate)
      .apply(adagrad_rule, decay, 1 - decay, epsilon);
}

void rmsprop_rule(Step& step, double epsilon, double decay, double momentum, bool centered) {
  const Tensors &squares = step.states[0], &moment = step.states[1];
  average_squares(squares, step.grad, decay);
  Tensors root = foreach::empty_like(squares);
  if (centered) {
    const Tensors& mean = step.states[2];
    foreach::lerp(mean, step.grad, 1 - decay);
    foreach::add_product(root, squares, -1, mean, mean);
  }
  root_of_sum(root, centered ? root : squares, epsilon);
  foreach::add_quotient(foreach::scale(moment, moment, momentum), step.rate(), step.grad, root);
  foreach::add(step.param, step.param, -1, moment);
}

void rmsprop(const Tensor& param, const Tensor& squares, const Tensor& grad, const Tensor& moment,
             const Tensor& rate, const Tensor& mean, const Tensor& master, double epsilon,
             double decay, double momentum, bool centered, bool multi_precision, Output param_out,
             Output moment_out, Output squares_out, Output mean_out, Output master_out) {
  Update update({param, param_out}, grad, {master, master_out}, multi_precision);
  update.state({squares, squares_out}).state({moment, moment_out});
  if (centered) update.state({mean, mean_out});
  update.share(rate).apply(rmsprop_rule, epsilon, decay, momentum, centered);
}

void adadelta_rule(Step& step, double rho, double epsilon) {
  const Tensors &squares = step.states[0], &squared_changes = step.states[1];
  average_squares(squares, step.grad, rho);
  Tensors change = root_of_sum(foreach::empty_like(squares), squared_changes, epsilon);
  foreach::divide(change, change, root_of_sum(foreach::empty_like(squares), squares, epsilon));
  foreach::multiply(change, change, step.grad);
  average_squares(squared_changes, change, rho);
  foreach::add(step.param, step.param, -step.rate(), change);
}

void adadelta(const Tensor& param, const Tensor& grad, const Tensor& squares,
              const Tensor& squared_changes, const Tensor& rate, const Tensor& master, double rho,
              double epsilon, bool multi_precision, Output param_out, Output squares_out,
              Output squared_changes_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({squares, squares_out})
      .state({squared_changes, squared_changes_out})
      .share(rate)
      .apply(adadelta_rule, rho, epsilon);
}

void ftrl_rule(Step& step, double l1, double l2, double exponent) {
  Tensor rate = step.rate().vector;
  for (size_t i = 0; i < step.param.size(); ++i) {
    const Tensor &param = step.param[i], &grad = step.grad[i];
    const Tensor &squares = step.states[0][i], &linear = step.states[1][i];
    Tensor before = aclnn::PowTensorScalar(squares, -exponent);
    Tensor after = aclnn::PowTensorScalar(aclnn::Add(squares, grad * grad, 1, squares), -exponent);
    aclnn::Sub(linear + grad, (after - before) / rate * param, 1, linear);
    aclnn::Div(aclnn::Sign(linear) * l1 - linear, after / rate + 2 * l2, param);
    fill_where(param, ~(aclnn::Abs(linear) > l1), 0.0);
  }
}

void ftrl(const Tensor& param, const Tensor& squares, const Tensor& linear, const Tensor& grad,
          const Tensor& rate, double l1, double l2, double exponent, Output param_out,
          Output squares_out, Output linear_out) {
  constexpr double kLeastPenalty = 1e-10;  // Paddle's, which keeps the divisor above 0.
  Update({param, param_out}, grad, {{}, {}}, false)
      .state({squares, squares_out})
      .state({linear, linear_out})
      .share(rate)
      .apply(ftrl_rule, l1 + kLeastPenalty, l2 + kLeastPenalty, exponent);
}

}  // namespace

NPU_KERNEL(adagrad, adagrad, kAllFloats);
NPU_KERNEL(decayed_adagrad, decayed_adagrad, kAllFloats);
NPU_KERNEL(rmsprop, rmsprop, kAllFloats);
NPU_KERNEL(adadelta, adadelta, kAllFloats);
NPU_KERNEL(ftrl, ftrl, kAllFloats);

}  // namespace npu
