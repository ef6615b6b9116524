// Every collective: blocking and immediate, in place and not, even and uneven, from every root.
#include <algorithm>
#include <functional>
#include <numeric>

#include "program.hpp"

namespace {

constexpr int untouched = -1;

// What rank `from` has for rank `to`.
Ints block(int from, int to, int count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), from * 1'000'000 + to * 100'000);
  return values;
}

Ints summed_block(int to, int count) {
  Ints sums(count);
  for (int from = 0; from < ranks; ++from) {
    std::ranges::transform(sums, block(from, to, count), sums.begin(), std::plus());
  }
  return sums;
}

// A buffer with a block for each rank. Uneven blocks lie in reverse order with gaps between, and
// are counted from the middle, so that some displacements are negative.
struct Blocks {
  Blocks(bool is_even, const std::function<int(int)>& count_for) : counts(ranks), places(ranks) {
    for (int turn = 0; turn < ranks; ++turn) {
      const int owner = is_even ? turn : ranks - 1 - turn;
      counts[owner] = count_for(owner);
      places[owner] = length_of(values);
      values.resize(values.size() + counts[owner] + (is_even ? 0 : 2), untouched);
    }
    origin = is_even ? 0 : length_of(values) / 2;
    for (int& place : places) place -= origin;
  }

  int* data() { return values.data() + origin; }
  void set(int owner, const Ints& contents) { std::ranges::copy(contents, data() + places[owner]); }

  [[nodiscard]] Blocks filled(const std::function<Ints(int owner, int count)>& contents) const {
    Blocks copy = *this;
    for (int owner = 0; owner < ranks; ++owner) copy.set(owner, contents(owner, counts[owner]));
    return copy;
  }

  Ints counts;
  Ints places;
  Ints values;
  int origin = 0;
};

struct Case {
  Form form;
  bool is_even;
  int unit;

  [[nodiscard]] int count_for(int number) const { return is_even ? unit : unit * (number % 3); }
  [[nodiscard]] Blocks blocks(int shift = 0) const {
    return {is_even, [&](int owner) { return count_for(owner + shift); }};
  }
};

// With no root it is an all-gather. In place, the count and type that MPI ignores are nonsense.
void check_gather(const Case& c, int root) {
  const bool receives = root < 0 || root == rank;
  const bool in_place = c.form.in_place && receives;
  const Ints mine = block(rank, 0, c.count_for(rank));
  Blocks all = c.blocks();
  if (in_place) all.set(rank, mine);
  const void* input = in_place ? MPI_IN_PLACE : mine.data();
  const int count = in_place ? 0 : length_of(mine);
  MPI_Datatype type = in_place ? MPI_DATATYPE_NULL : MPI_INT;
  if (root < 0 && c.is_even) {
    c.form(MPI_Allgather, MPI_Iallgather, input, count, type, all.data(), c.unit, MPI_INT);
  } else if (root < 0) {
    c.form(MPI_Allgatherv, MPI_Iallgatherv, input, count, type, all.data(), all.counts.data(),
           all.places.data(), MPI_INT);
  } else if (!receives && c.is_even) {
    c.form(MPI_Gather, MPI_Igather, input, count, type, nullptr, 0, MPI_DATATYPE_NULL, root);
  } else if (!receives) {
    c.form(MPI_Gatherv, MPI_Igatherv, input, count, type, nullptr, nullptr, nullptr,
           MPI_DATATYPE_NULL, root);
  } else if (c.is_even) {
    c.form(MPI_Gather, MPI_Igather, input, count, type, all.data(), c.unit, MPI_INT, root);
  } else {
    c.form(MPI_Gatherv, MPI_Igatherv, input, count, type, all.data(), all.counts.data(),
           all.places.data(), MPI_INT, root);
  }
  const auto wanted = [](int from, int length) { return block(from, 0, length); };
  if (receives) EXPECT(all.values == c.blocks().filled(wanted).values);
}

void check_scatter(const Case& c, int root) {
  const bool in_place = c.form.in_place && rank == root;
  const Blocks before = c.blocks().filled([](int to, int count) { return block(rank, to, count); });
  Blocks all = before;
  Ints mine(c.count_for(rank), untouched);
  const int* input = rank == root ? all.data() : nullptr;
  void* output = in_place ? MPI_IN_PLACE : mine.data();
  if (c.is_even) {
    c.form(MPI_Scatter, MPI_Iscatter, input, c.unit, MPI_INT, output, c.unit, MPI_INT, root);
  } else {
    c.form(MPI_Scatterv, MPI_Iscatterv, input, all.counts.data(), all.places.data(), MPI_INT,
           output, length_of(mine), MPI_INT, root);
  }
  EXPECT(in_place || mine == block(root, rank, length_of(mine)));
  EXPECT(all.values == before.values);
}

