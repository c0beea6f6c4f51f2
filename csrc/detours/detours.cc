#include "detours/detours.h"

#include "detours/copies.h"
#include "detours/redirect.h"
#include "kernels/common/complex.h"
#include "kernels/common/copy_elements.h"
#include "kernels/common/indexing.h"
#include "launch/dense.h"
#include "paddle/phi/backends/context_pool.h"
#include "paddle/phi/core/selected_rows.h"
#include "paddle/phi/core/utils/data_type.h"
#include "runtime/status.h"

// Paddle's own declarations pull in Eigen and every back end.
namespace phi {

class CPUContext;

// Weak, since not every Paddle has them in every dtype.
template <class T, class Context>
[[gnu::weak]] void StridedCopyKernel(const Context&, const DenseTensor&,
                                     const std::vector<int64_t>&, const std::vector<int64_t>&,
                                     int64_t, DenseTensor*);

template <class T, class Context>
[[gnu::weak]] void AddKernel(const Context&, const DenseTensor&, const DenseTensor&, DenseTensor*);

}  // namespace phi

namespace npu {
namespace {

using phi::CPUContext, phi::DenseTensor, phi::SelectedRows;
using Dims = std::vector<int64_t>;

bool is_on_npu(const DenseTensor& x) {
  return x.has_allocation() && x.place().GetType() == phi::AllocationType::CUSTOM &&
         x.place().GetDeviceType() == "npu";
}

// Runs `body` as a kernel of the device that holds x.
template <class Body>
void as_kernel(const char* name, const DenseTensor& x, Body body) {
  try {
    Call call(name, x.dtype(), *phi::DeviceContextPool::Instance().Get(x.place()), nullptr,
              nullptr);
    call.moves_bytes = true;
    body();
  } catch (...) {
    rethrow_for_paddle(describe({name, x.dtype(), 0, nullptr, nullptr}));
  }
}

// Tensor.copy_ and in-place ops on views choose this kernel by the place of one side only.
template <class T>
void strided_copy(const CPUContext& cpu, const DenseTensor& x, const Dims& shape,
                  const Dims& strides, int64_t offset, DenseTensor* out) {
  if (!is_on_npu(x) && !is_on_npu(*out)) {
    return phi::StridedCopyKernel<T, CPUContext>(cpu, x, shape, strides, offset, out);
  }
  as_kernel("strided_copy", is_on_npu(*out) ? *out : x, [&] {
    Tensor to = Output(out).restride({shape.begin(), shape.end()}, {strides.begin(), strides.end()},
                                     offset);
    copy_elements(to, from_paddle(x));
  });
}

template <class... Types>
void redirect_strided_copy(Redirections& redirections) {
  (redirections.add(reinterpret_cast<void*>(&phi::StridedCopyKernel<Types, CPUContext>),
                    reinterpret_cast<void*>(&strided_copy<Types>)),
   ...);
}

// Autograd adds a gradient on npu to one that a leaf holds on the host with this. As it does for
// a GPU, the sum goes to the device.
template <class T>
void add(const CPUContext& cpu, const DenseTensor& x, const DenseTensor& y, DenseTensor* sum) {
  if (!is_on_npu(y)) return phi::AddKernel<T, CPUContext>(cpu, x, y, sum);
  as_kernel("add", y, [&] {
    Tensor total = clone(from_paddle(x));
    Output(sum).share(aclnn::Add(total, from_paddle(y), 1, total));
  });
}

template <class... Types>
void redirect_add(Redirections& redirections) {
  (redirections.add(reinterpret_cast<void*>(&phi::AddKernel<Types, CPUContext>),
                    reinterpret_cast<void*>(&add<Types>)),
   ...);
}

void add_rows(const Tensor& sum, const SelectedRows& rows) {
  require(sum.size(0) == rows.height(), "a sparse gradient of ", rows.height(),
          " rows cannot be added to one of shape ", sum.shape);
  Ints index(rows.rows().begin(), rows.rows().end());
  if (index.empty()) return;
  Tensor values = contiguous(from_paddle(rows.value()));
  add_at(sum, 0, {upload(index)}, values.view(sum.shape.with(0, index.size())));
}

// The functors with which autograd adds a sparse gradient to a dense one. Their context is null
// for a tensor on npu.
template <class T>
struct AddRows {
  static void in_place(void* self, const CPUContext* cpu, const SelectedRows& rows,
                       DenseTensor* sum) {
    if (!is_on_npu(*sum)) return paddles_in_place(self, cpu, rows, sum);
    as_kernel("add", *sum, [&] { add_rows(view_of(*sum), rows); });
  }

  static void into(void* self, const CPUContext* cpu, const SelectedRows& rows,
                   const DenseTensor& dense, DenseTensor* sum) {
    if (!is_on_npu(dense)) return paddles_into(self, cpu, rows, dense, sum);
    as_kernel("add", dense, [&] { add_rows(copy(view_of(*sum), from_paddle(dense)), rows); });
  }

  static inline decltype(&in_place) paddles_in_place;
  static inline decltype(&into) paddles_into;
};

// Autograd takes the real part of a real tensor's complex gradient with this. The types are
// VarType::Type, and `to` is the tensor's own.
void (*paddles_complex_to_real)(const int&, const int&, const DenseTensor&, DenseTensor*);

void complex_to_real(const int& to, const int& from, const DenseTensor& x, DenseTensor* out) {
  if (!is_on_npu(x)) return paddles_complex_to_real(to, from, x, out);
  as_kernel("real", x, [&] {
    Tensor values = real_part(from_paddle(x));
    copy(Output(out).resize(values.shape).retype(from_paddle(phi::TransToPhiDataType(to))).alloc(),
         values);
  });
}

template <class Function>
void redirect(Redirections& redirections, const std::string& symbol, Function*& original,
              Function* replacement) {
  void* address = find_in_libpaddle(symbol.c_str());
  original = reinterpret_cast<Function*>(address);
  redirections.add(address, reinterpret_cast<void*>(replacement));
}

// `code` is T's letter in a mangled name.
template <class T>
void redirect_add_rows(Redirections& redirections, const char* code) {
  std::string call = text("INS_10CPUContextE", code, "EclERKS2_RKNS_12SelectedRowsE");
  redirect(redirections, text("_ZN3phi5funcs23SelectedRowsAddToTensor", call, "PNS_11DenseTensorE"),
           AddRows<T>::paddles_in_place, AddRows<T>::in_place);
  redirect(redirections,
           text("_ZN3phi5funcs21SelectedRowsAddTensor", call, "RKNS_11DenseTensorEPS9_"),
           AddRows<T>::paddles_into, AddRows<T>::into);
}

}  // namespace

void install_detours() {
  using namespace phi::dtype;
  Redirections redirections;
  redirect_strided_copy<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                        uint64_t, float8_e4m3fn, float8_e5m2, float16, bfloat16, float, double,
                        complex<float>, complex<double>>(redirections);
  redirect_add<float, double, complex<float>, complex<double>>(redirections);
  redirect_add_rows<float>(redirections, "f");
  redirect_add_rows<double>(redirections, "d");
  redirect(redirections,
           "_ZN6paddle9framework18TransComplexToRealERKNS0_5proto12VarType_TypeES4_RKN3phi"
           "11DenseTensorEPS6_",
           paddles_complex_to_real, complex_to_real);
  redirect_copies(redirections);
  redirections.apply();
}

}  // namespace npu
