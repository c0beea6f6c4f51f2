#pragma once

namespace emu {
namespace detail {

template <class T>
T horner_in_pairs(T, T, T total) {
  return total;
}

template <class T, class... Lower>
T horner_in_pairs(T x, T square, T total, T odd, T even, Lower... lower) {
  return horner_in_pairs<T>(x, square, total * square + (odd * x + even), lower...);
}

}  // namespace detail

// From the highest power down. Taking two terms a step halves the chain of dependent operations,
// whose length is what limits a vector loop.
template <class T, class... Lower>
T polynomial(T x, T highest, T next, Lower... lower) {
  if constexpr (sizeof...(lower) % 2) {
    return detail::horner_in_pairs<T>(x, x * x, highest, next, lower...);
  } else {
    return detail::horner_in_pairs<T>(x, x * x, highest * x + next, lower...);
  }
}

}  // namespace emu
