// Recurrent layers, in float32. What does not depend on the previous step is done for all steps at
// once, and both directions of a layer run as one batch: tensors are [directions, time, batch,
// features], with the second direction's time reversed.
#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"
#include "kernels/common/random.h"

namespace npu {
namespace {

constexpr DType kType = DType::Float32;

enum class Cell { Lstm, Gru, Tanh, Relu };

Cell parse_cell(const std::string& mode) {
  if (mode == "LSTM") return Cell::Lstm;
  if (mode == "GRU") return Cell::Gru;
  require(mode == "RNN_TANH" || mode == "RNN_RELU", "unknown RNN mode '", mode, "'");
  return mode == "RNN_TANH" ? Cell::Tanh : Cell::Relu;
}

// Each direction's matrices, transposed if asked, along a new first axis.
Tensor stack(const Tensors& parts, bool transpose = false) {
  if (parts.size() == 1 && !transpose) return widen(parts[0]).unsqueeze(0);
  auto part = [&](size_t i) { return transpose ? transposed(parts[i]) : parts[i]; };
  Tensor result = empty(Ints{int64_t(parts.size())} + part(0).shape, kType);
  for (size_t i = 0; i < parts.size(); ++i) copy(result.select(0, i), part(i));
  return result;
}

// [directions, time * batch, features]
Tensor all_steps(const Tensor& x) {
  return x.reshape({x.size(0), x.size(1) * x.size(2), x.size(3)});
}

Tensor at(const Tensor& x, int64_t step) { return x.select(1, step); }

// What a layer's forward pass leaves for its gradient.
struct History {
  Tensor gates;    // After their activations. A plain RNN has only `hidden`.
  Tensor hidden;   // The initial state, then each step's.
  Tensor extra;    // Likewise an LSTM's cell, or a GRU's projections of the hidden state.
  Tensor dropout;  // The factors of the layer's output.
};

class Network {
 public:
  Network(const Tensor& x, const Tensors& weights, const Tensor& lengths, double dropout,
          bool bidirectional, int64_t width, int64_t layers, const std::string& mode)
      : cell_(parse_cell(mode)),
        weights_(weights),
        dropout_(dropout),
        directions_(bidirectional ? 2 : 1),
        steps_(x.size(0)),
        batch_(x.size(1)),
        width_(width),
        layers_(layers) {
    require(int64_t(weights.size()) == 4 * layers * directions_, "expected ",
            4 * layers * directions_, " weights and biases, not ", weights.size());
    if (!lengths) return;
    require(lengths.numel() == batch_, "expected ", batch_, " sequence lengths");
    Tensor time = aclnn::Arange(0, steps_, 1, empty({steps_}, kType)).view({steps_, 1, 1});
    padding_ = both_ways(cast(time >= cast(lengths, kType).reshape({batch_, 1}), kType)) != 0;
  }

  // The histories lie one after another in Paddle's `reserve` tensor.
  int64_t reserve_size() const {
    int64_t size = 0;
    for (int64_t layer = 0; layer < layers_; ++layer) {
      for (const Ints& shape : history_shapes(layer)) size += shape.product();
    }
    return size;
  }

  void use_reserve(const Tensor& reserve) {
    int64_t used = 0;
    auto take = [&](const Ints& shape) {
      used += shape.product();
      return reserve.slice(0, used - shape.product(), used).view(shape);
    };
    for (int64_t layer = 0; layer < layers_; ++layer) {
      std::vector<Ints> shapes = history_shapes(layer);
      histories_.push_back({take(shapes[0]), take(shapes[1]), take(shapes[2]), take(shapes[3])});
    }
  }

  Tensor forward(const Tensor& x, const Tensors& initial, const Outputs& final, Random random) {
    for (int64_t layer = 0; layer < layers_; ++layer) {
      const History& h = histories_[layer];
      Tensors states = {h.hidden, h.extra};
      for (size_t i = 0; i < initial.size(); ++i) copy(at(states[i], 0), own(initial[i], layer));
      run_layer(layer, input_of(layer, x));
      for (size_t i = 0; i < final.size(); ++i) {
        if (final[i]) copy(own(final[i].alloc(), layer), at(states[i], steps_));
      }
      if (h.dropout.numel() == 0) continue;
      random.bernoulli(h.dropout, 1 - dropout_);
      if (dropout_ < 1) aclnn::Muls(h.dropout, 1 / (1 - dropout_), h.dropout);
    }
    return output_of(layers_ - 1);
  }

