// Opens CANN's libraries, or the emulator's. Nothing else in the plugin knows which.
#pragma once

#include <atomic>
#include <stdexcept>
#include <string>

#include "cann/acl.h"

namespace cann {

// The back end cannot start, or lacks a symbol.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Backend {
  std::string name;       // "cann" or "emulator".
  std::string reason;     // Why it was chosen.
  std::string directory;  // Of its libraries; empty where the loader path finds them.
};

// Chosen once, from the environment.
const Backend& backend();

// Null where no library has the symbol. Throws Unavailable where the libraries do not load.
void* find_symbol(const char* name);

// A function that is looked up on first use.
class Symbol {
 public:
  constexpr explicit Symbol(const char* name) : name_(name) {}
  const char* name() const { return name_; }
  template <class Function>
  Function as() {
    void* address = address_.load(std::memory_order_relaxed);
    return reinterpret_cast<Function>(address ? address : resolve());
  }

 private:
  void* resolve();
  const char* name_;
  std::atomic<void*> address_{nullptr};
};

}  // namespace cann

// CANN(aclrtFree)(pointer) calls that function of the opened library, typed by our declaration.
#define CANN(function)                       \
  ([] {                                      \
    static cann::Symbol symbol(#function);   \
    return symbol.as<decltype(&function)>(); \
  }())
