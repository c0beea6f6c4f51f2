#include "emulator/engine/pointwise.h"

#include <omp.h>

#include <optional>

#include "emulator/engine/cursor.h"
#include "emulator/engine/parallel.h"
#include "emulator/engine/transpose.h"
#include "emulator/opbase/scratch.h"

namespace emu {
namespace {

constexpr size_t kMostOperands = 20;
// The buffers of a few operands, and the memory that they stand for, fit in the first-level cache.
constexpr int64_t kBufferBytes = 4096;
// Rows of this many elements are worth visiting one by one, to use them where they lie.
constexpr int64_t kLongRow = 512;

// One block of a host number, in the type that it is computed in.
void broadcast(const Scalar& value, DType type, char* block, int64_t count) {
  with_compute_type<kAny>(type, [&](auto zero) {
    auto number = value_as<decltype(zero)>(value);
    converter(type, type)(block, 1, reinterpret_cast<const char*>(&number), 0, count);
  });
}

// Axes from the largest stride to the smallest, so that the loop walks `x` in memory order.
Ints memory_order(const Tensor& x) {
  Ints order = Ints::range(0, x.rank());
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return x.strides[a] > x.strides[b]; });
  return order;
}

// Broadcasts and orders the operands of a loop that is led by one output.
class Alignment {
 public:
  explicit Alignment(const Tensor& lead)
      : shape_(lead.shape), order_(lead.is_contiguous() ? Ints() : memory_order(lead)) {}
  Tensor view(const Tensor& x) const {
    if (!order_.empty()) return x.expand(shape_).permute(order_);
    return x.shape == shape_ ? x : x.expand(shape_);
  }

 private:
  Ints shape_;
  Ints order_;
};

// The chip reads and writes in parallel, so a shifted overlap has no defined result.
void check_no_partial_overlap(const Tensor& out, const Tensor& in) {
  bool overlaps = out.data() < in.data() + in.bytes() && in.data() < out.data() + out.bytes();
  bool same = out.data() == in.data() && out.bytes() == in.bytes();
  require(!overlaps || same || !out.is_contiguous() || !in.is_contiguous(),
          "an input partly overlaps the output");
}

struct Input {
  Cursor cursor;
  Scalar number;  // Defined in place of a tensor.
};

struct Loop {
  void operator()() const {
    if (transposed.empty() || omp_in_parallel()) return run_all();
    ScratchScope scope;
    Loop staged{op, count, inputs, outputs, {}};
    for (const auto& [index, view] : transposed) {
      Tensor dense = scratch(view.shape, view.dtype);
      copy_transposed(dense, view);
      staged.inputs[index].cursor = Cursor(dense, op.input_type);
    }
    staged.run_all();
  }

  void run_all() const {
    int64_t blocks = (count + kBlock - 1) / kBlock;
    parallel_for(blocks, kBlock, [&](int64_t first, int64_t last) {
      run(first * kBlock, std::min(last * kBlock, count));
    });
  }

  bool reads_one(size_t input) const { return op.numbers >> input & 1; }

  // The shortest run that any operand has in place; 0 if one always needs a buffer. Each is the
  // product of some last axes, so the shortest divides the others.
  int64_t common_run() const {
    int64_t run = count;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!reads_one(i)) run = std::min(run, inputs[i].cursor.run_length());
    }
    for (const auto& out : outputs) run = std::min(run, out ? out->run_length() : 0);
    return run;
  }

  // Blocks hold whole periods of a broadcast input, which then needs reading only once.
  int64_t block_length() const {
    int64_t most = kBufferBytes / std::max(size_of(op.input_type), size_of(op.output_type));
    int64_t longest = 1;
    for (const auto& [cursor, number] : inputs) {
      if (!number.defined() && cursor.period() <= most)
        longest = std::max(longest, cursor.period());
    }
    return most / longest * longest;
  }

  void run(int64_t begin, int64_t end) const {
    alignas(64) char buffers[kMostOperands * kBufferBytes];
    auto buffer = [&](size_t operand) { return buffers + operand * kBufferBytes; };
    const int64_t row = common_run(), block = block_length();
    const bool in_place = row >= kLongRow;
    const char* in[kMostOperands];
    char* out[kMostOperands];
    for (int64_t at = begin, length; at < end; at += length) {
      length = std::min(in_place ? row - at % row : block, end - at);
      for (size_t i = 0; i < inputs.size(); ++i) {
        const auto& [cursor, number] = inputs[i];
        if (number.defined()) {
          if (at == begin) broadcast(number, op.input_type, buffer(i), reads_one(i) ? 1 : length);
          in[i] = buffer(i);
        } else if (at == begin || in_place || !cursor.period() || block % cursor.period()) {
          in[i] = cursor.read(at, length, buffer(i));
        }
      }
      for (size_t i = 0; i < outputs.size(); ++i) {
        char* own = outputs[i] ? outputs[i]->direct(at, length) : nullptr;
        out[i] = own ? own : buffer(inputs.size() + i);
      }
      op.kernel(in, out, length);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i] && out[i] == buffer(inputs.size() + i))
          outputs[i]->scatter(at, length, out[i]);
      }
    }
  }

  detail::Pointwise op;
  int64_t count;
  std::vector<Input> inputs;
  std::vector<std::optional<Cursor>> outputs;
  // Inputs that are faster to read from a copy made in tiles.
  std::vector<std::pair<size_t, Tensor>> transposed;
};

}  // namespace

