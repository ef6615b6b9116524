// Shields arithmetic from the thread's flush-to-zero, rounding and trap settings.
#pragma once

#include <cfenv>
#include <cstdint>

namespace boltccl::kernels {

// The "memory" clobbers keep the loads and stores of a kernel, and so its arithmetic, between them.
#if defined(__x86_64__)

using FloatMode = std::uint32_t;  // MXCSR
constexpr FloatMode default_float_mode = 0x1F80;
inline FloatMode read_float_mode() {
  FloatMode mode = 0;
  asm volatile("stmxcsr %0" : "=m"(mode) : : "memory");
  return mode;
}
inline void write_float_mode(FloatMode mode) {
  asm volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}
inline bool is_default(FloatMode mode) {
  constexpr FloatMode status_flags = 0x3F;
  return (mode & ~status_flags) == default_float_mode;
}

#elif defined(__aarch64__)

using FloatMode = std::uint64_t;  // FPCR
constexpr FloatMode default_float_mode = 0;
inline FloatMode read_float_mode() {
  FloatMode mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
  return mode;
}
inline void write_float_mode(FloatMode mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
inline bool is_default(FloatMode mode) { return mode == default_float_mode; }

#else

using FloatMode = int;  // standard C++ reaches only the rounding direction
constexpr FloatMode default_float_mode = FE_TONEAREST;
inline FloatMode read_float_mode() { return std::fegetround(); }
inline void write_float_mode(FloatMode mode) { std::fesetround(mode); }
inline bool is_default(FloatMode mode) { return mode == default_float_mode; }

#endif

// IEEE 754's default mode for as long as this lives. Writing the register is slow, and so is done
// only for a thread that has changed it.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (!is_default(callers_)) write_float_mode(default_float_mode);
  }
  ~DefaultFloatMode() {
    if (!is_default(callers_)) write_float_mode(callers_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  FloatMode callers_ = read_float_mode();
};

}  // namespace boltccl::kernels
