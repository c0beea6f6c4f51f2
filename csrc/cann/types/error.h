// Argument errors, and the text of messages.
#pragma once

#include <stdexcept>
#include <string>

#include "cann/types/dtype.h"
#include "cann/types/ints.h"

namespace cann {

struct InvalidArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One part of a message.
struct Text {
  Text(const char* text) : value(text) {}
  Text(const std::string& text) : value(text) {}
  Text(DType dtype) : value(name_of(dtype)) {}
  Text(const Ints& values);
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Text(T number) : value(std::to_string(number)) {}
  std::string value;
};

std::string join(std::initializer_list<Text> parts);

template <class... Parts>
std::string text(const Parts&... parts) {
  return join({Text(parts)...});
}

template <class Exception = InvalidArgument, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Exception(text(parts...));
}

template <class Exception = InvalidArgument, class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail<Exception, std::decay_t<const Parts&>...>(parts...);
}

}  // namespace cann
