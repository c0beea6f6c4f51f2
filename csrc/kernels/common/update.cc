#include "kernels/common/update.h"

#include "launch/held.h"

namespace npu {
namespace {

// A rule gets about this many elements at once. That bounds its temporaries, while a launch still
// keeps the chip busy for longer than the host takes to issue the next.
constexpr int64_t kChunk = 4 << 20;

bool same(const Tensor& a, const Tensor& b) { return a.holder ? a.is(b) : !b.holder; }

Tensor on_device(const Tensor& x) { return x.on_host ? clone(x) : x; }

// Returns the power as it was.
template <class T>
double advance_on_host(const InOut& power, double beta) {
  T value = *static_cast<const T*>(power.in.address());
  if (power.out) {
    Tensor next = power.out.resize(power.in.shape).retype(power.in.dtype).alloc_on_host();
    *static_cast<T*>(next.address()) = value * T(beta);
  }
  return value;
}

// Lends tensors to a rule as vectors of one dtype, through copies where they are something else or
// the update may have to be discarded.
class Staging {
 public:
  Staging(DType dtype, const Tensor& skip) : dtype_(dtype), skip_(skip) {}

  Tensor read(const Tensor& x) const { return contiguous(cast(x, dtype_)).view({-1}); }

  Tensors write(const Tensors& targets) {
    Tensors vectors;
    for (const Tensor& x : targets) vectors.push_back(read(x));
    if (skip_) vectors = foreach::clone(vectors);
    for (size_t i = 0; i < targets.size(); ++i) write_later(targets[i], vectors[i]);
    return vectors;
  }

  void write_later(const Tensor& target, const Tensor& vector) {
    if (!target.is(vector)) copies_.emplace_back(target, vector);
  }

  void finish() const {
    for (const auto& [target, vector] : copies_) {
      Tensor to = target.is_contiguous() ? target.view({-1}) : target;
      Tensor value = vector.view(to.shape);
      skip_ ? aclnn::SWhere(skip_, to, cast(value, to.dtype), to) : copy(to, value);
    }
  }

 private:
  DType dtype_;
  Tensor skip_;
  std::vector<std::pair<Tensor, Tensor>> copies_;
};

}  // namespace

class Update::Updates : public Batch {
 public:
  Updates(Kind kind, Parameter parameter, std::function<void(Step&)> rule)
      : kind_(std::move(kind)), rule_(std::move(rule)) {
    parameters_.push_back(std::move(parameter));
  }

  bool absorb(Batch& batch) override {
    Updates& other = static_cast<Updates&>(batch);
    if (!(kind_ == other.kind_)) return false;
    for (Parameter& parameter : other.parameters_) parameters_.push_back(std::move(parameter));
    return true;
  }

  void issue() override {
    Parameters chunk;
    int64_t elements = 0;
    for (const Parameter& parameter : parameters_) {
      for (Parameter& piece : pieces_of(parameter)) {
        elements += piece.grad.numel();
        chunk.push_back(std::move(piece));
        if (elements >= kChunk) run(std::exchange(chunk, {})), elements = 0;
      }
    }
    if (!chunk.empty()) run(chunk);
    advance_powers();
  }

 private:
  using Parameters = std::vector<Parameter>;

  static Tensors column(const Parameters& rows, Tensors Parameter::* member, size_t index) {
    Tensors tensors;
    for (const Parameter& row : rows) tensors.push_back((row.*member)[index]);
    return tensors;
  }

  Parameters pieces_of(const Parameter& parameter) const {
    int64_t count = parameter.grad.numel();
    auto is_flat = [](const Tensor& x) { return x.is_contiguous(); };
    bool divisible = !kind_.whole && is_flat(parameter.grad) && is_flat(parameter.rounded) &&
                     std::all_of(parameter.states.begin(), parameter.states.end(), is_flat);
    if (count > 0 && (count <= kChunk || !divisible)) return {parameter};
    Parameters pieces;
    for (int64_t at = 0; at < count; at += kChunk) {
      auto cut = [&](Tensor& x) { x = x.view({-1}).slice(0, at, std::min(at + kChunk, count)); };
      Parameter& piece = pieces.emplace_back(parameter);
      cut(piece.grad);
      if (piece.rounded) cut(piece.rounded);
      for (Tensor& state : piece.states) cut(state);
    }
    return pieces;
  }

  void run(const Parameters& rows) const {
    Staging staging(kind_.dtype, kind_.skip);
    Step step;
    step.shared = kind_.shared;
    step.param = staging.write(column(rows, &Parameter::states, 0));
    for (size_t i = 1; i < rows[0].states.size(); ++i) {
      step.states.push_back(staging.write(column(rows, &Parameter::states, i)));
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      step.grad.push_back(staging.read(rows[i].grad));
      if (rows[i].rounded) staging.write_later(rows[i].rounded, step.param[i]);
    }
    for (size_t i = 0; i < kind_.powers.size(); ++i) {
      Tensors powers = kind_.powers[i].on_device ? column(rows, &Parameter::powers, i) : Tensors();
      for (Tensor& power : powers) power = staging.read(power);
      step.powers.push_back(powers.empty() ? kind_.powers[i].value : Factor::first_of_each(powers));
    }
    rule_(step);
    staging.finish();
  }

