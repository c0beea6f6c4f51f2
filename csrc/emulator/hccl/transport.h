// Moves bytes between the ranks of one communicator, over Unix sockets in the abstract namespace.
// Those leave nothing behind, and close when a rank dies.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace emu::hccl {

// What the two ends of a transfer must agree on.
struct Header {
  char operation[24];
  uint64_t count;
  int32_t dtype;
  int32_t detail;  // The reduction, or the root.
};

struct Transfer {
  int peer;
  bool sending;
  char* data;
  size_t bytes;
  Header header;
};

class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept { *this = std::move(other); }
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();
  int get() const { return descriptor_; }

 private:
  int descriptor_ = -1;
};

class Transport {
 public:
  // Waits for every rank, for up to HCCL_CONNECT_TIMEOUT seconds. Refuses two on one device.
  Transport(const std::string& name, int ranks, int rank, int device);

  // Runs the transfers side by side, and in order between each pair of ranks. As on the chip, a
  // send ends only once the peer receives. Gives up after HCCL_EXEC_TIMEOUT seconds, and after a
  // failure closes every connection, so that the other ranks fail too.
  void exchange(const std::vector<Transfer>& transfers);

 private:
  void run(const std::vector<Transfer>& transfers);

  // A connection for each direction: the receiver writes a Header, the sender then the data.
  std::vector<Socket> to_;
  std::vector<Socket> from_;
  bool broken_ = false;
};

}  // namespace emu::hccl
