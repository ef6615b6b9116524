// What the kernels compute.
#include "harness.hpp"

#include <cfenv>
#include <numeric>
#include <set>

#include "kernels/float_mode.hpp"

namespace boltccl::kernels::testing {
namespace {

std::vector<Word> words_below(std::size_t limit) {
  std::vector<Word> words(limit);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

// Inputs in which every ordered choice of `count` words meets.
std::vector<Bytes> all_tuples(boltccl_type_t type, const std::vector<Word>& words, int count) {
  std::size_t total = 1;
  for (int i = 0; i < count; ++i) total *= words.size();
  std::vector<Bytes> inputs;
  for (std::size_t period = 1; period < total; period *= words.size()) {
    std::vector<Word> column(total);
    for (std::size_t i = 0; i < total; ++i) column[i] = words[i / period % words.size()];
    inputs.push_back(pack(type, column));
  }
  return inputs;
}

// The ends of each range: of the integers, and of the subnormals, finite numbers and NaNs.
std::vector<Word> special_words(boltccl_type_t type) {
  if (type == BOLTCCL_COMPLEX64) {
    const std::vector<Word> parts{0x80000000, 1, 0x3F800001, 0x7F800000, 0xFF800001};
    std::vector<Word> words;
    for (const Word real : parts) {
      for (const Word imaginary : parts) words.push_back(real | imaginary << 32);
    }
    return words;
  }
  const reference::Layout layout = reference::layout_of(type);
  const Word sign = Word{1} << (8 * layout.size - 1);
  const Word unit = Word{1} << layout.fraction_bits;
  const Word one = sign / 2 - unit;
  std::vector<Word> words;
  for (const Word word : {Word{0}, Word{1}, unit - 1, unit, one, one + 1, sign - unit - 1,
                          sign - unit, sign - unit + 1, sign - 2, sign - 1}) {
    words.insert(words.end(), {word, word ^ sign});
  }
  return words;
}

Bytes random_bits(std::size_t bytes, std::uint64_t seed) {
  return reference::random_elements(BOLTCCL_UINT8, bytes, seed);
}

struct Example {
  boltccl_type_t type;
  boltccl_op_t op;
  std::vector<Word> inputs;
  Word result;
};

}  // namespace

TEST_CASE("the kernels and the reference give the documented results") {
  const std::vector<Example> examples{
      // 256 + 1 + 1 is 258, which rounding after each step would miss; 257 and 259 are ties.
      {BOLTCCL_BFLOAT16, BOLTCCL_SUM, {0x4380, 0x3F80, 0x3F80}, 0x4381},
      {BOLTCCL_BFLOAT16, BOLTCCL_SUM, {0x4380, 0x3F80}, 0x4380},
      {BOLTCCL_BFLOAT16, BOLTCCL_SUM, {0x4381, 0x3F80}, 0x4382},
      // 2^24 + 1 - 2^24, from the left.
      {BOLTCCL_FLOAT32, BOLTCCL_SUM, {0x4B800000, 0x3F800000, 0xCB800000}, 0},
      // The greatest fp16 twice: the sum overflows, and the average does not.
      {BOLTCCL_FLOAT16, BOLTCCL_SUM, {0x7BFF, 0x7BFF}, 0x7C00},
      {BOLTCCL_FLOAT16, BOLTCCL_AVERAGE, {0x7BFF, 0x7BFF}, 0x7BFF},
      // 448 + 448 and -448 - 18 saturate in e4m3; e5m2 overflows to infinity.
      {BOLTCCL_FLOAT8_E4M3, BOLTCCL_SUM, {0x7E, 0x7E}, 0x7E},
      {BOLTCCL_FLOAT8_E4M3, BOLTCCL_SUM, {0xFE, 0xD9}, 0xFE},
      {BOLTCCL_FLOAT8_E5M2, BOLTCCL_SUM, {0xFB, 0xFB}, 0xFC},
      // Infinity minus infinity, and NaNs among the inputs.
      {BOLTCCL_FLOAT8_E5M2, BOLTCCL_SUM, {0x7C, 0xFC}, 0x7E},
      {BOLTCCL_FLOAT8_E4M3, BOLTCCL_SUM, {0xFF, 0}, 0x7F},
      {BOLTCCL_FLOAT16, BOLTCCL_SUM, {0x7C00, 0xFC00}, 0x7E00},
      {BOLTCCL_BFLOAT16, BOLTCCL_MAX, {0xFF81, 0x7F80}, 0x7FC0},
      {BOLTCCL_FLOAT32, BOLTCCL_MIN, {0, 0x7F800001}, 0x7FC00000},
      {BOLTCCL_FLOAT64, BOLTCCL_PRODUCT, {~Word{0}, 0}, 0x7FF8000000000000},
      // Zeros and subnormals.
      {BOLTCCL_FLOAT32, BOLTCCL_MIN, {0, 0x80000000}, 0x80000000},
      {BOLTCCL_FLOAT32, BOLTCCL_MAX, {0x80000000, 0}, 0},
      {BOLTCCL_FLOAT32, BOLTCCL_SUM, {0x80000000, 0x80000000}, 0x80000000},
      {BOLTCCL_BFLOAT16, BOLTCCL_SUM, {1, 2}, 3},
      // 127 + 1 wraps; the mean of -3 and -4 is -3.
      {BOLTCCL_INT8, BOLTCCL_SUM, {0x7F, 1}, 0x80},
      {BOLTCCL_INT8, BOLTCCL_AVERAGE, {0xFD, 0xFC}, 0xFD},
      {BOLTCCL_UINT64, BOLTCCL_AVERAGE, {~Word{0}, ~Word{0}, ~Word{1}}, ~Word{1}},
      {BOLTCCL_BOOL, BOLTCCL_SUM, {0x80, 0x80}, 1},
      {BOLTCCL_BOOL, BOLTCCL_PRODUCT, {2, 1}, 1},
      // (1 + 2i)(3 + 4i) is -5 + 10i. The square of x + xi has a real part of 0 unless fused.
      {BOLTCCL_COMPLEX64,
       BOLTCCL_PRODUCT,
       {0x400000003F800000, 0x4080000040400000},
       0x41200000C0A00000},
      {BOLTCCL_COMPLEX64,
       BOLTCCL_PRODUCT,
       {0x3F8000013F800001, 0x3F8000013F800001},
       0x4000000200000000},
  };
  for (const Example& example : examples) {
    std::vector<Bytes> inputs;
    inputs.reserve(example.inputs.size());
    for (const Word word : example.inputs) inputs.push_back(pack(example.type, {word}));
    const Problem problem{example.type, example.op, inputs};
    problem.compare(pack(example.type, {example.result}));
    problem.check();
  }
}

TEST_CASE("exactly the meaningless reductions are null") {
  for_each_target([] {
    for (boltccl_type_t type = -1; type <= BOLTCCL_TYPE_COUNT; ++type) {
      for (boltccl_op_t op = -1; op <= BOLTCCL_OP_COUNT; ++op) {
        CAPTURE(type, op);
        const bool known =
            type >= 0 && type < BOLTCCL_TYPE_COUNT && op >= 0 && op < BOLTCCL_OP_COUNT;
        REQUIRE((find_fold(type, op) != nullptr) == (known && reference::is_defined(type, op)));
      }
    }
  });
}

TEST_CASE("each instruction set has kernels of its own") {
  std::set<Fold> seen;
  for_each_target([&] { REQUIRE(seen.insert(find_fold(BOLTCCL_FLOAT32, BOLTCCL_SUM)).second); });
}

TEST_CASE("every pair of 8-bit values, alone and with a third") {
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    if (reference::type_size(type) != 1) return;
    auto inputs = all_tuples(type, words_below(256), 2);
    Problem{type, op, inputs}.check();
    inputs.push_back(random_bits(65536, 1));
    Problem{type, op, inputs}.check();
  });
}

