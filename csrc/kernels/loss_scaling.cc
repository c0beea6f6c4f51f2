// Loss scaling for mixed precision. Every decision is taken on the device.
#include "cann/loader.h"
#include "kernels/common/arithmetic.h"
#include "kernels/common/update.h"

namespace npu {
namespace {

// op-plugin's limit for ForeachNonFiniteCheckAndUnscale.
constexpr size_t kMostUnscaled = 250;

Tensor single(const Tensor& x, const char* name) {
  require(x && x.numel() == 1, name, " must have one element, not shape ", x.shape);
  return x.view({1});
}

void check_finite_and_unscale(const Tensors& xs, const Tensor& scale, const Outputs& outs,
                              Output found) {
  static const bool has_list_op = cann::find_symbol("aclnnForeachNonFiniteCheckAndUnscale");
  require(outs.size() == xs.size(), "each input needs an output");
  Tensor inverse = aclnn::Reciprocal(widen(single(scale, "the scale")));
  Tensor flag = zeros({1}, DType::Float32);
  Tensors list;
  auto unscale_list = [&] {
    if (!list.empty())
      aclnn::ForeachNonFiniteCheckAndUnscale(list, flag, cast(inverse, flag.dtype));
    list.clear();
  };
  for (size_t i = 0; i < xs.size(); ++i) {
    Tensor x = carry_over({xs[i], outs[i]});
    if (x.numel() == 0) continue;
    if (has_list_op && x.is_contiguous() && kFloats.has(x.dtype)) {
      if (list.size() == kMostUnscaled || (!list.empty() && list[0].dtype != x.dtype)) {
        unscale_list();
      }
      list.push_back(x.view({-1}));
    } else {
      x = x.coalesce();
      // Zero times a finite number is zero, and times anything else NaN.
      aclnn::Add(flag, cast(sum_to(x * 0.0, {1}), flag.dtype), 1, flag);
      aclnn::Mul(x, inverse, x);
    }
  }
  unscale_list();
  found.resize({1}).retype(DType::Bool).assign(flag != 0.0);
}

void update_loss_scaling(const Tensors& xs, const Tensor& found_infinite, const Tensor& old_scale,
                         const Tensor& good_steps, const Tensor& bad_steps, int64_t grow_after,
                         int64_t shrink_after, double growth, double shrinkage, const Scalar& stop,
                         const Outputs& outs, Output scale_out, Output good_out, Output bad_out) {
  require(outs.size() == xs.size(), "each input needs an output");
  Tensor found = single(found_infinite, "found_infinite");
  for (size_t i = 0; i < xs.size(); ++i) {
    fill_where(carry_over({xs[i], outs[i]}), found.view({}), 0.0);
  }
  Tensor scale = single(carry_over({old_scale, scale_out}), "the scale");
  Tensor good = single(carry_over({good_steps, good_out}), "the count of good steps");
  Tensor bad = single(carry_over({bad_steps, bad_out}), "the count of bad steps");
  if (stop.integer()) return;

  // Counts this step if it is of the kind, and returns whether that completes a run of them.
  auto count = [](const Tensor& steps, const Tensor& is_of_kind, int64_t run) {
    Tensor complete = is_of_kind & (aclnn::Adds(steps, 1, 1, steps) == run);
    fill_where(steps, ~is_of_kind | complete, 0);
    return complete;
  };
  Tensor grown = scale * growth, shrunk = aclnn::ClampMin(scale * shrinkage, 1.0);
  Tensor grows = count(good, ~found, grow_after) & aclnn::IsFinite(grown);
  aclnn::SWhere(count(bad, found, shrink_after), shrunk, aclnn::SWhere(grows, grown, scale), scale);
}

}  // namespace

NPU_KERNEL(check_finite_and_unscale, check_finite_and_unscale, kAllFloats);
NPU_KERNEL(update_loss_scaling, update_loss_scaling, kAllFloats);

}  // namespace npu
