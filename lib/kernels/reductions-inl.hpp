// The arithmetic of each reduction, on one vector of elements. A reduction names the `Word` that
// holds an element. It turns the first input into a running state with `start`, takes in each later
// one with `add`, and makes the output with `finish`.
// Highway includes this once for each instruction set.
#if defined(BOLTCCL_KERNELS_REDUCTIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef BOLTCCL_KERNELS_REDUCTIONS
#undef BOLTCCL_KERNELS_REDUCTIONS
#else
#define BOLTCCL_KERNELS_REDUCTIONS
#endif

#include "kernels/formats-inl.hpp"

#include <type_traits>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace boltccl::kernels::HWY_NAMESPACE {

struct Plus {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Times {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    if constexpr (sizeof(hn::TFromV<V>) > 2 || (sizeof(hn::TFromV<V>) == 2 && !portable)) {
      return hn::Mul(a, b);
    } else if constexpr (portable) {  // Highway's own would promote to int, and overflow
      return splat(static_cast<hn::TFromV<V>>(std::uint32_t{hn::GetLane(a)} * hn::GetLane(b)));
    } else {  // x86 cannot multiply bytes
      const hn::Repartition<std::uint16_t, hn::DFromV<V>> pairs;
      const auto x = hn::BitCast(pairs, a);
      const auto y = hn::BitCast(pairs, b);
      const auto odd = hn::Mul(hn::ShiftRight<8>(x), hn::And(y, hn::Set(pairs, 0xFF00)));
      return as<std::uint8_t>(hn::OrAnd(odd, hn::Mul(x, y), hn::Set(pairs, 0x00FF)));
    }
  }
};

struct Least {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::Min(a, b);
  }
};

struct Greatest {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::Max(a, b);
  }
};

template <class T, class Op>
struct IntegerReduction {
  using Word = T;
  static constexpr bool rounds = false;

  static HWY_INLINE Vector<T> start(Vector<T> words) { return words; }
  static HWY_INLINE Vector<T> add(Vector<T> state, Vector<T> words) {
    return Op::apply(state, words);
  }
  static HWY_INLINE Vector<T> finish(Vector<T> state, int /*divisor*/) { return state; }
};

// The greatest byte is nonzero if any is, and the least if all are.
template <class Op>
struct BoolReduction : IntegerReduction<std::uint8_t, Op> {
  static HWY_INLINE Vector<std::uint8_t> finish(Vector<std::uint8_t> state, int /*divisor*/) {
    return hn::Min(state, splat<std::uint8_t>(1));
  }
};

template <class E, class Op, bool Divides = false>
struct FloatReduction {
  using Word = typename E::Word;
  using Wide = typename Format<E>::Wide;
  static constexpr bool rounds = true;

  static HWY_INLINE Wide start(Vector<Word> words) { return Format<E>::widen(words); }
  static HWY_INLINE Wide add(const Wide& state, Vector<Word> words) {
    return apply(state, Format<E>::widen(words), parts);
  }
  static HWY_INLINE Vector<Word> finish(const Wide& state, [[maybe_unused]] int divisor) {
    if constexpr (Divides) return Format<E>::narrow(divide(state, divisor, parts));
    return Format<E>::narrow(state);
  }

 private:
  static constexpr std::make_index_sequence<std::tuple_size_v<Wide>> parts{};

  template <std::size_t... Part>
  static HWY_INLINE Wide apply(const Wide& a, const Wide& b, std::index_sequence<Part...> /*all*/) {
    return {Op::apply(a[Part], b[Part])...};
  }
  template <std::size_t... Part>
  static HWY_INLINE Wide divide(const Wide& a, int divisor, std::index_sequence<Part...> /*all*/) {
    return {hn::Div(a[Part], splat(static_cast<typename Format<E>::Real>(divisor)))...};
  }
};

// The minimum or maximum of floats, found among their bits: the float instructions of different
// processors disagree about NaNs and zeros.
template <class E, class Op>
struct FloatExtreme {
  using Word = std::make_signed_t<typename E::Word>;
  static constexpr bool rounds = false;
  struct State {
    Vector<Word> key;
    Vector<Word> greatest_magnitude;  // shows whether there was a NaN
  };

  static HWY_INLINE State start(Vector<Word> words) {
    return {reorder(words), hn::And(words, splat<Word>(E::magnitude_mask))};
  }
  static HWY_INLINE State add(const State& state, Vector<Word> words) {
    const State next = start(words);
    return {Op::apply(state.key, next.key),
            hn::Max(state.greatest_magnitude, next.greatest_magnitude)};
  }
  static HWY_INLINE Vector<Word> finish(const State& state, int /*divisor*/) {
    return hn::IfThenElse(hn::Gt(state.greatest_magnitude, splat<Word>(E::greatest)),
                          splat<Word>(E::nan), reorder(state.key));
  }

 private:
  // Makes floats sort as signed integers. It is its own inverse.
  static HWY_INLINE Vector<Word> reorder(Vector<Word> words) {
    return hn::IfThenElse(hn::Lt(words, splat<Word>(0)),
                          hn::Xor(words, splat<Word>(E::magnitude_mask)), words);
  }
};

struct ComplexProduct {
  using Word = std::uint64_t;
  static constexpr bool rounds = true;
  using Floats = hn::Rebind<float, Tag<Word>>;
  using Bits = hn::Rebind<std::uint32_t, Tag<Word>>;
  struct State {
    hn::Vec<Floats> real;
    hn::Vec<Floats> imaginary;
  };

  static HWY_INLINE State start(Vector<Word> words) {
    return {hn::BitCast(Floats(), hn::TruncateTo(Bits(), words)),
            hn::BitCast(Floats(), hn::TruncateTo(Bits(), hn::ShiftRight<32>(words)))};
  }
  static HWY_INLINE State add(const State& a, Vector<Word> words) {
    const State b = start(words);
    return {hn::Sub(hn::Mul(a.real, b.real), hn::Mul(a.imaginary, b.imaginary)),
            hn::Add(hn::Mul(a.real, b.imaginary), hn::Mul(a.imaginary, b.real))};
  }
  static HWY_INLINE Vector<Word> finish(const State& state, int /*divisor*/) {
    return hn::Or(to_words(state.real), hn::ShiftLeft<32>(to_words(state.imaginary)));
  }

 private:
  static HWY_INLINE Vector<Word> to_words(hn::Vec<Floats> part) {
    const auto nan = hn::BitCast(Floats(), hn::Set(Bits(), Float32::nan));
    return hn::PromoteTo(Tag<Word>(),
                         hn::BitCast(Bits(), hn::IfThenElse(hn::Eq(part, part), part, nan)));
  }
};

}  // namespace boltccl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