void check_all_to_all(const Case& c, bool lists_types) {
  Blocks sent = c.blocks(rank).filled([](int to, int count) { return block(rank, to, count); });
  Blocks got = c.form.in_place ? sent : c.blocks(rank);
  const void* input = c.form.in_place ? MPI_IN_PLACE : sent.data();
  if (lists_types) {
    const std::vector<MPI_Datatype> types(ranks, MPI_INT);
    Ints places = sent.places;
    for (int& place : places) place *= static_cast<int>(sizeof(int));
    c.form(MPI_Alltoallw, MPI_Ialltoallw, input, sent.counts.data(), places.data(), types.data(),
           got.data(), got.counts.data(), places.data(), types.data());
  } else if (c.is_even) {
    c.form(MPI_Alltoall, MPI_Ialltoall, input, c.unit, MPI_INT, got.data(), c.unit, MPI_INT);
  } else {
    c.form(MPI_Alltoallv, MPI_Ialltoallv, input, sent.counts.data(), sent.places.data(), MPI_INT,
           got.data(), got.counts.data(), got.places.data(), MPI_INT);
  }
  const auto wanted = [](int from, int count) { return block(from, rank, count); };
  EXPECT(got.values == sent.filled(wanted).values);
}

void check_reduce_scatter(const Case& c) {
  const Ints counts = c.blocks().counts;
  Ints all;
  for (int to = 0; to < ranks; ++to) {
    std::ranges::copy(block(rank, to, counts[to]), std::back_inserter(all));
  }
  Ints mine = c.form.in_place ? all : Ints(counts[rank]);
  const void* input = c.form.in_place ? MPI_IN_PLACE : all.data();
  if (c.is_even) {
    c.form(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, input, mine.data(), c.unit, MPI_INT,
           MPI_SUM);
  } else {
    c.form(MPI_Reduce_scatter, MPI_Ireduce_scatter, input, mine.data(), counts.data(), MPI_INT,
           MPI_SUM);
  }
  mine.resize(counts[rank]);
  EXPECT(mine == summed_block(rank, counts[rank]));
}

// With no root it is an all-reduce.
void check_reduce(const Case& c, int root) {
  const bool receives = root < 0 || root == rank;
  const bool in_place = c.form.in_place && receives;
  const Ints mine = block(rank, 0, c.unit);
  Ints sums = in_place ? mine : Ints(c.unit);
  const void* input = in_place ? MPI_IN_PLACE : mine.data();
  if (root < 0) {
    c.form(MPI_Allreduce, MPI_Iallreduce, input, sums.data(), c.unit, MPI_INT, MPI_SUM);
  } else {
    c.form(MPI_Reduce, MPI_Ireduce, input, receives ? sums.data() : nullptr, c.unit, MPI_INT,
           MPI_SUM, root);
  }
  if (receives) EXPECT(sums == summed_block(0, c.unit));
}

void check_broadcast(const Case& c, int root) {
  Ints values = block(rank, 0, c.unit);
  c.form(MPI_Bcast, MPI_Ibcast, values.data(), c.unit, MPI_INT, root);
  EXPECT(values == block(root, 0, c.unit));
}

void check_case(const Case& c) {
  for (int root = -1; root < ranks; ++root) {
    check_gather(c, root);
    if (c.is_even) check_reduce(c, root);
    if (root >= 0) check_scatter(c, root);
    if (root >= 0 && c.is_even) check_broadcast(c, root);
  }
  check_all_to_all(c, false);
  check_all_to_all(c, true);
  check_reduce_scatter(c);
  c.form(MPI_Barrier, MPI_Ibarrier);
}

}  // namespace

void check_collectives() {
  for (const int unit : {0, 5, 9001}) {
    for (int bits = 0; bits < 8; ++bits) {
      subject = "unit " + std::to_string(unit) + ", case " + std::to_string(bits);
      check_case({{(bits & 1) != 0, (bits & 2) != 0}, (bits & 4) != 0, unit});
    }
  }
}
