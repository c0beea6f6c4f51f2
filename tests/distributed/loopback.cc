// Preloaded into the ranks: Paddle's rendezvous servers listen on every interface, and a test
// must listen on 127.0.0.1 alone.
#include <dlfcn.h>
#include <netinet/in.h>

extern "C" int bind(int socket, const sockaddr* address, socklen_t size) noexcept {
  static auto* next = reinterpret_cast<decltype(&bind)>(dlsym(RTLD_NEXT, "bind"));
  if (address->sa_family != AF_INET) return next(socket, address, size);
  sockaddr_in local = *reinterpret_cast<const sockaddr_in*>(address);
  local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return next(socket, reinterpret_cast<sockaddr*>(&local), sizeof local);
}
