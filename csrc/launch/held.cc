#include "launch/held.h"

#include <map>
#include <mutex>
#include <typeinfo>

#include "launch/call.h"
#include "launch/dense.h"
#include "runtime/flush.h"
#include "runtime/status.h"

namespace npu {
namespace {

// A set of addresses, as disjoint ranges.
class Memory {
 public:
  bool touches(const Tensors& tensors) const {
    return std::any_of(tensors.begin(), tensors.end(), [&](const Tensor& x) {
      if (!x.holder) return false;
      auto [begin, end] = range_of(x);
      auto next = begins_.upper_bound(begin);
      return next != begins_.end() && next->second < end;
    });
  }

  void add(const Tensors& tensors) {
    for (const Tensor& x : tensors) {
      if (!x.holder) continue;
      auto [begin, end] = range_of(x);
      auto next = begins_.upper_bound(begin);
      for (; next != begins_.end() && next->second < end; next = begins_.erase(next)) {
        begin = std::min(begin, next->second);
        end = std::max(end, next->first);
      }
      begins_.emplace_hint(next, end, begin);
    }
  }

 private:
  static std::pair<const char*, const char*> range_of(Tensor x) {
    make_strides_positive(x);
    const char* begin = static_cast<const char*>(x.address());
    return {begin, begin + x.span() * size_of(x.dtype)};
  }

  std::map<const char*, const char*> begins_;  // By the range's end.
};

struct Group {
  CallSite site;
  std::unique_ptr<Batch> batch;
};

struct Held {
  std::vector<Group> groups;
  Memory written, read;
};

// Bounds the search for a batch that is alike.
constexpr size_t kMostGroups = 64;

std::mutex mutex;
Held& held = *new Held;  // Never destroyed: Paddle's allocator may be gone by then.
thread_local bool issuing = false;

template <class Body>
void keep_first_failure(std::exception_ptr& first, Body body) {
  try {
    body();
  } catch (...) {
    if (!first) first = std::current_exception();
  }
}

void issue(const Group& group) {
  try {
    Call call(group.site);
    group.batch->issue();
  } catch (...) {
    // Another kernel will raise this, so even Paddle's own errors must say whose they are.
    rethrow_for_paddle_naming(describe(group.site));
  }
}

// Needs the lock. The caller drops the result after unlocking, since freeing memory can call back.
Held issue_held() {
  // An earlier failure would otherwise be raised by the first launch, and cancel its batch.
  std::exception_ptr failure;
  keep_first_failure(failure, raise_deferred);
  issuing = true;
  for (const Group& group : held.groups) keep_first_failure(failure, [&] { issue(group); });
  issuing = false;
  if (failure) defer(failure);
  flush_hook.store(nullptr, std::memory_order_release);
  return std::exchange(held, {});
}

void flush_held() {
  if (issuing) return;
  Held issued;
  std::lock_guard lock(mutex);
  issued = issue_held();
}

bool joins(const Group& group, const CallSite& site, Batch& batch) {
  Batch& own = *group.batch;
  return group.site.kernel == site.kernel && group.site.dtype == site.dtype &&
         group.site.device == site.device && group.site.stream == site.stream &&
         typeid(own) == typeid(batch) && own.absorb(batch);
}

}  // namespace

void hold_back(std::unique_ptr<Batch> batch, const Tensors& written, const Tensors& read) {
  const CallSite& site = Call::current().site();
  Held issued;
  std::lock_guard lock(mutex);
  if (held.groups.size() == kMostGroups || held.written.touches(read) ||
      held.written.touches(written) || held.read.touches(written)) {
    issued = issue_held();
  }
  held.written.add(written);
  held.read.add(read);
  if (std::none_of(held.groups.begin(), held.groups.end(),
                   [&](const Group& group) { return joins(group, site, *batch); })) {
    held.groups.push_back({site, std::move(batch)});
  }
  flush_hook.store(flush_held, std::memory_order_release);
}

}  // namespace npu
