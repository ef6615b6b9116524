#include "command/timing/pattern.hpp"

#include "support/catch.hpp"

namespace boltccl::timing {
namespace {

TEST_CASE("a lossy check allows the codec's error, and no more") {
  const Pattern pattern(BOLTCCL_FLOAT32, sizeof(float), BOLTCCL_SUM, 4, 0);
  const Origin sum{Origin::every_rank, 0};
  const auto wrong_after = [&](Loss loss, float factor, float shift) {
    std::vector<float> values(100);
    pattern.fill(std::as_writable_bytes(std::span(values)), sum);
    for (float& value : values) value = value * factor + shift;
    return pattern.count_wrong(std::as_bytes(std::span(values)), sum, loss);
  };
  constexpr float largest = 1 << 22;
  CHECK(wrong_after({}, 1, 0) == 0);
  CHECK(wrong_after({}, 1, 1) == 100);
  CHECK(wrong_after({.of_magnitude = 0.01}, 1.019F, 0) == 0);
  CHECK(wrong_after({.of_magnitude = 0.01}, 1.021F, 0) == 100);
  CHECK(wrong_after({.of_largest = 0.01}, 1, 0.019F * largest) == 0);
  CHECK(wrong_after({.of_largest = 0.01}, 1, 0.021F * largest) == 100);
  CHECK(wrong_after({.of_largest = 0.01}, -1, 0) == 100);
  CHECK(wrong_after({.of_largest = 0.01}, std::numeric_limits<float>::quiet_NaN(), 0) == 100);
}

}  // namespace
}  // namespace boltccl::timing