DType result_type(std::initializer_list<Source> sources) {
  DType dtype = DType::Undefined;
  for (const Source& source : sources) dtype = promote(dtype, source.tensor.dtype);
  for (const Source& source : sources) {
    if (!source.scalar.defined()) continue;
    Kind kind = kind_of(source.scalar.dtype());
    if (dtype != DType::Undefined && kind <= kind_of(dtype)) continue;
    dtype = promote(dtype, kind == Kind::Complex    ? DType::Complex64
                           : kind == Kind::Floating ? DType::Float32
                                                    : source.scalar.dtype());
  }
  return dtype;
}

Work detail::plan_pointwise(Pointwise op, Tensors outputs, std::initializer_list<Source> sources) {
  require<std::logic_error>(outputs.size() + sources.size() <= kMostOperands, "too many operands");
  auto lead = std::find_if(outputs.begin(), outputs.end(), [](const Tensor& x) { return bool(x); });
  require(lead != outputs.end(), "the operator has no output");
  Ints shape;
  bool has_tensor = false;
  for (const Source& source : sources) {
    require(source.tensor || source.scalar.defined(), "an input is null");
    shape = broadcast_shapes(shape, source.tensor.shape);
    has_tensor |= bool(source.tensor);
  }
  Alignment alignment(*lead);
  Loop loop{op, lead->numel(), {}, {}, {}};
  loop.outputs.reserve(outputs.size());
  loop.inputs.reserve(sources.size());
  for (const Tensor& out : outputs) {
    if (out) check_shape(out, has_tensor ? shape : lead->shape);
    loop.outputs.push_back(out ? std::optional(Cursor(alignment.view(out), op.output_type))
                               : std::nullopt);
  }
  for (const auto& [tensor, number] : sources) {
    if (!tensor) {
      loop.inputs.push_back({Cursor(), number});
      continue;
    }
    check_no_partial_overlap(*lead, tensor);
    Tensor view = alignment.view(tensor);
    if (is_transposed(view)) loop.transposed.emplace_back(loop.inputs.size(), view);
    loop.inputs.push_back({Cursor(view, op.input_type), number});
  }
  return loop;
}

void copy(const Tensor& to, const Tensor& from) {
  // Passing through the target's own type saves a pass wherever a direct conversion exists.
  bool direct = to.dtype == from.dtype || to.dtype == compute_type(to.dtype);
  DType type = direct ? to.dtype : compute_type(from.dtype);
  Alignment alignment(to);
  Tensor read = alignment.view(from), written = alignment.view(to);
  if (to.dtype == from.dtype && is_transposed(read) && written.strides.back() == 1) {
    return copy_transposed(written, read);
  }
  Cursor source(read, type), target(written, type);
  parallel_for(to.numel(), 1, [&](int64_t begin, int64_t end) {
    if (char* own = target.direct(begin, end - begin))
      return source.gather(begin, end - begin, own);
    if (const char* own = source.direct(begin, end - begin))
      return target.scatter(begin, end - begin, own);
    alignas(64) char spare[kBufferBytes];
    for (int64_t at = begin, step = kBufferBytes / size_of(type); at < end; at += step) {
      int64_t length = std::min(step, end - at);
      target.scatter(at, length, source.read(at, length, spare));
    }
  });
}

void fill(const Tensor& to, const Scalar& value) {
  alignas(16) char computed[sizeof(ComplexDouble)], stored[sizeof(ComplexDouble)];
  DType type = compute_type(to.dtype);
  broadcast(value.as(to.dtype), type, computed, 1);
  converter(to.dtype, type)(stored, 1, computed, 1, 1);
  Tensor element({}, to.dtype);
  element.base = stored;
  copy(to, element);
}

}  // namespace emu
