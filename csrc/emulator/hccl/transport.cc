#include "emulator/hccl/transport.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <map>
#include <thread>

#include "cann/hccl.h"
#include "emulator/runtime/failure.h"
#include "emulator/runtime/settings.h"

namespace emu::hccl {
namespace {

using Clock = std::chrono::steady_clock;

class Deadline {
 public:
  // The variables and their defaults are HCCL's.
  Deadline(const char* variable, int64_t seconds)
      : variable_(variable),
        end_(Clock::now() + std::chrono::seconds(whole_number(variable, seconds, INT32_MAX))) {}

  int milliseconds_left() const {
    auto left = std::chrono::ceil<std::chrono::milliseconds>(end_ - Clock::now()).count();
    expect(left > 0, HCCL_E_TIMEOUT, "another rank did not take part within ", variable_);
    return int(std::min<int64_t>(left, INT32_MAX));
  }

  void wait_until_readable(const Socket& socket) const {
    pollfd waiting{socket.get(), POLLIN, 0};
    while (poll(&waiting, 1, milliseconds_left()) <= 0) continue;
  }

 private:
  const char* variable_;
  Clock::time_point end_;
};

struct Hello {
  int32_t ranks, rank, device;
};

Socket open_socket() {
  Socket made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  expect(made.get() >= 0, HCCL_E_INTERNAL, "cannot open a socket: ", std::strerror(errno));
  return made;
}

// Calls bind or connect on the address of a rank.
template <class Call>
bool at_address(Call call, const Socket& socket, const std::string& name, int rank) {
  sockaddr_un address{AF_UNIX, {}};
  text(name, "-", rank).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
}

// Any user of the machine can reach an abstract socket.
bool is_our_user(const Socket& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

// One transfer under way: first its header moves, then its data.
class Progress {
 public:
  explicit Progress(const Transfer& transfer) : transfer_(transfer), header_(transfer.header) {}

  bool finished() const { return done_ == sizeof header_ + transfer_.bytes; }
  bool writes() const { return (done_ < sizeof header_) != transfer_.sending; }

  void advance(int socket) {
    bool in_header = done_ < sizeof header_;
    char* at = in_header ? reinterpret_cast<char*>(&header_) + done_
                         : transfer_.data + (done_ - sizeof header_);
    size_t left = sizeof header_ + (in_header ? 0 : transfer_.bytes) - done_;
    ssize_t moved = writes() ? send(socket, at, left, MSG_DONTWAIT | MSG_NOSIGNAL)
                             : recv(socket, at, left, MSG_DONTWAIT);
    if (moved < 0 && (errno == EAGAIN || errno == EINTR)) return;
    expect(moved > 0, HCCL_E_REMOTE, "rank ", transfer_.peer, " has exited or failed");
    done_ += moved;
    if (done_ == sizeof header_) check_agreement();
  }

 private:
  void check_agreement() {
    const Header& ours = transfer_.header;
    header_.operation[sizeof header_.operation - 1] = 0;
    expect(std::memcmp(&ours, &header_, sizeof ours) == 0, HCCL_E_PARA, "this rank called ",
           ours.operation, " on ", ours.count, " elements, and rank ", transfer_.peer, " called ",
           header_.operation, " on ", header_.count,
           "; dtypes, reductions and roots must agree too");
  }

  const Transfer& transfer_;
  Header header_;
  size_t done_ = 0;
};

}  // namespace

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Transport::Transport(const std::string& name, int ranks, int rank, int device)
    : to_(ranks), from_(ranks) {
  Deadline deadline("HCCL_CONNECT_TIMEOUT", 120);
  Socket listener = open_socket();
  expect(at_address(bind, listener, name, rank) && listen(listener.get(), SOMAXCONN) == 0,
         HCCL_E_PARA, "rank ", rank, " has already joined this communicator");
  const Hello ours{ranks, rank, device};
  for (int peer = 0; peer < ranks; ++peer) {
    if (peer == rank) continue;
    while (!at_address(connect, to_[peer] = open_socket(), name, peer)) {
      deadline.milliseconds_left();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    expect(is_our_user(to_[peer]) &&
               send(to_[peer].get(), &ours, sizeof ours, MSG_NOSIGNAL) == sizeof ours,
           HCCL_E_REMOTE, "cannot reach rank ", peer);
  }
  for (int joined = 1; joined < ranks;) {
    deadline.wait_until_readable(listener);
    Socket accepted(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!is_our_user(accepted)) continue;
    deadline.wait_until_readable(accepted);
    Hello theirs{};
    expect(recv(accepted.get(), &theirs, sizeof theirs, MSG_WAITALL) == sizeof theirs &&
               theirs.ranks == ranks && theirs.rank >= 0 && theirs.rank < ranks,
           HCCL_E_PARA, "the ranks disagree on the size of the communicator");
    expect(theirs.device != device, HCCL_E_PARA, "ranks ", rank, " and ", theirs.rank,
           " are both on device ", device);
    from_[theirs.rank] = std::move(accepted);
    ++joined;
  }
}

void Transport::exchange(const std::vector<Transfer>& transfers) {
  expect(!broken_, HCCL_E_REMOTE, "the communicator has failed before");
  try {
    run(transfers);
  } catch (...) {
    broken_ = true;
    for (const auto* sockets : {&to_, &from_}) {
      for (const Socket& each : *sockets) shutdown(each.get(), SHUT_RDWR);
    }
    throw;
  }
}

void Transport::run(const std::vector<Transfer>& transfers) {
  Deadline deadline("HCCL_EXEC_TIMEOUT", 1836);
  std::map<int, std::deque<Progress>> queues;
  for (const Transfer& transfer : transfers) {
    queues[(transfer.sending ? to_ : from_)[transfer.peer].get()].emplace_back(transfer);
  }
  while (!queues.empty()) {
    std::vector<pollfd> waiting;
    for (const auto& [socket, queue] : queues) {
      waiting.push_back({socket, short(queue.front().writes() ? POLLOUT : POLLIN), 0});
    }
    poll(waiting.data(), waiting.size(), deadline.milliseconds_left());
    for (const pollfd& ready : waiting) {
      if (!ready.revents) continue;
      std::deque<Progress>& queue = queues[ready.fd];
      queue.front().advance(ready.fd);
      if (queue.front().finished()) queue.pop_front();
      if (queue.empty()) queues.erase(ready.fd);
    }
  }
}

}  // namespace emu::hccl
