// oneDNN's direct convolutions, between reorders to and from the layouts that they choose.
#ifdef EMU_ONEDNN

#include "emulator/engine/onednn.h"

#include <cstring>
#include <map>
#include <mutex>

#include "emulator/engine/convolution/convolution.h"
#include "emulator/engine/parallel.h"
#include "emulator/engine/vector.h"
#include "emulator/opbase/scratch.h"

namespace emu::convolution {
namespace {

using Descriptor = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;
using onednn::engine;

constexpr auto kFloat = dnnl::memory::data_type::f32;
constexpr size_t kMostPlans = 256;

struct Operand {
  int role;
  Descriptor plain;
  Descriptor chosen;
  dnnl::reorder reorder;  // Empty where the two layouts agree.
};

struct Plan {
  dnnl::primitive primitive;
  Descriptor scratchpad;
  std::array<Operand, 3> operands;  // In the order of Target: y, x, w.
};

Descriptor row_major(const Dims& dims) {
  Ints strides = contiguous_strides(Ints(dims.begin(), dims.end()));
  return Descriptor(dims, kFloat, Dims(strides.begin(), strides.end()));
}

// The channels in one vector.
int64_t block() { return kIsa == Isa::Avx512 ? 16 : 8; }

Descriptor blocked(const Dims& dims) {
  Tag flat = block() == 16 ? Tag::nChw16c : Tag::nChw8c;
  Tag deep = block() == 16 ? Tag::nCdhw16c : Tag::nCdhw8c;
  return Descriptor(dims, kFloat, dims.size() == 4 ? flat : deep);
}

// By measurement: small images do not repay reordering w, nor little work compiling a kernel.
bool is_worthwhile(const Problem& p) {
  constexpr double kLeastProducts = 2e7;
  double products =
      double(p.batch * p.groups * volume(p.result)) * p.inputs * p.outputs * volume(p.kernel);
  bool fills_blocks = p.groups == 1 ? p.inputs >= block() || p.target != Target::X
                                    : p.inputs % block() == 0 && p.outputs % block() == 0;
  return kIsa != Isa::Baseline && fills_blocks && volume(p.kernel) > 1 && volume(p.result) >= 128 &&
         products >= kLeastProducts;
}

// The plan has no primitive if oneDNN has no compiled kernel for the problem.
Plan make_plan(const Problem& p) {
  bool flat = p.image[0] == 1 && p.kernel[0] == 1 && p.result[0] == 1 && p.padding[0] == 0;
  Dims y = {p.batch, p.groups * p.outputs}, x = {p.batch, p.groups * p.inputs};
  Dims w = {p.outputs, p.inputs}, strides, gaps, before, after;
  if (p.groups > 1) w.insert(w.begin(), p.groups);
  for (int axis = flat; axis < 3; ++axis) {
    y.push_back(p.result[axis]), x.push_back(p.image[axis]), w.push_back(p.kernel[axis]);
    strides.push_back(p.strides[axis]);
    gaps.push_back(p.dilations[axis] - 1);
    before.push_back(p.padding[axis]);
    int64_t last = (y.back() - 1) * strides.back() + (w.back() - 1) * p.dilations[axis];
    after.push_back(std::max<int64_t>(last + 1 - before.back() - x.back(), 0));
  }
  Descriptor weights(w, kFloat, Tag::any);
  // Left to choose, oneDNN takes kernels that are no faster and slower to compile.
  Descriptor images = p.inputs < block() ? row_major(x) : blocked(x), results = blocked(y);
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  dnnl::convolution_forward::primitive_desc forward(engine(), dnnl::prop_kind::forward_training,
                                                    kDirect, images, weights, results, strides,
                                                    gaps, before, after, attributes);
  dnnl::primitive_desc chosen = forward;
  std::array<int, 3> roles = {DNNL_ARG_DST, DNNL_ARG_SRC, DNNL_ARG_WEIGHTS};
  if (p.target == Target::X) {
    chosen = dnnl::convolution_backward_data::primitive_desc(engine(), kDirect, images, weights,
                                                             results, strides, gaps, before, after,
                                                             forward, attributes);
    roles = {DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS};
  } else if (p.target == Target::W) {
    chosen = dnnl::convolution_backward_weights::primitive_desc(engine(), kDirect, images, weights,
                                                                results, strides, gaps, before,
                                                                after, forward, attributes);
    roles = {DNNL_ARG_DIFF_DST, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS};
  }

  if (std::strncmp(chosen.impl_info_str(), "jit", 3) != 0) return {};
  Plan plan{dnnl::primitive(chosen), chosen.scratchpad_desc(), {}};
  const Dims* shapes[] = {&y, &x, &w};
  for (int i = 0; i < 3; ++i) {
    Operand& operand = plan.operands[i];
    operand = {
        roles[i], row_major(*shapes[i]), chosen.query_md(dnnl::query::exec_arg_md, roles[i]), {}};
    if (operand.plain == operand.chosen) continue;
    bool written = i == int(p.target);
    operand.reorder = dnnl::reorder({engine(), written ? operand.chosen : operand.plain, engine(),
                                     written ? operand.plain : operand.chosen});
  }
  return plan;
}

// A primitive is made for a number of threads, which is the same for the life of the process.
Plan plan_for(const Problem& p) {
  using Key = std::array<int64_t, sizeof(Geometry) / sizeof(int64_t) + 1>;
  static auto* plans = new std::map<Key, Plan>;  // Streams may outlive the library's statics.
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  Key key = {int64_t(p.target)};
  std::memcpy(&key[1], static_cast<const Geometry*>(&p), sizeof(Geometry));
  if (auto found = plans->find(key); found != plans->end()) return found->second;
  if (plans->size() == kMostPlans) plans->clear();
  return plans->emplace(key, make_plan(p)).first->second;
}

dnnl::memory temporary(const Descriptor& layout) {
  return {layout, engine(), scratch({int64_t(layout.get_size())}, DType::UInt8).data()};
}

}  // namespace

bool solve_in_onednn(const Problem& p) {
  if (!is_worthwhile(p)) return false;
  ThreadScope threads;
  ScratchScope temporaries;
  Plan plan = plan_for(p);
  if (!plan.primitive) return false;
  dnnl::stream& stream = onednn::stream();
  std::unordered_map<int, dnnl::memory> arguments = {
      {DNNL_ARG_SCRATCHPAD, temporary(plan.scratchpad)}};
  float* arrays[] = {p.y, p.x, p.w};
  dnnl::memory plain[3];
  int written = int(p.target);
  for (int i = 0; i < 3; ++i) {
    const Operand& operand = plan.operands[i];
    plain[i] = {operand.plain, engine(), arrays[i]};
    dnnl::memory& chosen = arguments[operand.role];
    chosen = operand.reorder ? temporary(operand.chosen) : plain[i];
    if (operand.reorder && i != written) operand.reorder.execute(stream, plain[i], chosen);
  }
  plan.primitive.execute(stream, arguments);
  const Operand& result = plan.operands[written];
  if (result.reorder) result.reorder.execute(stream, arguments[result.role], plain[written]);
  stream.wait();
  return true;
}

}  // namespace emu::convolution

#endif
