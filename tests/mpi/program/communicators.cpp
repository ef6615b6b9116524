#include <array>
#include <thread>

#include "program.hpp"

namespace {

// The world's ranks in `comm`, in its order.
Ints members_of(MPI_Comm comm) {
  int size = 0;
  int place = -1;
  MPI_Comm_size(comm, &size);
  MPI_Comm_rank(comm, &place);
  Ints members(size);
  MPI_Allgather(&rank, 1, MPI_INT, members.data(), 1, MPI_INT, comm);
  EXPECT(members.at(place) == rank);
  return members;
}

// Each part is in descending order, and the last rank is left out.
void check_split() {
  MPI_Comm part = MPI_COMM_WORLD;
  MPI_Comm_split(MPI_COMM_WORLD, rank == ranks - 1 ? MPI_UNDEFINED : rank % 2 * 1000, -rank, &part);
  if (rank == ranks - 1) return EXPECT(part == MPI_COMM_NULL);
  Ints wanted;
  for (int other = ranks - 2; other >= 0; --other) {
    if (other % 2 == rank % 2) wanted.push_back(other);
  }
  EXPECT(members_of(part) == wanted);
  MPI_Comm_free(&part);
  EXPECT(part == MPI_COMM_NULL);
}

void check_host_split() {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  EXPECT(members_of(host) == members_of(MPI_COMM_WORLD));
  int is_inter = -1;
  MPI_Comm_test_inter(host, &is_inter);
  EXPECT(is_inter == 0);
  MPI_Comm_free(&host);
}

void check_free_while_pending() {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  const Ints sent(200'000, rank);
  Ints got(sent.size());
  const int previous = (rank + ranks - 1) % ranks;
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(got.data(), length_of(got), MPI_INT, previous, 0, copy, requests.data());
  MPI_Isend(sent.data(), length_of(sent), MPI_INT, (rank + 1) % ranks, 0, copy, &requests[1]);
  MPI_Comm_free(&copy);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT(got == Ints(got.size(), previous));
}

void check_threads() {
  std::array<MPI_Comm, 2> copies{};
  for (MPI_Comm& copy : copies) MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  const auto work = [](MPI_Comm comm, int first) {
    for (int turn = first; turn < first + 20; ++turn) {
      int bits = turn << 8 | 1 << rank;
      MPI_Allreduce(MPI_IN_PLACE, &bits, 1, MPI_INT, MPI_BOR, comm);
      EXPECT(bits == (turn << 8 | ((1 << ranks) - 1)));
    }
  };
  std::thread other(work, copies[0], 0);
  work(copies[1], 100);
  other.join();
  for (MPI_Comm& copy : copies) MPI_Comm_free(&copy);
}

}  // namespace

void check_communicators() {
  subject = "communicators";
  EXPECT(members_of(MPI_COMM_SELF) == Ints{rank});
  MPI_Comm alone = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &alone);
  EXPECT(members_of(alone) == Ints{rank});
  MPI_Comm_free(&alone);
  check_split();
  check_host_split();
  check_free_while_pending();
  check_threads();
}
