// Host copies of the tensors of one bridged call.
#pragma once

#include <list>

#include "launch/dense.h"
#include "paddle/phi/core/device_context.h"

namespace npu {

// Tensors that alias on the device alias on the host too, so in-place kernels work.
class HostMirror {
 public:
  // With `widen`, half tensors are float32 on the host.
  HostMirror(const phi::DeviceContext& cpu, bool widen) : cpu_(cpu), widen_(widen) {}

  // Null gives null. Mirror every input before the first output.
  const phi::TensorBase* input(const phi::TensorBase* tensor);
  phi::TensorBase* output(phi::TensorBase* tensor);
  phi::DataType host_type(phi::DataType dtype) const;

  // Copies what the CPU kernel wrote into the real outputs.
  void write_back();

 private:
  struct Mirrored {
    const phi::TensorBase* real;
    std::unique_ptr<phi::TensorBase> host;
  };
  struct Downloaded {
    Tensor device;
    phi::DenseTensor host;
  };

  std::unique_ptr<phi::TensorBase> mirror(const phi::TensorBase& real, bool with_values);
  phi::DenseTensor mirror_dense(const phi::DenseTensor& real, bool with_values);
  phi::DenseTensor converted(const phi::DenseTensor& host, phi::DataType dtype) const;
  void write_dense(phi::DenseTensor& real, const phi::DenseTensor& host, bool prefers_host);

  const phi::DeviceContext& cpu_;
  bool widen_;
  std::list<Mirrored> inputs_;
  std::list<Downloaded> downloads_;
  std::list<std::unique_ptr<phi::TensorBase>> fresh_;
  std::vector<std::pair<phi::TensorBase*, phi::TensorBase*>> outputs_;
};

}  // namespace npu