  void advance_powers() const {
    Staging staging(kind_.dtype, kind_.skip);
    for (size_t i = 0; i < kind_.powers.size(); ++i) {
      if (!kind_.powers[i].on_device || kind_.powers[i].beta == 1) continue;
      Tensors powers = staging.write(column(parameters_, &Parameter::powers, i));
      foreach::scale(powers, powers, kind_.powers[i].beta);
    }
    staging.finish();
  }

  Kind kind_;
  std::function<void(Step&)> rule_;
  Parameters parameters_;
};

bool Update::Kind::operator==(const Kind& other) const {
  auto same_power = [](const Power& a, const Power& b) {
    return a.on_device == b.on_device && a.value == b.value && a.beta == b.beta;
  };
  return function == other.function && dtype == other.dtype && numbers == other.numbers &&
         same(skip, other.skip) &&
         std::equal(shared.begin(), shared.end(), other.shared.begin(), other.shared.end(), same) &&
         std::equal(powers.begin(), powers.end(), other.powers.begin(), other.powers.end(),
                    same_power);
}

Tensor carry_over(const InOut& tensor) {
  require(bool(tensor.in), "an input is missing or has no memory");
  if (!tensor.out) return clone(tensor.in);
  bool in_place = tensor.out.aliases(tensor.in) && !tensor.in.on_host;
  Tensor memory = tensor.out.resize(tensor.in.shape).retype(tensor.in.dtype).alloc();
  // Paddle's legacy ops relabel a half accumulator as float32 without converting it.
  require(!in_place || memory.holder == tensor.in.holder, "a tensor's memory is too small for ",
          tensor.in.dtype, tensor.in.shape, "; half parameters need multi_precision here");
  return copy(memory, tensor.in);
}

void fill_where(const Tensor& x, const Tensor& mask, const Scalar& value) {
  x.dtype == DType::Float64 ? aclnn::SWhere(mask, full({}, value, x.dtype), x, x)
                            : aclnn::InplaceMaskedFillScalar(x, mask, value);
}

Update::Update(const InOut& param, const Tensor& grad, const InOut& master, bool multi_precision,
               const Tensor& skip) {
  require(grad && grad.numel() == param.in.numel(), "a parameter of shape ", param.in.shape,
          " needs a gradient of its size, not of shape ", grad.shape);
  if (skip) {
    require(skip.numel() == 1, "skip_update must have one element, not shape ", skip.shape);
    if (skip.on_host) {
      skipped_ = item(skip).integer() != 0;
    } else {
      kind_.skip = cast(skip, DType::Bool).view({});
    }
  }
  if (param.in.dtype == DType::Float64) kind_.dtype = DType::Float64;
  parameter_.grad = on_device(grad);
  if (multi_precision && is_half(param.in.dtype)) {
    require(bool(master.in), "multi_precision needs a master weight");
    parameter_.rounded = carry_over(param);
    state(master);
  } else {
    state(param);
  }
}

Update& Update::state(const InOut& tensor) {
  require(tensor.in.numel() == parameter_.grad.numel(), "a gradient of shape ",
          parameter_.grad.shape, " needs accumulators of its size, not of shape ", tensor.in.shape);
  parameter_.states.push_back(carry_over(tensor));
  return *this;
}

Update& Update::power(const InOut& tensor, double beta) {
  const auto& [in, out] = tensor;
  require(in && in.numel() == 1, "a power of beta must have one element, not shape ", in.shape);
  if (!out || skipped_) beta = 1;
  // The host cannot know whether the device skips the update.
  if (in.on_host && in.dtype == kind_.dtype && !kind_.skip) {
    double value = in.dtype == DType::Float64 ? advance_on_host<double>(tensor, beta)
                                              : advance_on_host<float>(tensor, beta);
    kind_.powers.push_back({false, value, beta});
    parameter_.powers.emplace_back();
  } else {
    kind_.powers.push_back({true, 0, beta});
    parameter_.powers.push_back(out ? carry_over(tensor) : on_device(in));
  }
  return *this;
}

Update& Update::share(const Tensor& tensor, int64_t count) {
  require(tensor && tensor.numel() == count, "expected ", count,
          " element(s) in a learning rate or other setting, not shape ", tensor.shape);
  kind_.shared.push_back(on_device(tensor));
  return *this;
}

void Update::hold(std::function<void(Step&)> rule) {
  if (skipped_) return;
  Tensors written = parameter_.states, read = kind_.shared;
  written.push_back(parameter_.rounded);
  read.push_back(parameter_.grad);
  read.push_back(kind_.skip);
  for (size_t i = 0; i < kind_.powers.size(); ++i) {
    (kind_.powers[i].beta == 1 ? read : written).push_back(parameter_.powers[i]);
  }
  hold_back(std::make_unique<Updates>(std::move(kind_), std::move(parameter_), std::move(rule)),
            written, read);
}

}  // namespace npu
