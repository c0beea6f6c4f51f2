// Collectives on one HCCL communicator, for every dtype and reduction that Paddle may ask for.
#pragma once

#include <vector>

#include "cann/hccl.h"
#include "cann/types/dtype.h"

namespace npu {

enum class Reduction { Sum, Max, Min, Product };

// `count` elements at a device address.
struct Buffer {
  size_t bytes() const { return count * cann::size_of(dtype); }
  void* data;
  size_t count;
  cann::DType dtype;
};

class Communicator {
 public:
  Communicator(int device, int ranks, int rank, const HcclRootInfo& root);
  ~Communicator();
  Communicator(const Communicator&) = delete;

  int rank() const { return rank_; }
  int size() const { return ranks_; }
  void copy_name(char* to) const;

  void broadcast(const Buffer& buffer, int root, aclrtStream stream) const;
  void all_gather(const Buffer& from, void* to, aclrtStream stream) const;
  void all_reduce(const Buffer& from, void* to, Reduction how, aclrtStream stream) const;
  void reduce(const Buffer& from, void* to, Reduction how, int root, aclrtStream stream) const;
  void reduce_scatter(void* from, const Buffer& to, Reduction how, aclrtStream stream) const;

  struct Message {
    HcclSendRecvType direction;
    Buffer buffer;
    int peer;
  };
  // The peer must make the matching call of the same one of these two.
  void transfer(const Message& message, aclrtStream stream) const;
  // The messages proceed side by side, so two ranks may each send before they receive.
  void exchange(const std::vector<Message>& messages, aclrtStream stream) const;

 private:
  void begin(const char* operation, aclrtStream stream) const;
  // For what HCCL cannot reduce: gathers every rank's `from`, and reduces the elements from
  // `first` on into `to`, if it has an address.
  void reduce_gathered(const Buffer& from, size_t first, const Buffer& to, Reduction how,
                       aclrtStream stream) const;

  int device_, ranks_, rank_;
  HcclComm handle_ = nullptr;
};

}  // namespace npu
