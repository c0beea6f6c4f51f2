// Sends Paddle's calls of one of its own functions to ours, by rewriting the slots of its procedure
// linkage table. The shim has checked that this is the build whose headers we compiled against.
#pragma once

#include <unordered_map>

namespace npu {

class Redirections {
 public:
  // An `original` that this Paddle lacks is null, and is ignored.
  void add(const void* original, const void* replacement) {
    if (original) replacements_.emplace(original, replacement);
  }
  // Python binds every slot as it loads Paddle. One that is unbound or read-only is left alone.
  void apply() const;

 private:
  std::unordered_map<const void*, const void*> replacements_;
};

// A function that only libpaddle.so has, which plugins cannot link against. Null if there is none.
void* find_in_libpaddle(const char* symbol);

}  // namespace npu
