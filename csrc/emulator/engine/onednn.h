// oneDNN's engine and stream, in builds that define EMU_ONEDNN. Create and run primitives inside a
// ThreadScope.
#pragma once

#ifdef EMU_ONEDNN

// The headers come from a build with this option, which Paddle's library lacks.
#include <oneapi/dnnl/dnnl_config.h>
#undef DNNL_EXPERIMENTAL_SPARSE
#include <oneapi/dnnl/dnnl.hpp>

namespace emu::onednn {

// Never destroyed: a stream's thread may outlive the library's statics.
inline const dnnl::engine& engine() {
  static const auto* cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *cpu;
}

// The calling thread's stream.
inline dnnl::stream& stream() {
  thread_local dnnl::stream own(engine());
  return own;
}

}  // namespace emu::onednn

#endif