  // Returns the gradient of x.
  Tensor backward(const Tensor& x, Tensor dout, const Tensors& dfinal, const Outputs& dinitial,
                  const Outputs& dweights) const {
    for (int64_t layer = layers_ - 1; layer >= 0; --layer) {
      const History& h = histories_[layer];
      if (h.dropout.numel() > 0) dout = dout * h.dropout;
      Tensor dhidden = spread(dout), last = at(dhidden, steps_);
      if (!dfinal.empty() && dfinal[0]) aclnn::Add(last, own(dfinal[0], layer), 1, last);
      Tensor dcell = cell_ == Cell::Lstm ? zeros(last.shape, kType) : Tensor();
      if (dcell && dfinal.size() > 1 && dfinal[1]) copy(dcell, own(dfinal[1], layer));
      auto [from_input, from_hidden] = unroll_backward(layer, dhidden, dcell);
      for (size_t i = 0; i < dinitial.size(); ++i) {
        if (dinitial[i]) copy(own(dinitial[i].alloc(), layer), i ? dcell : at(dhidden, 0));
      }
      Tensors inputs = {input_of(layer, x), before(h.hidden)}, dsums = {from_input, from_hidden};
      for (int64_t i = 0; i < 2 * directions_; ++i) {
        Tensor rows = as_rows(dsums[i % 2].select(0, i / 2));
        const Output &dweight = dweights.at(index(layer, i)),
                     &dbias = dweights.at(index(layer, i, true));
        if (dweight) matmul(transposed(rows), as_rows(inputs[i % 2].select(0, i / 2)), dweight);
        if (dbias) dbias.assign(sum_over(rows, {0}));
      }
      Tensor dx = matmul(all_steps(from_input), stack(parameters(layer, 0))).view(inputs[0].shape);
      dout = directions_ == 1 ? dx.select(0, 0) : dx.select(0, 0) + flip(dx.select(0, 1), {0});
    }
    return dout;
  }

 private:
  int64_t gate_count() const { return cell_ == Cell::Lstm ? 4 : cell_ == Cell::Gru ? 3 : 1; }

  std::vector<Ints> history_shapes(int64_t layer) const {
    Ints none = {0}, gates = {directions_, steps_, batch_, gate_count() * width_};
    Ints states = {directions_, steps_ + 1, batch_, width_};
    bool drops = dropout_ > 0 && layer + 1 < layers_;
    return {gate_count() > 1 ? gates : none, states,
            cell_ == Cell::Lstm  ? states
            : cell_ == Cell::Gru ? gates
                                 : none,
            drops ? Ints{steps_, batch_, directions_ * width_} : none};
  }

  // Paddle lists every direction's input and hidden weights, then the biases in the same order.
  int64_t index(int64_t layer, int64_t i, bool bias = false) const {
    return 2 * directions_ * (layer + bias * layers_) + i;
  }
  // Each direction's parameter for the input (0) or the hidden state (1).
  Tensors parameters(int64_t layer, int which, bool bias = false) const {
    Tensors parts;
    for (int64_t d = 0; d < directions_; ++d) {
      parts.push_back(weights_[index(layer, 2 * d + which, bias)]);
    }
    return parts;
  }

  Tensor own(const Tensor& states, int64_t layer) const {
    return states.narrow(0, layer * directions_, directions_);
  }
  Tensor gate(const Tensor& x, int64_t first, int64_t count = 1) const {
    return x.narrow(-1, first * width_, count * width_);
  }
  Tensor before(const Tensor& states) const { return states.narrow(1, 0, steps_); }
  Tensor after(const Tensor& states) const { return states.narrow(1, 1, steps_); }
  Tensor both_ways(const Tensor& x) const {
    return directions_ == 1 ? stack({x}) : stack({x, flip(x, {0})});
  }
  Tensor at_padding(const Tensor& x, double value) const {
    return padding_ ? masked_fill(x, padding_, value) : x;
  }

  // [time, batch, directions * width]
  Tensor output_of(int64_t layer) const {
    Tensor states = at_padding(after(histories_[layer].hidden), 0);
    if (directions_ == 1) return states.select(0, 0);
    Tensor joined = empty({steps_, batch_, 2 * width_}, kType);
    copy(gate(joined, 0), states.select(0, 0));
    copy(gate(joined, 1), flip(states.select(0, 1), {0}));
    return joined;
  }

