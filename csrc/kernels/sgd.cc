// Gradient descent, and its forms that keep no second moment.
#include "kernels/common/arithmetic.h"
#include "kernels/common/update.h"

namespace npu {
namespace {

void sgd_rule(Step& step) { foreach::add(step.param, step.param, -step.rate(), step.grad); }

void sgd(const Tensor& param, const Tensor& rate, const Tensor& grad, const Tensor& master,
         bool multi_precision, Output param_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .share(rate)
      .apply(sgd_rule);
}

Tensors rescaled(const Tensors& grad, double factor) {
  return factor == 1 ? grad : foreach::scale(foreach::empty_like(grad), grad, factor);
}

void momentum_rule(Step& step, double mu, bool nesterov, double decay, double rescale) {
  const Tensors& velocity = step.states[0];
  Tensors grad = rescaled(step.grad, rescale);
  if (decay != 0) grad = foreach::add(foreach::empty_like(grad), grad, decay, step.param);
  Tensors direction = foreach::add(velocity, grad, mu, velocity);
  if (nesterov) direction = foreach::add(foreach::empty_like(grad), grad, mu, velocity);
  foreach::add(step.param, step.param, -step.rate(), direction);
}

void momentum(const Tensor& param, const Tensor& grad, const Tensor& velocity, const Tensor& rate,
              const Tensor& master, double mu, bool nesterov, const std::string& regularization,
              double coefficient, bool multi_precision, double rescale, Output param_out,
              Output velocity_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({velocity, velocity_out})
      .share(rate)
      .apply(momentum_rule, mu, nesterov, regularization == "l2_decay" ? coefficient : 0, rescale);
}

void merged_momentum(const Tensors& params, const Tensors& grads, const Tensors& velocities,
                     const Tensors& rates, const Tensors& masters, double mu, bool nesterov,
                     const std::vector<std::string>& regularizations,
                     const std::vector<double>& coefficients, bool multi_precision, double rescale,
                     const Outputs& params_out, const Outputs& velocities_out,
                     const Outputs& masters_out) {
  for (size_t i = 0; i < params.size(); ++i) {
    auto at = [i](const auto& list) { return optional_item(list, i); };
    momentum(params[i], at(grads), at(velocities), own_or_only(rates, i), at(masters), mu, nesterov,
             at(regularizations), at(coefficients), multi_precision, rescale, at(params_out),
             at(velocities_out), at(masters_out));
  }
}

void lars_rule(Step& step, double mu, double decay, double trust, double epsilon, double rescale) {
  const Tensors& velocity = step.states[0];
  Tensors grad = rescaled(step.grad, rescale);
  Factor rate = step.rate();
  if (decay > 0) {
    Tensor param_norm = foreach::norms(step.param), grad_norm = foreach::norms(grad);
    Tensor ratio = param_norm * trust / (aclnn::Add(grad_norm, param_norm, decay) + epsilon);
    rate = rate * Factor(1, masked_fill(ratio, ~((param_norm > 0) & (grad_norm > 0)), 1));
  }
  grad = foreach::add(foreach::empty_like(grad), grad, decay, step.param);
  foreach::add(velocity, foreach::scale(velocity, velocity, mu), rate, grad);
  foreach::add(step.param, step.param, -1, velocity);
}

void lars_momentum(const Tensors& params, const Tensors& velocities, const Tensors& rates,
                   const Tensors& grads, const Tensors& masters, const std::vector<double>& decays,
                   double mu, double trust, double epsilon, bool multi_precision, double rescale,
                   const Outputs& params_out, const Outputs& velocities_out,
                   const Outputs& masters_out) {
  for (size_t i = 0; i < params.size(); ++i) {
    auto at = [i](const auto& list) { return optional_item(list, i); };
    Update({params[i], at(params_out)}, at(grads), {at(masters), at(masters_out)}, multi_precision)
        .state({at(velocities), at(velocities_out)})
        .share(own_or_only(rates, i))
        .whole()
        .apply(lars_rule, mu, at(decays), trust, epsilon, rescale);
  }
}

void asgd_rule(Step& step) {
  const Tensors &sum = step.states[0], &oldest = step.states[1];
  foreach::add(sum, foreach::add(sum, sum, -1, oldest), 1, step.grad);
  foreach::copy(oldest, step.grad);
  foreach::add(step.param, step.param, -step.rate() / step.factor(1), sum);
}

void asgd(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& sum,
          const Tensor& oldest, const Tensor& count, const Tensor& master, bool multi_precision,
          Output param_out, Output sum_out, Output oldest_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({sum, sum_out})
      .state({oldest, oldest_out})
      .share(rate)
      .share(count)
      .apply(asgd_rule);
}

void rprop_rule(Step& step) {
  const Tensors &previous = step.states[0], &rates = step.states[1];
  auto pair = [&](size_t index) {
    Tensor both = cast(step.shared[index], rates[0].dtype).reshape({2});
    return std::pair(both.narrow(0, 0, 1), both.narrow(0, 1, 1));
  };
  auto [least, most] = pair(0);
  auto [shrink, grow] = pair(1);
  for (size_t i = 0; i < rates.size(); ++i) {
    Tensor agreement = step.grad[i] * previous[i], reversed = agreement < 0;
    Tensor eta = masked_fill(aclnn::SWhere(reversed, shrink, grow), agreement == 0, 1);
    aclnn::Minimum(aclnn::Maximum(rates[i] * eta, least), most, rates[i]);
    fill_where(copy(previous[i], step.grad[i]), reversed, 0.0);
    aclnn::Sub(step.param[i], aclnn::Sign(previous[i]) * rates[i], 1, step.param[i]);
  }
}

void rprop(const Tensor& param, const Tensor& grad, const Tensor& previous, const Tensor& rates,
           const Tensor& master, const Tensor& range, const Tensor& etas, bool multi_precision,
           Output param_out, Output previous_out, Output rates_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({previous, previous_out})
      .state({rates, rates_out})
      .share(range, 2)
      .share(etas, 2)
      .apply(rprop_rule);
}

}  // namespace

NPU_KERNEL(sgd, sgd, kAllFloats).float32_inputs({1});
NPU_KERNEL(momentum, momentum, kAllFloats);
NPU_KERNEL(merged_momentum, merged_momentum, kAllFloats);
NPU_KERNEL(lars_momentum, lars_momentum, kAllFloats);
NPU_KERNEL(asgd, asgd, kAllFloats).float32_inputs({2, 5});
NPU_KERNEL(rprop, rprop, kAllFloats);

}  // namespace npu
