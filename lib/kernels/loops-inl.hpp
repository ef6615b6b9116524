// Runs a reduction over whole buffers: an unrolled body between two short edges.
// Highway includes this once for each instruction set.
#if defined(BOLTCCL_KERNELS_LOOPS) == defined(HWY_TARGET_TOGGLE)
#ifdef BOLTCCL_KERNELS_LOOPS
#undef BOLTCCL_KERNELS_LOOPS
#else
#define BOLTCCL_KERNELS_LOOPS
#endif

#include "kernels/float_mode.hpp"
#include "kernels/fold.hpp"
#include "kernels/vectors-inl.hpp"

#include <algorithm>
#include <array>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {

// The vectors that the body takes from one input before it turns to the next.
constexpr std::size_t unroll = portable ? 1 : 4;
// Below this, reaching an aligned output costs more than stores across cache lines do.
constexpr std::size_t least_bytes_to_align = 2048;
constexpr std::size_t line_bytes = 64;
// An input is often in another core's cache. The narrow floats take so many instructions a line
// that the processor, left alone, asks for too few lines at once, and runs at half speed.
constexpr std::size_t prefetch_distance = 4096;
// More inputs than this keep enough lines in flight, and would evict each other's prefetches.
constexpr std::size_t most_inputs_to_prefetch = 8;

HWY_INLINE void prefetch(const std::byte* const* inputs, std::size_t count, std::size_t begin,
                         std::size_t bytes) {
  if (portable || count > most_inputs_to_prefetch) return;
  for (std::size_t input = 0; input < count; ++input) {
    for (std::size_t at = 0; at < bytes; at += line_bytes)
      __builtin_prefetch(inputs[input] + begin + at);
  }
}

HWY_INLINE std::size_t bytes_to_alignment(const std::byte* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % line_bytes;
}

// Every input is read before the output is written, which lets the output be one of them.
// Each number of inputs up to `FastInputs` has a body of its own, with no inner loop.
template <class Reduction, std::size_t FastInputs = 2>
class Loop {
 public:
  static void fold(const FoldJob& job) {
    if constexpr (Reduction::rounds) {
      const DefaultFloatMode mode;
      fold_all(job);
    } else {
      fold_all(job);
    }
  }

 private:
  using Word = typename Reduction::Word;
  using D = Tag<Word>;
  using State = decltype(Reduction::start(Vector<Word>()));
  static constexpr std::size_t width = bytes_of<D>;
  static constexpr std::size_t stride = unroll * width;

  static HWY_INLINE void fold_all(const FoldJob& job) {
    if (job.bytes < stride) {
      fold_edge(job, 0, job.bytes);
    } else {
      fold_long(job);
    }
  }

  static HWY_NOINLINE void fold_long(const FoldJob& job) {
    const std::size_t gap = bytes_to_alignment(job.output);
    const bool align = job.bytes >= least_bytes_to_align && gap % sizeof(Word) == 0;
    const bool stream = align && job.stream;
    const std::size_t begin = align ? gap : 0;
    const std::size_t end = job.bytes - (job.bytes - begin) % stride;

    if (begin != 0) fold_edge(job, 0, begin);
    choose_body<portable ? 0 : FastInputs>(job, begin, end, stream);
    if (end != job.bytes) fold_edge(job, end, job.bytes);
    if (stream) hwy::FlushStream();
  }

  static HWY_NOINLINE void fold_edge(const FoldJob& job, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; at += width) {
      const std::size_t bytes = std::min(width, end - at);
      auto state = Reduction::start(load_part(D(), job.inputs[0] + at, bytes));
      std::size_t input = 1;
      do {
        state = Reduction::add(state, load_part(D(), job.inputs[input] + at, bytes));
      } while (++input < job.input_count);
      store_part(D(), Reduction::finish(state, job.divisor), job.output + at, bytes);
    }
  }

  template <std::size_t Count>
  static HWY_INLINE void choose_body(const FoldJob& job, std::size_t begin, std::size_t end,
                                     bool stream) {
    if constexpr (Count != 0) {
      constexpr std::size_t next = Count == 2 ? 0 : Count - 1;
      if (job.input_count != Count) return choose_body<next>(job, begin, end, stream);
    }
    fold_body<Count>(job, begin, end, stream, std::make_index_sequence<unroll>());
  }

  // `Count` is the number of inputs, or 0 for any. The job is copied to locals because a store of
  // bytes might, for all the compiler knows, change it.
  template <std::size_t Count, std::size_t... I>
  static HWY_INLINE void fold_body(const FoldJob& job, std::size_t begin, std::size_t end,
                                   bool stream, std::index_sequence<I...> /*vectors*/) {
    std::array<const std::byte*, Count> copied{};
    for (std::size_t input = 0; input != Count; ++input) copied[input] = job.inputs[input];
    const std::byte* const* inputs = Count != 0 ? copied.data() : job.inputs;
    const std::size_t count = Count != 0 ? Count : job.input_count;
    std::byte* const output = job.output;
    const int divisor = job.divisor;

    // Never past the end, where a peer may be filling the next slot.
    prefetch(inputs, count, begin, std::min(prefetch_distance, end - begin));
    for (std::size_t at = begin; at < end; at += stride) {
      if (at + prefetch_distance < end) prefetch(inputs, count, at + prefetch_distance, stride);
      std::array<State, unroll> states{Reduction::start(load(D(), inputs[0] + at + I * width))...};
      std::size_t input = 1;
      do {
        ((states[I] = Reduction::add(states[I], load(D(), inputs[input] + at + I * width))), ...);
      } while (++input < count);
      const std::array<Vector<Word>, unroll> results{Reduction::finish(states[I], divisor)...};
      if (stream) {
        (store_streaming(D(), results[I], output + at + I * width), ...);
      } else {
        (store(D(), results[I], output + at + I * width), ...);
      }
    }
  }
};

}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