TEST_CASE("every 16-bit value against several partners") {
  for (const boltccl_type_t type :
       {BOLTCCL_INT16, BOLTCCL_UINT16, BOLTCCL_FLOAT16, BOLTCCL_BFLOAT16}) {
    const auto words = words_below(65536);
    const Bytes all = pack(type, words);
    std::vector<Bytes> partners{all, random_bits(all.size(), 1),
                                reference::random_elements(type, words.size(), 2)};
    // Near neighbours make ties, and cancel when the sign differs.
    for (const Word flip : {0x0001, 0x0483, 0x8003}) {
      auto flipped = words;
      for (Word& word : flipped) word ^= flip;
      partners.push_back(pack(type, flipped));
    }
    // Zero, the least subnormal, and the greatest finite fp16 and bf16.
    for (const Word constant : {0x0000, 0x8001, 0x7BFF, 0x7F7F}) {
      partners.push_back(pack(type, std::vector<Word>(words.size(), constant)));
    }
    for_each_op(type, [&](boltccl_op_t op) {
      for (const Bytes& partner : partners) Problem{type, op, {all, partner}}.check();
      Problem{type, op, {partners[2], all, partners[4]}}.check();
    });
  }
}

TEST_CASE("special values in every order, and random bit patterns") {
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    for (const int count : {2, 3})
      Problem{type, op, all_tuples(type, special_words(type), count)}.check();
    Problem{type, op, {random_bits(32768, 1), random_bits(32768, 2)}}.check();
  });
}

TEST_CASE("an average divides by the divisor, whatever the number of inputs") {
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    if (op != BOLTCCL_AVERAGE) return;
    const auto inputs = random_problem(type, op, 2, 1000).inputs;
    for (const int divisor : {1, 3, 7, 256}) Problem{type, op, inputs, divisor}.check();
  });
}

TEST_CASE("an integer average of many extreme values is exact") {
  for (boltccl_type_t type = BOLTCCL_INT8; type <= BOLTCCL_UINT64; ++type) {
    const auto pairs = all_tuples(type, special_words(type), 2);
    for (const std::size_t count : {255, 256}) {
      std::vector<Bytes> inputs(count, pairs[0]);
      inputs.back() = pairs[1];
      Problem{type, BOLTCCL_AVERAGE, inputs}.check();
    }
  }
}

TEST_CASE("the thread's floating-point mode changes no result, and is restored") {
#if defined(__x86_64__)
  constexpr FloatMode flush_to_zero = 0x8040;
#elif defined(__aarch64__)
  constexpr FloatMode flush_to_zero = 1 << 24;
#else
  constexpr FloatMode flush_to_zero = 0;
#endif
  struct Restore {
    ~Restore() { write_float_mode(default_float_mode); }
  };
  const auto flushes = [] {
    const volatile float least = std::numeric_limits<float>::denorm_min();
    return least * 2 == 0;
  };

  for_each_kernel([&](boltccl_type_t type, boltccl_op_t op) {
    const Problem special{type, op, all_tuples(type, special_words(type), 2)};
    const Problem ordinary = random_problem(type, op, 3, 1000);
    for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      const Restore restore;
      std::fesetround(rounding);
      write_float_mode(read_float_mode() | flush_to_zero);
      special.check();
      ordinary.check();
      REQUIRE(std::fegetround() == rounding);
      REQUIRE(flushes() == (flush_to_zero != 0));
    }
  });
}

}  // namespace boltccl::kernels::testing
