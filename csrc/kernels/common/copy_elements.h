#pragma once

#include "launch/kernel.h"

namespace npu {

// Like `copy`, but either view may be on the host, and equally many elements may have any shape.
inline void copy_elements(Tensor to, const Tensor& from) {
  Tensor values = from.numel() == to.numel() ? from.reshape(to.shape) : from;
  if (!to.on_host) return void(copy(to, values));
  if (to.numel() == 0) return;
  // The device writes into a copy of all that the view spans.
  Ints reversed = make_strides_positive(to);
  Tensor span = upload(to.address(), {to.span()}, to.dtype), view = span;
  view.shape = to.shape, view.strides = to.strides;
  copy(view, reversed.empty() ? values : flip(values.expand(to.shape), reversed));
  download(to.address(), span);
}

}  // namespace npu
