// Message passing on graphs: rows are sent along edges, and pooled where they arrive.
#include "kernels/common/arithmetic.h"
#include "kernels/common/indexing.h"
#include "kernels/common/scatter.h"

namespace npu {
namespace {

// One end of every edge, among `count` nodes.
struct Ends {
  Ends(const Tensor& ids, int64_t nodes)
      : index(in_range(ids.reshape({ids.numel()}), nodes)), count(nodes) {}

  Tensor rows_of(const Tensor& x) const { return take_at(x, 0, {index}); }
  Tensor sum(const Tensor& rows) const { return add_at(blank(rows), 0, {index}, rows); }
  Tensor blank(const Tensor& rows) const { return zeros(rows.shape.with(0, count), rows.dtype); }
  Tensor degrees() const { return hits({count}, 0, index); }

  Tensor index;
  int64_t count;
};

// A vector that broadcasts along the first axis of `rows`.
Tensor per_row(const Tensor& values, const Tensor& rows) {
  return values.view(Ints::filled(rows.rank(), 1).with(0, values.numel()));
}

Tensor mean(const Tensor& sums, const Ends& at) {
  Tensor degrees = at.degrees();
  return quotient(sums, per_row(masked_fill(degrees, degrees == 0, 1), sums));
}

// A node that nothing reaches gets zeros.
Tensor pool(const Tensor& rows, const Ends& to, Combine combine) {
  require(rows.size(0) == to.index.numel(), rows.size(0), " rows do not match ", to.index.numel(),
          " indices");
  if (combine == Combine::Add) return to.sum(rows);
  if (combine == Combine::Mean) return mean(to.sum(widen(rows)), to);
  return scatter_along(to.blank(rows), 0, per_row(to.index, rows).expand(rows.shape), rows, combine,
                       false);
}

bool is_extreme(Combine combine) { return combine == Combine::Max || combine == Combine::Min; }

// The gradient of each row. Every row that equals an extreme gets all of its gradient.
template <class Rows>
Tensor unpool(const Tensor& out, const Tensor& dout, const Ends& to, Combine combine, Rows rows) {
  Tensor spread = to.rows_of(combine == Combine::Mean ? mean(dout, to) : dout);
  return is_extreme(combine) ? masked_fill(spread, rows() != to.rows_of(out), 0) : spread;
}

void receive(const Tensor& rows, const Tensor& dst, int64_t nodes, const std::string& reduce,
             const Ints& out_size, Output out, Output degrees) {
  Ends to(dst, !out_size.empty() && out_size[0] > 0 ? out_size[0] : nodes);
  Combine combine = combine_named(reduce);
  out.resize(rows.shape.with(0, to.count)).assign(pool(rows, to, combine));
  if (combine == Combine::Mean)
    degrees.resize({to.count}).retype(DType::Int32).assign(to.degrees());
}

// Two sets of rows, whose other axes broadcast from the right, and how they make one message.
struct Message {
  Message(Tensor first, Tensor second, const std::string& op)
      : left(first), right(second), adds(combine_named(op) == Combine::Add) {
    while (left.rank() < right.rank()) left = left.unsqueeze(1);
    while (right.rank() < left.rank()) right = right.unsqueeze(1);
  }

  Tensor value() const { return adds ? left + right : left * right; }
  Tensor left_gradient(const Tensor& dm) const {
    return sum_to(adds ? dm : dm * right, left.shape);
  }
  Tensor right_gradient(const Tensor& dm) const {
    return sum_to(adds ? dm : dm * left, right.shape);
  }

  Tensor left, right;
  bool adds;
};

void send_u_recv(const Tensor& x, const Tensor& src, const Tensor& dst, const std::string& reduce,
                 const Ints& out_size, Output out, Output degrees) {
  receive(Ends(src, x.size(0)).rows_of(x), dst, x.size(0), reduce, out_size, out, degrees);
}

void send_u_recv_grad(const Tensor& x, const Tensor& src, const Tensor& dst, const Tensor& out,
                      const Tensor&, const Tensor& dout, const std::string& reduce, Output dx) {
  Ends from(src, x.size(0)), to(dst, dout.size(0));
  auto rows = [&] { return from.rows_of(x); };
  dx.assign(from.sum(unpool(out, dout, to, combine_named(reduce), rows)));
}

void send_ue_recv(const Tensor& x, const Tensor& y, const Tensor& src, const Tensor& dst,
                  const std::string& op, const std::string& reduce, const Ints& out_size,
                  Output out, Output degrees) {
  Message message(Ends(src, x.size(0)).rows_of(x), y, op);
  receive(message.value(), dst, x.size(0), reduce, out_size, out, degrees);
}

void send_ue_recv_grad(const Tensor& x, const Tensor& y, const Tensor& src, const Tensor& dst,
                       const Tensor& out, const Tensor&, const Tensor& dout, const std::string& op,
                       const std::string& reduce, Output dx, Output dy) {
  Ends from(src, x.size(0)), to(dst, dout.size(0));
  Message message(from.rows_of(x), y, op);
  Tensor dm = unpool(out, dout, to, combine_named(reduce), [&] { return message.value(); });
  if (dx) dx.assign(from.sum(message.left_gradient(dm)));
  if (dy) dy.assign(message.right_gradient(dm));
}

void send_uv(const Tensor& x, const Tensor& y, const Tensor& src, const Tensor& dst,
             const std::string& op, Output out) {
  Tensor rows =
      Message(Ends(src, x.size(0)).rows_of(x), Ends(dst, y.size(0)).rows_of(y), op).value();
  out.resize(rows.shape).assign(rows);
}

void send_uv_grad(const Tensor& x, const Tensor& y, const Tensor& src, const Tensor& dst,
                  const Tensor& dout, const std::string& op, Output dx, Output dy) {
  Ends from(src, x.size(0)), to(dst, y.size(0));
  Message message(from.rows_of(x), to.rows_of(y), op);
  if (dx) dx.assign(from.sum(message.left_gradient(dout)));
  if (dy) dy.assign(to.sum(message.right_gradient(dout)));
}

// The ids ascend, so the last one gives the number of segments.
void segment_pool(const Tensor& x, const Tensor& ids, const std::string& reduce, Output out,
                  Output) {
  int64_t count = ids.numel() ? item(ids.reshape({-1}).select(0, -1)).integer() + 1 : 0;
  require(count > 0 || ids.numel() == 0, "a segment id is negative");
  out.resize(x.shape.with(0, count)).assign(pool(x, Ends(ids, count), combine_named(reduce)));
}

void segment_pool_grad(const Tensor& x, const Tensor& ids, const Tensor& out, const Tensor&,
                       const Tensor& dout, const std::string& reduce, Output dx) {
  dx.assign(unpool(out, dout, Ends(ids, dout.size(0)), combine_named(reduce), [&] { return x; }));
}

}  // namespace

NPU_KERNEL(send_u_recv, send_u_recv, kAllTypes);
NPU_KERNEL(send_u_recv_grad, send_u_recv_grad, kAllTypes);
NPU_KERNEL(send_ue_recv, send_ue_recv, kAllTypes);
NPU_KERNEL(send_ue_recv_grad, send_ue_recv_grad, kAllTypes);
NPU_KERNEL(send_uv, send_uv, kAllTypes);
NPU_KERNEL(send_uv_grad, send_uv_grad, kAllTypes);
NPU_KERNEL(segment_pool, segment_pool, kAllTypes);
NPU_KERNEL(segment_pool_grad, segment_pool_grad, kAllTypes);

}  // namespace npu
