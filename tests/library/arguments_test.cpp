#include <cstdint>

#include "harness.hpp"

#define EXPECT_INVALID(text, ...) EXPECT_ERROR(BOLTCCL_INVALID_ARGUMENT, text, __VA_ARGS__)
#define EXPECT_REFUSED(text, ...) EXPECT_INVALID(text, detail::check(__VA_ARGS__))

namespace boltccl::testing {
namespace {

constexpr boltccl_type_t f32 = BOLTCCL_FLOAT32;
constexpr boltccl_op_t sum = BOLTCCL_SUM;

// Only rank 0 makes the bad calls, so any that went ahead would put it out of step.
void on_one_of_two(const std::function<void(Communicator&, boltccl_comm_t, float*, float*)>& body) {
  on_ranks(2, {}, [&](Communicator& world) {
    std::array<float, 64> in{};
    std::array<float, 64> out{};
    if (world.rank() == 0) body(world, world.handle(), in.data(), out.data());
    check_all_reduce(world);
  });
}

void ignore(void* /*accumulated*/, const void* /*next*/, std::size_t /*count*/,
            boltccl_type_t /*type*/, void* /*context*/) {}

}  // namespace

TEST_CASE("null pointers are refused by name") {
  on_one_of_two([](auto&, boltccl_comm_t comm, float* in, float* out) {
    EXPECT_REFUSED("boltccl_all_reduce: input is NULL",
                   boltccl_all_reduce(nullptr, out, 4, f32, sum, comm, nullptr));
    EXPECT_REFUSED("output is NULL", boltccl_all_gather(in, nullptr, 4, f32, comm, nullptr));
    EXPECT_REFUSED("output is NULL", boltccl_reduce(in, nullptr, 4, f32, sum, 0, comm, nullptr));
    EXPECT_REFUSED("input is NULL", boltccl_scatter(nullptr, out, 4, f32, 0, comm, nullptr));
    EXPECT_REFUSED("comm is NULL", boltccl_barrier(nullptr, nullptr));
    EXPECT_REFUSED("counts is NULL",
                   boltccl_all_gather_v(in, out, nullptr, nullptr, f32, comm, nullptr));
    const std::array<std::size_t, 2> counts = {0, 3};
    EXPECT_REFUSED("output is NULL",
                   boltccl_gather_v(in, 0, nullptr, counts.data(), nullptr, f32, 0, comm, nullptr));
    EXPECT_REFUSED("input is NULL", boltccl_send(nullptr, 1, f32, 1, 0, comm, nullptr));
    EXPECT_REFUSED("output is NULL",
                   boltccl_receive(nullptr, 1, f32, 1, 0, nullptr, comm, nullptr));
    EXPECT_REFUSED("request is NULL", boltccl_wait(nullptr, nullptr));
    boltccl_request_t none = nullptr;
    EXPECT_REFUSED("done is NULL", boltccl_test(&none, nullptr, nullptr));
    EXPECT_REFUSED("group is NULL", boltccl_comm_split(comm, 0, 0, nullptr));
    EXPECT_REFUSED("copy is NULL", boltccl_comm_duplicate(comm, nullptr));
    EXPECT_REFUSED("rank is NULL", boltccl_comm_rank(comm, nullptr));
    EXPECT_REFUSED("text is NULL", boltccl_comm_describe(comm, nullptr));
    EXPECT_REFUSED("comm is NULL", boltccl_comm_abort(nullptr));
    EXPECT_REFUSED("id is NULL", boltccl_get_unique_id(nullptr, BOLTCCL_THIS_HOST));
    boltccl_op_t op = 0;
    EXPECT_REFUSED("function is NULL", boltccl_op_create(comm, nullptr, nullptr, 1, &op));
    boltccl_comm_t made = nullptr;
    EXPECT_REFUSED("id is NULL", boltccl_comm_init_rank(&made, 1, nullptr, 0, nullptr));
    EXPECT_REFUSED("all_gather is NULL",
                   boltccl_comm_init_callback(&made, 1, 0, nullptr, nullptr, nullptr));
  });
}

TEST_CASE("buffers may overlap only in place") {
  on_one_of_two([](auto&, boltccl_comm_t comm, float* in, float* out) {
    EXPECT_REFUSED("overlap", boltccl_all_reduce(in, in + 3, 4, f32, sum, comm, nullptr));
    EXPECT_REFUSED("overlap", boltccl_broadcast(in + 1, in, 4, f32, 0, comm, nullptr));
    EXPECT_REFUSED("overlap", boltccl_all_gather(in + 4, in, 4, f32, comm, nullptr));
    EXPECT_REFUSED("overlap", boltccl_reduce_scatter(in, in + 4, 4, f32, sum, comm, nullptr));
    EXPECT_REFUSED("overlap", boltccl_all_to_all(in, in + 7, 4, f32, comm, nullptr));
    EXPECT_REFUSED("overlap",
                   boltccl_send_receive(in, 4, 1, 0, in, 4, 1, 0, f32, nullptr, comm, nullptr));
    const std::array<std::size_t, 2> counts = {4, 4};
    const std::array<std::size_t, 2> close = {0, 3};
    const std::array<std::size_t, 2> swapped = {4, 0};
    EXPECT_REFUSED("blocks of ranks 0 and 1 overlap",
                   boltccl_all_gather_v(in, out, counts.data(), close.data(), f32, comm, nullptr));
    EXPECT_REFUSED("overlap", boltccl_all_to_all_v(in, counts.data(), nullptr, in, counts.data(),
                                                   swapped.data(), f32, comm, nullptr));
    const std::array<std::size_t, 2> same = {0, 0};
    EXPECT_REFUSED("overlap", boltccl_reduce_scatter_v(in, in, counts.data(), same.data(), f32, sum,
                                                       comm, nullptr));
  });
}

TEST_CASE("a bad root, rank, tag, type, operation or count is refused") {
  on_one_of_two([](auto&, boltccl_comm_t comm, float* in, float* out) {
    const auto all_reduce = [&](std::size_t count, boltccl_type_t type, boltccl_op_t op) {
      auto* request = reinterpret_cast<boltccl_request_t>(in);
      const auto result = boltccl_all_reduce(in, out, count, type, op, comm, &request);
      EXPECT(request == nullptr);
      return result;
    };
    EXPECT_REFUSED("root is 2", boltccl_broadcast(in, out, 4, f32, 2, comm, nullptr));
    EXPECT_REFUSED("root is -1", boltccl_gather(in, out, 4, f32, -1, comm, nullptr));
    EXPECT_REFUSED("peer is -1", boltccl_send(in, 1, f32, -1, 0, comm, nullptr));
    EXPECT_REFUSED("source is 2", boltccl_receive(out, 1, f32, 2, 0, nullptr, comm, nullptr));
    EXPECT_REFUSED("tag is -1", boltccl_send(in, 1, f32, 1, -1, comm, nullptr));
    EXPECT_REFUSED("tag is -2", boltccl_receive(out, 1, f32, 1, -2, nullptr, comm, nullptr));
    EXPECT_REFUSED("16 is not an element type", all_reduce(4, BOLTCCL_TYPE_COUNT, sum));
    EXPECT_REFUSED("-1 is not an element type", boltccl_all_gather(in, out, 0, -1, comm, nullptr));
    EXPECT_REFUSED("5 is not an operation", all_reduce(4, f32, BOLTCCL_OP_COUNT));
    EXPECT_REFUSED("-1 is not an operation", all_reduce(4, f32, -1));
    EXPECT_REFUSED("bool has no average", all_reduce(4, BOLTCCL_BOOL, BOLTCCL_AVERAGE));
    EXPECT_REFUSED("complex64 has no min", all_reduce(4, BOLTCCL_COMPLEX64, BOLTCCL_MIN));
    for (const std::size_t count : {SIZE_MAX, SIZE_MAX / 4 + 2, std::size_t{1} << 41}) {
      EXPECT_REFUSED("past the limit", all_reduce(count, f32, sum));
      EXPECT_REFUSED("past the limit", boltccl_send(in, count, f32, 1, 0, comm, nullptr));
      const std::array<std::size_t, 2> list = {1, count};
      EXPECT_REFUSED("past the limit",
                     boltccl_all_gather_v(in, out, list.data(), nullptr, f32, comm, nullptr));
    }
    const std::array<std::size_t, 2> counts = {3, 4};
    EXPECT_REFUSED("would send itself 8 bytes, but receive 12",
                   boltccl_gather_v(in, 2, out, counts.data(), nullptr, f32, 0, comm, nullptr));
    boltccl_comm_t group = nullptr;
    EXPECT_REFUSED("color is -2", boltccl_comm_split(comm, -2, 0, &group));
    const char* name = nullptr;
    EXPECT_REFUSED("peer is 2", boltccl_comm_transport(comm, 2, &name));
  });
}

TEST_CASE("a user operation serves whole values, on its own communicator, until it is destroyed") {
  on_ranks(1, {}, [](Communicator& world) {
    std::vector<float> data(8192);
    boltccl_op_t op = 0;
    EXPECT_REFUSED("width is 0", boltccl_op_create(world.handle(), ignore, nullptr, 0, &op));
    detail::check(boltccl_op_create(world.handle(), ignore, nullptr, 8192, &op));
    EXPECT_INVALID("past the limit of 16384", world.all_reduce(data, Op{op}));
    detail::check(boltccl_op_create(world.handle(), ignore, nullptr, 3, &op));
    EXPECT_INVALID("not a multiple", world.all_reduce(data, Op{op}));
    data.resize(6);
    world.all_reduce(data, Op{op});
    EXPECT_INVALID("not an operation of this", world.duplicate().all_reduce(data, Op{op}));
    detail::check(boltccl_op_destroy(world.handle(), op));
    EXPECT_INVALID("not an operation of this", world.all_reduce(data, Op{op}));
    EXPECT_REFUSED("not a user operation", boltccl_op_destroy(world.handle(), op));
    EXPECT_REFUSED("not a user operation", boltccl_op_destroy(world.handle(), sum));
  });
}

TEST_CASE("the C++ API checks types and lengths") {
  on_one_of_two([](Communicator& world, auto, auto, auto) {
    std::array<float, 3> three{};
    std::array<float, 5> five{};
    std::array<int, 3> integers{};
    const std::array<std::size_t, 2> counts = {3, 2};
    const std::array<std::size_t, 2> offsets = {0, 4};
    EXPECT_INVALID("differ in element type", world.all_reduce(three, integers));
    EXPECT_INVALID("differ in element type", world.send_receive(three, 1, integers, 1));
    EXPECT_INVALID("holds 5 elements where the call needs 3", world.reduce(three, five, 0));
    EXPECT_INVALID("holds 5 elements where the call needs 6", world.all_gather(three, five));
    EXPECT_INVALID("holds 5 elements where the call needs 6", world.scatter(five, three, 0));
    EXPECT_INVALID("do not divide", world.all_to_all(five, five));
    EXPECT_INVALID("one entry for each rank", world.gather(three, five, Blocks{}, 0));
    EXPECT_INVALID("past the end", world.all_gather(three, five, {counts, offsets}));
    EXPECT_INVALID("differs in length", world.reduce_scatter(five, {counts}, five));
  });
  static_assert(!std::is_constructible_v<Input, std::vector<float>>);
  static_assert(!std::is_constructible_v<Output, const std::vector<float>&>);
}

TEST_CASE("the C++ API passes its arguments on in the right places") {
  on_ranks(2, {}, [](Communicator& world) {
    using Ints = std::vector<int>;
    const bool first = world.rank() == 0;
    const Ints pair = first ? Ints{1, 2} : Ints{3, 4};
    const Ints triple = first ? Ints{1, 2, 3} : Ints{4, 5, 6};
    const Ints share = first ? Ints{7} : Ints{8, 9};
    const std::array<std::size_t, 2> counts = {1, 2};
    const std::array<std::size_t, 2> offsets = {2, 0};
    const std::array<std::size_t, 2> shares = {share.size(), share.size()};
    Ints out;
    const auto room = [&](std::size_t count) -> Output { return out = Ints(count); };
    const auto holds = [&](const Ints& at_0, const Ints& at_1) {
      return out == (first ? at_0 : at_1);
    };

    const auto digits = make_op<int>(world, [](int a, int b) { return 10 * a + b; });
    world.all_reduce(pair, room(2), digits);
    EXPECT(holds({13, 24}, {13, 24}));
    world.reduce(pair, room(first ? 0 : 2), 1, Op::product);
    EXPECT(holds({}, {3, 8}));
    world.broadcast(pair, room(2), 1);
    EXPECT(holds({3, 4}, {3, 4}));
    world.all_gather(pair, room(4));
    EXPECT(holds({1, 2, 3, 4}, {1, 2, 3, 4}));
    world.all_gather(share, room(3), {counts, offsets});
    EXPECT(holds({8, 9, 7}, {8, 9, 7}));
    world.reduce_scatter(pair, room(1));
    EXPECT(holds({4}, {6}));
    world.reduce_scatter(triple, {counts, offsets}, room(share.size()), Op::max);
    EXPECT(holds({6}, {4, 5}));
    world.all_to_all(pair, room(2));
    EXPECT(holds({1, 3}, {2, 4}));
    world.all_to_all(triple, {counts, offsets}, room(2 * share.size()), {shares});
    EXPECT(holds({3, 6}, {1, 2, 4, 5}));
    world.gather(pair, room(first ? 0 : 4), 1);
    EXPECT(holds({}, {1, 2, 3, 4}));
    world.gather(share, room(first ? 3 : 0), {counts}, 0);
    EXPECT(holds({7, 8, 9}, {}));
    world.scatter(pair, room(1), 1);
    EXPECT(holds({3}, {4}));
    world.async().scatter(triple, {counts, offsets}, room(share.size()), 0).wait();
    EXPECT(holds({3}, {1, 2}));
  });
}

}  // namespace boltccl::testing
