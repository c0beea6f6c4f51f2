// Einstein summation of one or two operands; Paddle's Python splits longer ones into pairs.

#include "kernels/common/arithmetic.h"
#include "kernels/common/matmul.h"

namespace npu {
namespace {

constexpr int64_t kMaxRank = 8;

// Labels are characters. The axes of an ellipsis are labelled -1, -2... from its end.
Ints parse_labels(const std::string& term, int64_t rank) {
  size_t dots = term.find("...");
  if (dots == std::string::npos) return Ints(term.begin(), term.end());
  return Ints(term.begin(), term.begin() + dots) + Ints::range(int64_t(term.size()) - 3 - rank, 0) +
         Ints(term.begin() + dots + 3, term.end());
}

template <class Keep>
Ints filter(const Ints& labels, Keep keep) {
  Ints kept;
  std::copy_if(labels.begin(), labels.end(), std::back_inserter(kept), keep);
  return kept;
}

// A tensor whose axes have distinct labels. Axes of extent 1 are dropped, so they broadcast.
struct Term {
  Term(const Tensor& x, const Ints& all) : value(x), labels(all) {
    require(all.size() == x.rank(), "an einsum operand of shape ", x.shape, " has ", all.size(),
            " labels");
    for (int64_t axis = 0; axis < labels.size();) {
      int64_t label = labels[axis], first = axis_of(label);
      if (value.shape[axis] == 1) {
        value = value.select(axis, 0);
      } else if (first < axis) {
        require(value.shape[first] == value.shape[axis], "a repeated label has unequal extents");
        value = value.diagonal(0, first, axis).movedim(-1, first);
      } else {
        ++axis;
        continue;
      }
      labels.erase(axis);
    }
  }

  int64_t axis_of(int64_t label) const {
    return std::find(labels.begin(), labels.end(), label) - labels.begin();
  }
  // 1 for a label that the term lacks.
  Ints extents(const Ints& order) const {
    Ints shape;
    for (int64_t label : order) {
      shape.push_back(labels.contains(label) ? value.shape[axis_of(label)] : 1);
    }
    return shape;
  }
  // A view with the axes in `order`, which has all of the term's labels.
  Tensor arranged(const Ints& order) const {
    Ints axes;
    for (int64_t label : order) {
      if (labels.contains(label)) axes.push_back(axis_of(label));
    }
    return value.permute(axes).view(extents(order));
  }
  Term summed_to(const Ints& wanted) const {
    Ints axes = filter(Ints::range(0, labels.size()),
                       [&](int64_t axis) { return !wanted.contains(labels[axis]); });
    return {sum_over(value, axes), filter(labels, [&](int64_t x) { return wanted.contains(x); })};
  }
  // The labels of each group become one axis.
  Tensor matrices(const Ints& batch, const Ints& rows, const Ints& columns) const {
    return arranged(batch + rows + columns)
        .reshape({extents(batch).product(), extents(rows).product(), extents(columns).product()});
  }

  Tensor value;
  Ints labels;
};

Term contract(const Term& first, const Term& second, const Ints& wanted) {
  Term a = first.summed_to(wanted + second.labels), b = second.summed_to(wanted + first.labels);
  auto shared = [&](int64_t x) { return a.labels.contains(x) && b.labels.contains(x); };
  Ints batch = filter(wanted, shared);
  Ints rows = filter(wanted, [&](int64_t x) { return a.labels.contains(x) && !shared(x); });
  Ints columns = filter(wanted, [&](int64_t x) { return b.labels.contains(x) && !shared(x); });
  Ints summed = filter(a.labels, [&](int64_t x) { return !wanted.contains(x); });
  if (summed.empty()) return {a.arranged(wanted) * b.arranged(wanted), wanted};
  Tensor product = matmul(a.matrices(batch, rows, summed), b.matrices(batch, summed, columns));
  return {product.view(a.extents(batch + rows) + b.extents(columns)), batch + rows + columns};
}

// The sum of the terms' product over the labels that are not wanted.
Tensor contract(const std::vector<Term>& terms, const Ints& wanted) {
  Term result =
      terms.size() == 1 ? terms[0].summed_to(wanted) : contract(terms[0], terms[1], wanted);
  return result.arranged(wanted);
}

struct Equation {
  // The gradient reads a cache that Paddle's CPU kernel lays out otherwise, so both kernels fall
  // back here, on shapes alone, or not at all.
  Equation(const std::string& text, const Tensors& operands, int64_t result_rank) {
    size_t arrow = text.find("->"), start = 0;
    require(arrow != std::string::npos, "the einsum equation '", text, "' has no '->'");
    require(operands.size() == 1 || operands.size() == 2, "einsum takes one or two operands");
    result = parse_labels(text.substr(arrow + 2), result_rank);
    int64_t rank = result_rank;
    for (const Tensor& x : operands) {
      require(start <= arrow, "the einsum equation '", text, "' has too few operands");
      size_t end = std::min(text.find(',', start), arrow);
      inputs.push_back(parse_labels(text.substr(start, end - start), x.rank()));
      start = end + 1;
      rank = std::max(rank, x.rank());
      is_empty |= x.numel() == 0;
    }
    if (rank > kMaxRank) fall_back("aclnn does not take rank ", rank);
  }

  std::vector<Ints> inputs;
  Ints result;
  bool is_empty = false;
};

void einsum_infer(const Tensors& operands, const std::string& text, Output out) {
  Equation equation(text, operands, out.shape().size());
  if (equation.is_empty) return void(fill(out.alloc(), 0));
  std::vector<Term> terms;
  for (size_t i = 0; i < operands.size(); ++i) terms.emplace_back(operands[i], equation.inputs[i]);
  out.assign(contract(terms, equation.result));
}

// The gradient is given only the operands' shapes, so the cache keeps their values.
void einsum(const Tensors& operands, const std::string& text, Output out, const Outputs& cache,
            const Outputs&) {
  einsum_infer(operands, text, out);
  for (size_t i = 0; i < std::min(cache.size(), operands.size()); ++i) cache[i].share(operands[i]);
}

void einsum_grad(const Tensors& shapes, const Tensors& cache, const Tensor& dout,
                 const std::string& text, const Outputs& grads) {
  Equation equation(text, shapes, dout.rank());
  for (size_t i = 0; i < grads.size(); ++i) {
    if (!grads[i]) continue;
    Tensor grad = grads[i].resize(shapes[i].shape).alloc();
    if (equation.is_empty) {
      fill(grad, 0);
      continue;
    }
    std::vector<Term> terms = {{dout, equation.result}};
    if (shapes.size() == 2) terms.emplace_back(conj(cache.at(1 - i)), equation.inputs[1 - i]);
    Term target(grad, equation.inputs[i]);
    if (target.value.numel() < grad.numel()) fill(grad, 0);
    copy(target.value, contract(terms, target.labels));
  }
}

}  // namespace

NPU_KERNEL(einsum, einsum, kMatmulTypes);
NPU_KERNEL(einsum_grad, einsum_grad, kMatmulTypes);

}  // namespace npu
