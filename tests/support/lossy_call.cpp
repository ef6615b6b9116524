#include "support/lossy_call.hpp"

#include "support/expect.hpp"
#include "support/lossy.hpp"

namespace boltccl::testing {
namespace {

// A long call repeats the inputs, so that checking it takes no longer.
void check_compressed_sum(const Communicator& world, const reference::LossySum& sum,
                          std::size_t repeats, Op op, int codings) {
  const reference::Bytes& own = sum.inputs[world.rank()];
  reference::Bytes input;
  for (std::size_t repeat = 0; repeat < repeats; ++repeat)
    input.insert(input.end(), own.begin(), own.end());
  const std::size_t count = input.size() / reference::type_size(sum.type);
  reference::Bytes apart(input.size());
  reference::Bytes& output = world.rank() % 2 == 0 ? input : apart;
  world.all_reduce({input.data(), count, sum.type}, {output.data(), count, sum.type},
                   static_cast<Compression>(sum.compression), op);

  reference::Bytes first = output;
  world.broadcast({first.data(), count, sum.type}, 0);
  EXPECT(output.empty() || std::memcmp(first.data(), output.data(), output.size()) == 0);
  for (const std::size_t repeat : {std::size_t{0}, repeats * (world.rank() + 1) / world.size()}) {
    const auto start =
        output.begin() + static_cast<std::ptrdiff_t>(std::min(repeat, repeats - 1) * own.size());
    const std::string flaw = sum.find_flaw({start, start + std::ssize(own)}, codings,
                                           op == Op::average ? world.size() : 1);
    expect(flaw.empty(), flaw.c_str(), __FILE__, __LINE__);
  }
}

}  // namespace

void check_compressed_sums(const Communicator& world, int codings) {
  for (const auto& [type, form] : reference::codecs) {
    for (const std::size_t count : {0, 1, 130, 1001}) {
      const Op op = count == 130 ? Op::average : Op::sum;
      check_compressed_sum(world, {type, form, world.size(), count}, 1, op, codings);
    }
  }
  // Enough to go round every scratch lane.
  for (const auto& [type, form] : {reference::codecs[0], reference::codecs[3]}) {
    check_compressed_sum(world, {type, form, world.size(), 64 * 37}, 900, Op::sum, codings);
  }
}

}  // namespace boltccl::testing
