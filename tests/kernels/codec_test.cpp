#include "kernels/codec.hpp"

#include <cfloat>

#include "harness.hpp"
#include "support/lossy.hpp"

namespace boltccl::kernels::testing {
namespace {

using reference::LossySum;

// Runs one job in guarded buffers. The input at `plain`, if any, is not coded.
Bytes transcode(const LossySum& sum, const std::vector<Bytes>& inputs, std::size_t plain,
                bool plain_output, int divisor = 1) {
  const Codec codec = find_codec(sum.type, sum.compression);
  const std::size_t count = sum.inputs[0].size() / reference::type_size(sum.type);
  const std::size_t coded_bytes = (count + 63) / 64 * codec.block_bytes;
  std::vector<const std::byte*> pointers;
  pointers.reserve(inputs.size());
  for (const Bytes& input : inputs) pointers.push_back(input.data());
  Guarded output(Bytes(plain_output ? sum.inputs[0].size() : coded_bytes), count);
  codec.run({output.data(), plain_output, pointers.data(), pointers.size(), plain, count, divisor});
  REQUIRE(output.guards_intact());
  return output.contents();
}

Bytes round_trip(const LossySum& sum) {
  return transcode(sum, {transcode(sum, {sum.inputs[0]}, 0, false)}, CodecJob::none, true);
}

std::vector<float> round_trip(boltccl_compression_t compression, std::vector<float> values) {
  LossySum sum(BOLTCCL_FLOAT32, compression, 1, values.size());
  std::memcpy(sum.inputs[0].data(), values.data(), sum.inputs[0].size());
  std::memcpy(values.data(), round_trip(sum).data(), sum.inputs[0].size());
  return values;
}

}  // namespace

TEST_CASE("coded sums keep their bound, and have the same bits on every instruction set") {
  for (const auto& [type, compression] : reference::codecs) {
    for (const std::size_t count : {1, 63, 64, 65, 20'011}) {
      CAPTURE(type, compression, count);
      const LossySum one(type, compression, 1, count);
      const LossySum three(type, compression, 3, count);
      std::vector<Bytes> first;
      for_each_target([&] {
        std::vector<Bytes> inputs = three.inputs;
        for (const int rank : {0, 2}) inputs[rank] = transcode(three, {inputs[rank]}, 0, false);
        const Bytes mean = transcode(three, inputs, 1, false, 3);
        const std::vector results = {round_trip(one),
                                     transcode(three, {mean}, CodecJob::none, true), mean};
        if (first.empty()) first = results;
        REQUIRE((results == first));
      });
      CHECK(one.find_flaw(first[0], 1).empty());
      CHECK(three.find_flaw(first[1], 2, 3).empty());
      if (count > 1000) CHECK_FALSE(three.find_flaw(first[1], 0, 3).empty());
    }
  }
}

TEST_CASE("the ends of the range survive coding") {
  const auto faint_nan = std::bit_cast<float>(0x7F800001);
  for_each_target([&] {
    const auto huge = round_trip(BOLTCCL_COMPRESS_INT8, {FLT_MAX, -FLT_MAX, 1});
    CHECK((huge[0] >= FLT_MAX * 0.996F && huge[0] <= FLT_MAX && huge[1] == -huge[0]));
    CHECK(round_trip(BOLTCCL_COMPRESS_INT8, {FLT_TRUE_MIN, FLT_MIN}) == std::vector{0.0F, FLT_MIN});
    for (const int compression : {BOLTCCL_COMPRESS_BF16, BOLTCCL_COMPRESS_INT8}) {
      const auto mixed = round_trip(compression, {faint_nan, INFINITY, -INFINITY, 126, -3});
      CHECK(std::isnan(mixed[0]));
      CHECK((mixed[1] == INFINITY && mixed[2] == -INFINITY));
      CHECK((std::abs(mixed[3] - 126) <= 0.504F && std::abs(mixed[4] + 3) <= 0.504F));
    }
  });
}

TEST_CASE("there is a codec only where it saves bytes") {
  for (boltccl_type_t type = 0; type < BOLTCCL_TYPE_COUNT; ++type) {
    for (boltccl_compression_t form = 0; form < BOLTCCL_COMPRESSION_COUNT; ++form) {
      CHECK((find_codec(type, form).run != nullptr) ==
            (std::ranges::count(reference::codecs, std::pair(type, form)) == 1));
    }
  }
}

}  // namespace boltccl::kernels::testing
