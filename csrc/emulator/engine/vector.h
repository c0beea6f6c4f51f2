// Vector code that is chosen at run time, so that one wheel runs on every machine.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

// glibc's libmvec has vector forms of these. Declaring them lets loops that call them vectorise
// without -ffast-math, which would break NaN, infinities and signed zeros.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define EMU_VECTOR_MATH extern "C" __attribute__((simd("notinbranch"), const))
#define EMU_UNARY(name)                          \
  EMU_VECTOR_MATH float name##f(float) noexcept; \
  EMU_VECTOR_MATH double name(double) noexcept
#define EMU_BINARY(name) EMU_VECTOR_MATH float name##f(float, float) noexcept
EMU_UNARY(sin);
EMU_UNARY(cos);
EMU_UNARY(exp);
EMU_UNARY(log);
EMU_BINARY(pow);
#if __GLIBC_PREREQ(2, 35)
EMU_UNARY(tan);
EMU_UNARY(asin);
EMU_UNARY(acos);
EMU_UNARY(atan);
EMU_UNARY(sinh);
EMU_UNARY(cosh);
EMU_UNARY(asinh);
EMU_UNARY(acosh);
EMU_UNARY(atanh);
EMU_UNARY(exp2);
EMU_UNARY(log2);
EMU_UNARY(log10);
EMU_UNARY(log1p);
EMU_UNARY(erf);
EMU_UNARY(erfc);
EMU_BINARY(atan2);
EMU_BINARY(hypot);
#endif
#undef EMU_BINARY
#undef EMU_UNARY
#undef EMU_VECTOR_MATH
#endif

namespace emu {

// A loop that spells out its vectors takes the bytes of a register, as an integral constant. The
// compiler would move any wider vector through memory.
template <int kBytes, class Loop>
auto with_width(Loop& loop) {
  if constexpr (std::is_invocable_v<Loop&>) {
    return loop();
  } else {
    return loop(std::integral_constant<int, kBytes>());
  }
}

template <class T, int kBytes>
struct Register {
  typedef T Type __attribute__((vector_size(kBytes), aligned(alignof(T)), may_alias));
};

#ifdef __x86_64__
enum class Isa { Baseline, Avx2, Avx512 };
extern const Isa kIsa;

template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,prefer-vector-width=512")]]
auto with_avx512(Loop loop) {
  return with_width<64>(loop);
}

template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma")]] auto with_avx2(Loop loop) {
  return with_width<32>(loop);
}
#endif

// Runs `loop`, compiled with all that it calls for the best instruction set of this machine.
// It should capture by value, or the compiler must assume that stores change its bounds.
template <class Loop>
auto vectorized(Loop loop) {
#ifdef __x86_64__
  if (kIsa == Isa::Avx512) return with_avx512(loop);
  if (kIsa == Isa::Avx2) return with_avx2(loop);
#endif
  return with_width<16>(loop);
}

// Only float, and int64_t for indices, are worth compiling three times.
template <class T, class Loop>
auto vectorized_for(Loop loop) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, int64_t>) {
    return vectorized(loop);
  } else {
    return with_width<16>(loop);
  }
}

}  // namespace emu
