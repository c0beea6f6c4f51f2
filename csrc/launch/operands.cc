#include "launch/operands.h"

#include <cmath>
#include <string_view>

#include "generated/aclnn_api.h"
#include "launch/call.h"

namespace npu {
namespace {

bool is_result(const Operand& operand) { return operand.param->io != Io::In; }

bool has_negative_stride(const Tensor& x) {
  return std::any_of(x.strides.begin(), x.strides.end(), [](int64_t step) { return step < 0; });
}

// These APIs round their number to a float16 tensor's type, where it may overflow or vanish.
bool number_exceeds_float16(const Api& api, const Argument* arguments) {
  if (api.count < 2 || api.params[1].type != ParamType::Scalar) return false;
  double size = std::abs(arguments[1].object<Scalar>().real());
  if (size == 0 || (0x1p-14 <= size && size <= 65504) || !std::isfinite(size)) return false;
  std::string_view name = api.name;
  for (std::string_view operation : {"Adds", "Subs", "Rsubs", "Muls", "Divs"}) {
    if (name.substr(name.size() - std::min(name.size(), operation.size())) == operation)
      return true;
  }
  return false;
}

// Where alpha is not 1, the sums and differences of int32 go through float32.
bool scales_operand(const Api& api, const Argument* arguments) {
  return api.count == 4 && api.params[2].type == ParamType::Scalar &&
         arguments[2].object<Scalar>().real() != 1 &&
         std::string_view(api.params[2].name) == "alpha";
}

}  // namespace

Operands::Operands(const Api& api, const Argument* arguments)
    : api_(api),
      inexact_(number_exceeds_float16(api, arguments) ? DType::Float16
               : scales_operand(api, arguments)       ? DType::Int32
                                                      : DType::Undefined) {
  for (int i = 0; i < api.count; ++i) {
    const Param& param = api.params[i];
    if (param.type == ParamType::TensorList) {
      for (const Tensor& tensor : arguments[i].object<Tensors>()) add(param, &tensor);
    } else if (param.type == ParamType::Tensor && param.io != Io::Out) {
      add(param, &arguments[i].object<Tensor>());
    } else if (param.type == ParamType::Tensor) {
      const Out& out = arguments[i].object<Out>();
      add(param, out.chosen ? &out.tensor : keep(make_result(param, out.tensor)));
    }
  }
}

void Operands::add(const Param& param, const Tensor* tensor) {
  if (*tensor) list_.push_back({&param, tensor, tensor});
}

Tensor Operands::make_result(const Param& param, const Tensor& spare) const {
  Ints shape;
  DType dtype = DType::Undefined;
  for (const Operand& operand : list_) {
    shape = broadcast_shapes(shape, operand.given->shape);
    dtype = promote(dtype, operand.given->dtype);
  }
  bool floats_only = !(param.dtypes.bits & kIntegers.bits);
  if (floats_only && is_integral(dtype)) dtype = DType::Float32;
  if (api_.predicate) dtype = DType::Bool;
  return spare.dtype == dtype && spare.shape == shape && spare.is_contiguous()
             ? spare
             : empty(shape, dtype);
}

bool Operands::results_are_empty() const {
  return std::none_of(list_.begin(), list_.end(), [](const Operand& operand) {
    return is_result(operand) && operand.given->numel() != 0;
  });
}

Tensor Operands::first_result() const {
  auto found = std::find_if(list_.begin(), list_.end(), is_result);
  return found == list_.end() ? Tensor() : *found->given;
}

// Tensors of one dtype widen together, since most APIs want them to agree.
DType Operands::accepted_type(const Operand& operand) const {
  DType dtype = operand.given->dtype;
  if (dtype == inexact_) return dtype == DType::Float16 ? DType::Float32 : DType::Int64;
  auto refuses = [&](const Operand& other) {
    return other.given->dtype == dtype && !other.param->dtypes.has(dtype);
  };
  auto refusal = std::find_if(list_.begin(), list_.end(), refuses);
  if (refusal == list_.end()) return dtype;
  for (const Param* asking : {refusal->param, operand.param}) {
    for (auto [narrow, wide] : apis::kWidenings) {
      if (narrow == dtype && asking->dtypes.has(wide) && operand.param->dtypes.has(wide))
        return wide;
    }
    if (!refuses(operand)) return dtype;
  }
  fall_back(api_.name, " does not take ", dtype, " for ", operand.param->name);
}

bool Operands::overlaps_result(const Operand& input) const {
  return std::any_of(list_.begin(), list_.end(), [&](const Operand& other) {
    return is_result(other) && other.given->holder == input.given->holder &&
           other.given->overlaps(*input.given) && !other.given->is(*input.given);
  });
}

// True of nearly every call, so it is decided in one pass over the operands.
bool Operands::fit_as_given() const {
  return std::all_of(list_.begin(), list_.end(), [&](const Operand& operand) {
    const Param& param = *operand.param;
    const Tensor& x = *operand.given;
    return param.dtypes.has(x.dtype) && x.dtype != inexact_ && !x.on_host &&
           x.rank() >= param.min_rank && x.rank() <= param.max_rank &&
           (param.strided ? !has_negative_stride(x) : x.is_contiguous()) &&
           (is_result(operand) || !overlaps_result(operand));
  });
}

void Operands::fit() {
  if (fit_as_given()) return;
  bool needs_axis = false;
  for (const Operand& operand : list_) {
    int64_t rank = operand.given->rank();
    if (rank > operand.param->max_rank) fall_back(api_.name, " does not take rank ", rank);
    needs_axis |= rank == 0 && operand.param->min_rank > 0;
    accepted_type(operand);
  }
  for (Operand& operand : list_) {
    const Tensor& given = *operand.given;
    DType dtype = accepted_type(operand);
    bool view_refused =
        !given.is_contiguous() && (!operand.param->strided || has_negative_stride(given));
    if (dtype != given.dtype || view_refused || given.on_host ||
        (!is_result(operand) && overlaps_result(operand))) {
      require(!given.on_host || !is_result(operand), api_.name, " cannot write to host memory");
      operand.passed = keep(empty(given.shape, dtype));
      if (operand.param->io != Io::Out) {
        Tensor source = given;
        Ints reversed = make_strides_positive(source);
        copy(*operand.passed, reversed.empty() ? source : flip(source, reversed));
      }
    }
    if (needs_axis && given.rank() == 0 && operand.param->max_rank > 0) {
      operand.passed = keep(operand.passed->unsqueeze(0));
    }
  }
}

void Operands::write_back() const {
  for (const Operand& operand : list_) {
    if (!is_result(operand)) continue;
    Call::current().note_write(*operand.given);
    if (operand.passed != operand.given) {
      copy(*operand.given, operand.passed->view(operand.given->shape));
    }
  }
}

}  // namespace npu
