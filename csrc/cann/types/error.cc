#include "cann/types/error.h"

namespace cann {

Text::Text(const Ints& values) : value("[") {
  for (int64_t i = 0; i < values.size(); ++i) value += (i ? ", " : "") + std::to_string(values[i]);
  value += "]";
}

std::string join(std::initializer_list<Text> parts) {
  std::string result;
  for (const Text& part : parts) result += part.value;
  return result;
}

}  // namespace cann