  Tensor input_of(int64_t layer, const Tensor& x) const {
    if (layer == 0) return at_padding(both_ways(x), 0);
    const Tensor& factors = histories_[layer - 1].dropout;
    return both_ways(factors.numel() > 0 ? output_of(layer - 1) * factors : output_of(layer - 1));
  }

  // The gradient of output_of.
  Tensor spread(const Tensor& dout) const {
    Tensor dhidden = zeros({directions_, steps_ + 1, batch_, width_}, kType);
    copy(after(dhidden).select(0, 0), gate(dout, 0));
    if (directions_ == 2) copy(after(dhidden).select(0, 1), flip(gate(dout, 1), {0}));
    if (padding_) aclnn::InplaceMaskedFillScalar(after(dhidden), padding_, 0.0);
    return dhidden;
  }

  void run_layer(int64_t layer, const Tensor& x) const {
    const History& h = histories_[layer];
    Tensor bias = stack(parameters(layer, 0, true)).unsqueeze(1);
    Tensor hidden_bias = stack(parameters(layer, 1, true)).unsqueeze(1);
    if (cell_ != Cell::Gru) bias = bias + hidden_bias;
    Tensor projected = addmm(bias, all_steps(x), transposed(stack(parameters(layer, 0))))
                           .view(x.shape.with(-1, gate_count() * width_));
    Tensor weight = stack(parameters(layer, 1), true);
    for (int64_t t = 0; t < steps_; ++t) {
      Tensor previous = at(h.hidden, t), next = at(h.hidden, t + 1);
      if (cell_ == Cell::Gru) {
        Tensor recurrent = addmm(hidden_bias, previous, weight, at(h.extra, t));
        gru_step(at(projected, t), recurrent, at(h.gates, t), previous, next);
      } else if (Tensor sums = addmm(at(projected, t), previous, weight); cell_ == Cell::Lstm) {
        lstm_step(sums, at(h.gates, t), at(h.extra, t), at(h.extra, t + 1), next);
        hold_at_padding(h.extra, t);
      } else {
        cell_ == Cell::Tanh ? aclnn::Tanh(sums, next) : aclnn::Relu(sums, next);
      }
      hold_at_padding(h.hidden, t);
    }
  }

  void hold_at_padding(const Tensor& states, int64_t t) const {
    if (padding_)
      aclnn::SWhere(at(padding_, t), at(states, t), at(states, t + 1), at(states, t + 1));
  }

  // The gates are input, forget, candidate and output.
  void lstm_step(const Tensor& sums, const Tensor& gates, const Tensor& cell,
                 const Tensor& next_cell, const Tensor& next) const {
    aclnn::Sigmoid(sums, gates);
    aclnn::Tanh(gate(sums, 2), gate(gates, 2));
    aclnn::Addcmul(gate(gates, 1) * cell, gate(gates, 0), gate(gates, 2), 1, next_cell);
    aclnn::Mul(gate(gates, 3), aclnn::Tanh(next_cell), next);
  }

  // The gates are reset, update and candidate.
  void gru_step(const Tensor& input, const Tensor& recurrent, const Tensor& gates,
                const Tensor& previous, const Tensor& next) const {
    aclnn::Sigmoid(gate(input, 0, 2) + gate(recurrent, 0, 2), gate(gates, 0, 2));
    aclnn::Tanh(aclnn::Addcmul(gate(input, 2), gate(gates, 0), gate(recurrent, 2), 1),
                gate(gates, 2));
    aclnn::Lerp(gate(gates, 2), previous, gate(gates, 1), next);
  }

  // The derivative of each step's new state by each gate's sum. For an LSTM's first three gates
  // that state is the cell.
  Tensor slopes(const History& h, const Tensor& squashed_cell) const {
    Tensor next = after(h.hidden);
    if (cell_ == Cell::Relu) return cast(next > 0, kType);
    if (cell_ == Cell::Tanh) return 1 - next * next;
    Tensor result = empty_like(h.gates);
    auto through_sigmoid = [&](int64_t i, const Tensor& factor) {
      aclnn::SigmoidBackward(factor, gate(h.gates, i), gate(result, i));
    };
    Tensor share = cell_ == Cell::Lstm ? gate(h.gates, 0) : 1 - gate(h.gates, 1);
    aclnn::TanhBackward(share, gate(h.gates, 2), gate(result, 2));
    if (cell_ == Cell::Lstm) {
      through_sigmoid(0, gate(h.gates, 2));
      through_sigmoid(1, before(h.extra));
      through_sigmoid(3, squashed_cell);
    } else {
      through_sigmoid(0, gate(result, 2) * gate(h.extra, 2));
      through_sigmoid(1, before(h.hidden) - gate(h.gates, 2));
    }
    return result;
  }

