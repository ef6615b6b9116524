#include "command/bench/operations.hpp"

#include <array>

namespace boltccl::command {
namespace {

using enum Holds;
using Comm = const Communicator&;

double once(double /*ranks*/) { return 1; }
double others_share(double ranks) { return (ranks - 1) / ranks; }
double others_share_twice(double ranks) { return 2 * others_share(ranks); }

Origin folded(Seat /*seat*/, int /*block*/) { return {Origin::every_rank, 0}; }
Origin gathered(Seat /*seat*/, int block) { return {block, 0}; }

int next_rank(Seat seat) { return (seat.rank + 1) % seat.ranks; }
int previous_rank(Seat seat) { return (seat.rank + seat.ranks - 1) % seat.ranks; }

constexpr auto table = std::to_array<Operation>({
    {"all_reduce", one, one, true,
     [](Comm comm, const Call& c) { comm.all_reduce(c.input, c.output, c.op); }, folded,
     others_share_twice},
    {"all_gather", one, each_rank, true,
     [](Comm comm, const Call& c) { comm.all_gather(c.input, c.output); }, gathered, others_share},
    {"broadcast", one_at_root, one, true,
     [](Comm comm, const Call& c) { comm.broadcast(c.input, c.output, c.seat.root); },
     [](Seat seat, int /*block*/) { return Origin{seat.root, 0}; }, once},
    {"reduce", one, one_at_root, true,
     [](Comm comm, const Call& c) { comm.reduce(c.input, c.output, c.seat.root, c.op); }, folded,
     once},
    {"reduce_scatter", each_rank, one, true,
     [](Comm comm, const Call& c) { comm.reduce_scatter(c.input, c.output, c.op); },
     [](Seat seat, int /*block*/) { return Origin{Origin::every_rank, seat.rank}; }, others_share},
    {"all_to_all", each_rank, each_rank, true,
     [](Comm comm, const Call& c) { comm.all_to_all(c.input, c.output); },
     [](Seat seat, int block) { return Origin{block, seat.rank}; }, others_share},
    {"gather", one, each_rank_at_root, true,
     [](Comm comm, const Call& c) { comm.gather(c.input, c.output, c.seat.root); }, gathered,
     others_share},
    {"scatter", each_rank_at_root, one, true,
     [](Comm comm, const Call& c) { comm.scatter(c.input, c.output, c.seat.root); },
     [](Seat seat, int /*block*/) { return Origin{seat.root, seat.rank}; }, others_share},
    {"barrier", nothing, nothing, false, [](Comm comm, const Call& /*call*/) { comm.barrier(); },
     gathered, once},
    {"send_receive", one, one, false,
     [](Comm comm, const Call& c) {
       comm.send_receive(c.input, next_rank(c.seat), c.output, previous_rank(c.seat));
     },
     [](Seat seat, int /*block*/) { return Origin{previous_rank(seat), 0}; }, once},
});

}  // namespace

std::span<const Operation> operations() { return table; }

}  // namespace boltccl::command
