// Adam and its relatives.
#include <cmath>

#include "kernels/common/arithmetic.h"
#include "kernels/common/update.h"

namespace npu {
namespace {

// Moves the first two states, which are the running means of the gradient and of its square.
void average_moments(Step& step, double beta1, double beta2) {
  foreach::lerp(step.states[0], step.grad, 1 - beta1);
  average_squares(step.states[1], step.grad, beta2);
}

void adam_rule(Step& step, double beta1, double beta2, double epsilon, double rate_ratio,
               double decay, bool amsgrad) {
  average_moments(step, beta1, beta2);
  if (amsgrad) foreach::raise_to(step.states[2], step.states[1]);
  Factor rate = step.rate() * rate_ratio, bias = 1 - step.powers[1];
  if (decay != 0) foreach::add(step.param, step.param, -rate * decay, step.param);
  // Correcting the squares costs a pass over them, and correcting the rate and epsilon instead
  // costs launches unless the powers are on the host. A static program's are not.
  Tensors squares = step.states.back();
  Factor correction = 1;
  if (bias.vector && squares.size() == 1) {
    squares[0] = squares[0] / bias.vector;
  } else {
    correction = square_root(bias);
  }
  foreach::add_quotient(step.param, rate * correction / (step.powers[0] - 1), step.states[0],
                        root_plus(squares, correction * epsilon));
}

void adamw(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& moment1,
           const Tensor& moment2, const Tensor& moment2_max, const Tensor& beta1_pow,
           const Tensor& beta2_pow, const Tensor& master, const Tensor& skip, const Scalar& beta1,
           const Scalar& beta2, const Scalar& epsilon, double rate_ratio, double decay,
           bool with_decay, bool, int64_t, bool multi_precision, bool global_powers, bool amsgrad,
           Output param_out, Output moment1_out, Output moment2_out, Output moment2_max_out,
           Output beta1_pow_out, Output beta2_pow_out, Output master_out) {
  // The bias corrections cancel only if the betas are rounded as their powers are.
  auto rounded = [&](double beta) { return param.dtype == DType::Float64 ? beta : float(beta); };
  double first = rounded(beta1.real()), second = rounded(beta2.real());
  Update update({param, param_out}, grad, {master, master_out}, multi_precision, skip);
  update.state({moment1, moment1_out}).state({moment2, moment2_out});
  if (amsgrad) update.state({moment2_max, moment2_max_out});
  update.power({beta1_pow, global_powers ? Output() : beta1_pow_out}, first)
      .power({beta2_pow, global_powers ? Output() : beta2_pow_out}, second)
      .share(rate)
      .apply(adam_rule, first, second, epsilon.real(), rate_ratio, with_decay ? decay : 0, amsgrad);
}

void adam(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& moment1,
          const Tensor& moment2, const Tensor& moment2_max, const Tensor& beta1_pow,
          const Tensor& beta2_pow, const Tensor& master, const Tensor& skip, const Scalar& beta1,
          const Scalar& beta2, const Scalar& epsilon, bool, int64_t, bool multi_precision,
          bool global_powers, bool amsgrad, Output param_out, Output moment1_out,
          Output moment2_out, Output moment2_max_out, Output beta1_pow_out, Output beta2_pow_out,
          Output master_out) {
  adamw(param, grad, rate, moment1, moment2, moment2_max, beta1_pow, beta2_pow, master, skip, beta1,
        beta2, epsilon, 1, 0, false, false, 0, multi_precision, global_powers, amsgrad, param_out,
        moment1_out, moment2_out, moment2_max_out, beta1_pow_out, beta2_pow_out, master_out);
}

void merged_adam(const Tensors& params, const Tensors& grads, const Tensors& rates,
                 const Tensors& moments1, const Tensors& moments2, const Tensors& moments2_max,
                 const Tensors& beta1_pows, const Tensors& beta2_pows, const Tensors& masters,
                 const Scalar& beta1, const Scalar& beta2, const Scalar& epsilon,
                 bool multi_precision, bool global_powers, bool amsgrad, const Outputs& params_out,
                 const Outputs& moments1_out, const Outputs& moments2_out,
                 const Outputs& moments2_max_out, const Outputs& beta1_pows_out,
                 const Outputs& beta2_pows_out, const Outputs& masters_out) {
  for (size_t i = 0; i < params.size(); ++i) {
    auto at = [i](const auto& list) { return optional_item(list, i); };
    adam(params[i], at(grads), own_or_only(rates, i), at(moments1), at(moments2), at(moments2_max),
         at(beta1_pows), at(beta2_pows), at(masters), {}, beta1, beta2, epsilon, false, 0,
         multi_precision, global_powers, amsgrad, at(params_out), at(moments1_out),
         at(moments2_out), at(moments2_max_out), at(beta1_pows_out), at(beta2_pows_out),
         at(masters_out));
  }
}

void fused_adam(const Tensors& params, const Tensors& grads, const Tensor& rate,
                const Tensors& moments1, const Tensors& moments2, const Tensors& moments2_max,
                const Tensors& beta1_pows, const Tensors& beta2_pows, const Tensors& masters,
                const Tensor& skip, const Scalar& beta1, const Scalar& beta2, const Scalar& epsilon,
                int64_t, double decay, bool use_adamw, bool multi_precision, bool global_powers,
                bool amsgrad, const Outputs& params_out, const Outputs& moments1_out,
                const Outputs& moments2_out, const Outputs& moments2_max_out,
                const Outputs& beta1_pows_out, const Outputs& beta2_pows_out,
                const Outputs& masters_out) {
  for (size_t i = 0; i < params.size(); ++i) {
    auto at = [i](const auto& list) { return optional_item(list, i); };
    adamw(params[i], at(grads), rate, at(moments1), at(moments2), at(moments2_max), at(beta1_pows),
          at(beta2_pows), at(masters), skip, beta1, beta2, epsilon, 1, decay, use_adamw, false, 0,
          multi_precision, global_powers, amsgrad, at(params_out), at(moments1_out),
          at(moments2_out), at(moments2_max_out), at(beta1_pows_out), at(beta2_pows_out),
          at(masters_out));
  }
}

void adamax_rule(Step& step, double beta1, double beta2, double epsilon) {
  const Tensors &moment = step.states[0], &norm = step.states[1];
  foreach::lerp(moment, step.grad, 1 - beta1);
  foreach::shift(norm, foreach::scale(norm, norm, beta2), epsilon);
  foreach::raise_to(norm, foreach::abs(foreach::empty_like(norm), step.grad));
  foreach::add_quotient(step.param, -step.rate() / (1 - step.powers[0]), moment, norm);
}

void adamax(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& moment,
            const Tensor& norm, const Tensor& beta1_pow, const Tensor& master, double beta1,
            double beta2, double epsilon, bool multi_precision, Output param_out, Output moment_out,
            Output norm_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({moment, moment_out})
      .state({norm, norm_out})
      .power({beta1_pow, {}}, beta1)
      .share(rate)
      .apply(adamax_rule, beta1, beta2, epsilon);
}

void lamb_rule(Step& step, double beta1, double beta2, double epsilon, double decay, bool adapt) {
  average_moments(step, beta1, beta2);
  Factor rate = step.rate(), correction = square_root(1 - step.powers[1]);
  Tensors direction = foreach::scale(foreach::empty_like(step.param), step.param, decay);
  foreach::add_quotient(direction, correction / (1 - step.powers[0]), step.states[0],
                        root_plus(step.states[1], correction * epsilon));
  if (adapt) {
    Tensor size = foreach::norms(step.param), length = foreach::norms(direction);
    rate = rate * Factor(1, masked_fill(size / length, ~((size > 0) & (length > 0)), 1));
  }
  foreach::add(step.param, step.param, -rate, direction);
}

void lamb(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& moment1,
          const Tensor& moment2, const Tensor& beta1_pow, const Tensor& beta2_pow,
          const Tensor& master, const Tensor& skip, double decay, double beta1, double beta2,
          double epsilon, bool always_adapt, bool multi_precision, Output param_out,
          Output moment1_out, Output moment2_out, Output beta1_pow_out, Output beta2_pow_out,
          Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision, skip)
      .state({moment1, moment1_out})
      .state({moment2, moment2_out})
      .power({beta1_pow, beta1_pow_out}, beta1)
      .power({beta2_pow, beta2_pow_out}, beta2)
      .share(rate)
      .whole()
      .apply(lamb_rule, beta1, beta2, epsilon, decay, decay > 0 || always_adapt);
}

// NAdam and RAdam keep each of their running products as a tensor of equal elements, the size of
// the parameter. This multiplies one, and returns its new value.
Factor next_product(const Tensors& product, const Factor& factor) {
  return Factor::first_of_each(foreach::scale(product, product, factor));
}

void nadam_rule(Step& step, double beta1, double beta2, double epsilon, double decay) {
  constexpr double kBase = 0.96;
  average_moments(step, beta1, beta2);
  Factor fading(0.5, aclnn::PowTensorScalar(next_product(step.states[2], kBase).vector, decay));
  Factor mu = (1 - fading) * beta1, next_mu = (1 - fading * std::pow(kBase, decay)) * beta1;
  Factor correction = square_root(1 - next_product(step.states[3], beta2));
  Factor product = next_product(step.states[4], mu), rate = -step.rate() * correction;
  Tensors root = root_plus(step.states[1], correction * epsilon);
  foreach::add_quotient(step.param, rate * (1 - mu) / (1 - product), step.grad, root);
  foreach::add_quotient(step.param, rate * next_mu / (1 - product * next_mu), step.states[0], root);
}

void nadam(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& decay_pow,
           const Tensor& beta2_pow, const Tensor& mu_product, const Tensor& moment1,
           const Tensor& moment2, const Tensor& master, double beta1, double beta2, double epsilon,
           double decay, bool multi_precision, Output param_out, Output decay_pow_out,
           Output beta2_pow_out, Output mu_product_out, Output moment1_out, Output moment2_out,
           Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({moment1, moment1_out})
      .state({moment2, moment2_out})
      .state({decay_pow, decay_pow_out})
      .state({beta2_pow, beta2_pow_out})
      .state({mu_product, mu_product_out})
      .share(rate)
      .apply(nadam_rule, beta1, beta2, epsilon, decay);
}

void radam_rule(Step& step, double beta1, double beta2, double epsilon) {
  average_moments(step, beta1, beta2);
  Factor rate = -step.rate() / (1 - next_product(step.states[2], beta1));
  Factor power = next_product(step.states[3], beta2), bias = 1 - power;
  // The state is t * beta2^t / (1 - beta2^t) after t steps.
  const Tensors& state = step.states[4];
  foreach::shift(state, foreach::scale(state, state, (beta2 - power) / bias), power / bias);
  double limit = 2 / (1 - beta2) - 1;
  Tensor rho = (limit - Factor::first_of_each(state) * 2).vector, early = rho <= 5;
  Tensor rectifier = aclnn::Sqrt((rho - 4.0) * (rho - 2.0) / rho * bias.vector *
                                 (limit / ((limit - 4) * (limit - 2))));
  // In the early steps the variance is not trusted, and the divisor is 1.
  Tensors divisor = root_plus(step.states[1], epsilon);
  for (size_t i = 0; i < divisor.size(); ++i) {
    fill_where(divisor[i], early.narrow(0, i, 1), 1.0);
  }
  foreach::add_quotient(step.param, rate * Factor(1, masked_fill(rectifier, early, 1)),
                        step.states[0], divisor);
}

void radam(const Tensor& param, const Tensor& grad, const Tensor& rate, const Tensor& beta1_pow,
           const Tensor& beta2_pow, const Tensor& rho, const Tensor& moment1, const Tensor& moment2,
           const Tensor& master, double beta1, double beta2, double epsilon, bool multi_precision,
           Output param_out, Output beta1_pow_out, Output beta2_pow_out, Output rho_out,
           Output moment1_out, Output moment2_out, Output master_out) {
  Update({param, param_out}, grad, {master, master_out}, multi_precision)
      .state({moment1, moment1_out})
      .state({moment2, moment2_out})
      .state({beta1_pow, beta1_pow_out})
      .state({beta2_pow, beta2_pow_out})
      .state({rho, rho_out})
      .share(rate)
      .apply(radam_rule, beta1, beta2, epsilon);
}

}  // namespace

NPU_KERNEL(adam, adam, kAllFloats).host_inputs({6, 7, 9}).host_outputs({4, 5});
NPU_KERNEL(adamw, adamw, kAllFloats).host_inputs({6, 7, 9}).host_outputs({4, 5});
NPU_KERNEL(merged_adam, merged_adam, kAllFloats).host_inputs({6, 7}).host_outputs({4, 5});
NPU_KERNEL(fused_adam, fused_adam, kAllFloats).host_inputs({6, 7, 9}).host_outputs({4, 5});
NPU_KERNEL(lamb, lamb, kAllFloats).host_inputs({5, 6, 8}).host_outputs({3, 4});
NPU_KERNEL(adamax, adamax, kAllFloats);
NPU_KERNEL(nadam, nadam, kAllFloats);
NPU_KERNEL(radam, radam, kAllFloats);

}  // namespace npu
