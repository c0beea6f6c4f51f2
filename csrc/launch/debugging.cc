#include "launch/debugging.h"

#include "generated/aclnn.h"
#include "launch/dense.h"
#include "runtime/capture.h"
#include "runtime/device.h"
#include "runtime/flags.h"

namespace npu {
namespace {

void check_finite(const Output& output, int index) {
  if (!output || !output.paddle_tensor()->initialized()) return;
  DType dtype = from_paddle(output.paddle_tensor()->dtype());
  if (!is_floating(dtype) && !is_complex(dtype)) return;
  Tensor values = from_paddle(*output.paddle_tensor()).reshape({-1}).reinterpret(real_type(dtype));
  Tensor finite = aclnn::IsFinite(values);
  Tensor all = aclnn::All(finite, Ints::range(0, finite.rank()), false, empty({}, DType::Bool));
  require<std::runtime_error>(item(all).integer(), "output ", index, " of shape ", output.shape(),
                              " holds a NaN or an infinity");
}

}  // namespace

void check_finished_kernel(Call& call) {
  if (graph_of(call.stream())) return;
  if (flags::kBlockingRun) synchronize_stream(call.device(), call.stream());
  if (!flags::kCheckNanInf) return;
  for (int i = 0, index = 0; call.slots()[i] != Slot::End; ++i) {
    if (call.slots()[i] == Slot::Output) check_finite(call.get<Output>(i), index++);
    if (call.slots()[i] != Slot::Outputs) continue;
    for (const Output& output : call.get<Outputs>(i)) check_finite(output, index++);
  }
}

}  // namespace npu