  // Multiplies each gate's part of `gates` by `factor`.
  void scale_gates(const Tensor& gates, const Tensor& factor) const {
    Tensor split = gates.view(gates.shape.with(-1, gates.size(-1) / width_) + Ints{width_});
    aclnn::Mul(split, factor.unsqueeze(-2), split);
  }

  // Carries the states' gradients back through time, in place. Returns the gradients of the
  // input's and of the hidden state's projections.
  std::pair<Tensor, Tensor> unroll_backward(int64_t layer, const Tensor& dhidden,
                                            const Tensor& dcell) const {
    const History& h = histories_[layer];
    Tensor squashed, into_cell, forget, carried = padding_ ? cast(padding_, kType) : Tensor();
    if (cell_ == Cell::Lstm) {
      squashed = aclnn::Tanh(after(h.extra));
      into_cell = at_padding(aclnn::TanhBackward(gate(h.gates, 3), squashed), 0);
      forget = at_padding(gate(h.gates, 1), 1);
    }
    Tensor from_input = at_padding(slopes(h, squashed), 0), from_hidden = from_input;
    if (cell_ == Cell::Gru) {
      carried = at_padding(gate(h.gates, 1), 1);
      from_hidden = clone(from_input);
      scale_gates(gate(from_hidden, 2), gate(h.gates, 0));
    }
    Tensor weight = stack(parameters(layer, 1));
    for (int64_t t = steps_ - 1; t >= 0; --t) {
      Tensor dsums = at(from_hidden, t), dnext = at(dhidden, t + 1), dprevious = at(dhidden, t);
      if (cell_ == Cell::Lstm) {
        aclnn::Addcmul(dcell, dnext, at(into_cell, t), 1, dcell);
        scale_gates(gate(dsums, 0, 3), dcell);
        aclnn::Mul(dcell, at(forget, t), dcell);
      }
      scale_gates(cell_ == Cell::Lstm ? gate(dsums, 3) : dsums, dnext);
      if (carried) aclnn::Addcmul(dprevious, dnext, at(carried, t), 1, dprevious);
      addmm(dprevious, dsums, weight, dprevious);
    }
    if (cell_ == Cell::Gru) scale_gates(from_input, after(dhidden));
    return {from_input, from_hidden};
  }

  Cell cell_;
  const Tensors& weights_;
  double dropout_;
  int64_t directions_, steps_, batch_, width_, layers_;
  Tensor padding_;  // True past the end of a sequence, where the states are held.
  std::vector<History> histories_;
};

void rnn(const Tensor& x, const Tensors& initial, const Tensors& weights, const Tensor& lengths,
         double dropout, bool bidirectional, int64_t, int64_t width, int64_t layers,
         const std::string& mode, int64_t seed, bool is_test, Output out, Output,
         const Outputs& final, Output reserve) {
  Network network(x, weights, lengths, is_test ? 0 : dropout, bidirectional, width, layers, mode);
  Ints size = {network.reserve_size()};
  network.use_reserve(reserve ? reserve.resize(size).retype(kType).alloc() : empty(size, kType));
  out.assign(network.forward(x, initial, final, Random(seed)));
}

void rnn_grad(const Tensor& x, const Tensors&, const Tensors& weights, const Tensor& lengths,
              const Tensor&, const Tensor&, const Tensor& reserve, const Tensor& dout,
              const Tensors& dfinal, double dropout, bool bidirectional, int64_t, int64_t width,
              int64_t layers, const std::string& mode, int64_t, bool is_test, Output dx,
              const Outputs& dinitial, const Outputs& dweights) {
  Network network(x, weights, lengths, is_test ? 0 : dropout, bidirectional, width, layers, mode);
  network.use_reserve(reserve);
  dx.assign(network.backward(x, dout, dfinal, dinitial, dweights));
}

}  // namespace

NPU_KERNEL(rnn, rnn, kFloats);
NPU_KERNEL(rnn_grad, rnn_grad, kFloats);

}  // namespace npu
