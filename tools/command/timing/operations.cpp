#include "command/timing/operations.hpp"

#include <array>

namespace boltccl::timing {
namespace {

using enum Holds;

double once(double /*ranks*/) { return 1; }
double others_share(double ranks) { return (ranks - 1) / ranks; }
double others_share_twice(double ranks) { return 2 * others_share(ranks); }

Origin folded(Seat /*seat*/, int /*block*/) { return {Origin::every_rank, 0}; }
Origin gathered(Seat /*seat*/, int block) { return {block, 0}; }
Origin from_root(Seat seat, int /*block*/) { return {seat.root, 0}; }
Origin own_block_folded(Seat seat, int /*block*/) { return {Origin::every_rank, seat.rank}; }
Origin own_block_of_each(Seat seat, int block) { return {block, seat.rank}; }
Origin own_block_of_root(Seat seat, int /*block*/) { return {seat.root, seat.rank}; }
Origin from_previous(Seat seat, int /*block*/) { return {seat.previous(), 0}; }

constexpr auto table = std::to_array<Operation>({
    {"all_reduce", Kind::all_reduce, one, one, true, folded, others_share_twice},
    {"all_gather", Kind::all_gather, one, each_rank, true, gathered, others_share},
    {"broadcast", Kind::broadcast, one_at_root, one, true, from_root, once},
    {"reduce", Kind::reduce, one, one_at_root, true, folded, once},
    {"reduce_scatter", Kind::reduce_scatter, each_rank, one, true, own_block_folded, others_share},
    {"all_to_all", Kind::all_to_all, each_rank, each_rank, true, own_block_of_each, others_share},
    {"gather", Kind::gather, one, each_rank_at_root, true, gathered, others_share},
    {"scatter", Kind::scatter, each_rank_at_root, one, true, own_block_of_root, others_share},
    {"barrier", Kind::barrier, nothing, nothing, false, gathered, once},
    {"send_receive", Kind::send_receive, one, one, false, from_previous, once},
});

}  // namespace

std::span<const Operation> operations() { return table; }

}  // namespace boltccl::timing
