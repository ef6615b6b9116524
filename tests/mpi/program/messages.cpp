// Sends and receives round a ring, and every way to complete them.
#include <array>
#include <functional>
#include <set>

#include "program.hpp"

namespace {

int next() { return (rank + 1) % ranks; }
int previous() { return (rank + ranks - 1) % ranks; }

int count_in(const MPI_Status& status, MPI_Datatype type = MPI_INT) {
  int count = -1;
  MPI_Get_count(&status, type, &count);
  return count;
}

bool says(const MPI_Status& status, int source, int tag, int count) {
  return status.MPI_SOURCE == source && status.MPI_TAG == tag && count_in(status) == count;
}

bool is_empty(const MPI_Status& status) { return says(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0); }

void check_wildcards() {
  const Ints sent(3, rank);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(sent.data(), 3, MPI_INT, 0, 10 + rank, MPI_COMM_WORLD, &request);
  std::set<int> sources;
  for (int turn = 0; rank == 0 && turn < ranks; ++turn) {
    Ints got(5, -1);
    MPI_Status status{};
    MPI_Recv(got.data(), 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    const int source = got[0];
    EXPECT(says(status, source, 10 + source, 3) && got == Ints{source, source, source, -1, -1});
    EXPECT(count_in(status, MPI_BYTE) == 12 && count_in(status, MPI_DOUBLE) == MPI_UNDEFINED);
    EXPECT(sources.insert(source).second);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// A shift along a line, whose ends have no neighbour, and then round the ring.
void check_exchange(int count) {
  const int source = rank == 0 ? MPI_PROC_NULL : rank - 1;
  const int peer = rank == ranks - 1 ? MPI_PROC_NULL : rank + 1;
  Ints mine(count, rank);
  Ints got(count, -1);
  MPI_Status status{};
  MPI_Sendrecv(mine.data(), count, MPI_INT, peer, 4, got.data(), count, MPI_INT, source, 4,
               MPI_COMM_WORLD, &status);
  EXPECT(got == Ints(count, rank - 1));
  EXPECT(rank == 0 ? says(status, source, MPI_ANY_TAG, 0) : says(status, source, 4, count));
  MPI_Sendrecv_replace(mine.data(), count, MPI_INT, next(), 5, previous(), 5, MPI_COMM_WORLD,
                       &status);
  EXPECT(mine == Ints(count, previous()) && says(status, previous(), 5, count));
}

void check_nobody() {
  int value = 7;
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD, requests.data());
  MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests.data(), statuses.data());
  EXPECT(says(statuses[0], MPI_PROC_NULL, MPI_ANY_TAG, 0) && value == 7);

  int done = 0;
  int index = 0;
  MPI_Wait(requests.data(), statuses.data());
  EXPECT(is_empty(statuses[0]));
  MPI_Status status{};
  MPI_Waitany(2, requests.data(), &index, &status);
  EXPECT(index == MPI_UNDEFINED && is_empty(status));
  index = 0;
  MPI_Testany(2, requests.data(), &index, &done, MPI_STATUS_IGNORE);
  EXPECT(index == MPI_UNDEFINED && done == 1);
  MPI_Waitsome(2, requests.data(), &done, &index, MPI_STATUSES_IGNORE);
  EXPECT(done == MPI_UNDEFINED);
}

// Receives with the tags 0, 1 and 2, and a null request after them.
struct Posted {
  static constexpr int count = 3;

  Posted() {
    for (int tag = 0; tag < count; ++tag) {
      MPI_Irecv(&values.at(tag), 1, MPI_INT, previous(), tag, MPI_COMM_WORLD, &requests.at(tag));
    }
  }

  // Every rank has posted before any sends.
  static void send(int tag) {
    const int value = rank * 10 + tag;
    MPI_Barrier(MPI_COMM_WORLD);
    (tag == 0 ? MPI_Rsend : MPI_Send)(&value, 1, MPI_INT, next(), tag, MPI_COMM_WORLD);
  }

  [[nodiscard]] bool has_received(int tag, const MPI_Status& status) const {
    return requests.at(tag) == MPI_REQUEST_NULL && says(status, previous(), tag, 1) &&
           values.at(tag) == previous() * 10 + tag;
  }

  std::array<int, count> values{};
  std::array<MPI_Request, count + 1> requests{nullptr, nullptr, nullptr, MPI_REQUEST_NULL};
};

// `complete` returns the index of the request that it completed.
void check_one_by_one(const std::function<int(MPI_Request*, int tag, MPI_Status*)>& complete) {
  Posted posted;
  for (const int tag : {1, 2, 0}) {
    Posted::send(tag);
    MPI_Status status{};
    EXPECT(complete(posted.requests.data(), tag, &status) == tag);
    EXPECT(posted.has_received(tag, status));
  }
}

void check_completions() {
  constexpr int listed = Posted::count + 1;
  check_one_by_one([](MPI_Request* requests, int tag, MPI_Status* status) {
    for (int done = 0; done == 0;) MPI_Test(&requests[tag], &done, status);
    return tag;
  });
  check_one_by_one([](MPI_Request* requests, int /*tag*/, MPI_Status* status) {
    int index = -1;
    MPI_Waitany(listed, requests, &index, status);
    return index;
  });
  check_one_by_one([](MPI_Request* requests, int /*tag*/, MPI_Status* status) {
    int index = -1;
    for (int done = 0; done == 0;) {
      MPI_Testany(listed, requests, &index, &done, status);
      EXPECT((done == 0) == (index == MPI_UNDEFINED));
    }
    return index;
  });
  for (const auto some : {MPI_Waitsome, MPI_Testsome}) {
    check_one_by_one([some](MPI_Request* requests, int /*tag*/, MPI_Status* status) {
      std::array<int, listed> indices{};
      std::array<MPI_Status, listed> statuses{};
      int count = 0;
      while (count == 0) some(listed, requests, &count, indices.data(), statuses.data());
      EXPECT(count == 1);
      *status = statuses[0];
      return indices[0];
    });
  }
}

// It completes none until it can complete all.
void check_testall() {
  Posted posted;
  std::array<MPI_Status, Posted::count + 1> statuses{};
  Posted::send(0);
  int done = 0;
  while (done == 0) MPI_Request_get_status(posted.requests[0], &done, statuses.data());
  EXPECT(says(statuses[0], previous(), 0, 1));
  MPI_Testall(length_of(statuses), posted.requests.data(), &done, statuses.data());
  EXPECT(done == 0 && posted.requests[0] != MPI_REQUEST_NULL);
  Posted::send(1);
  Posted::send(2);
  while (done == 0) {
    MPI_Testall(length_of(statuses), posted.requests.data(), &done, statuses.data());
  }
  for (int tag = 0; tag < Posted::count; ++tag) EXPECT(posted.has_received(tag, statuses.at(tag)));
  EXPECT(is_empty(statuses.back()));
}

// Too long to go at once, so it is still running when it is freed.
void check_freed_send() {
  static const Ints sent(200'000, rank);
  Ints got(sent.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(sent.data(), length_of(sent), MPI_INT, next(), 6, MPI_COMM_WORLD, &request);
  MPI_Request_free(&request);
  EXPECT(request == MPI_REQUEST_NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Recv(got.data(), length_of(got), MPI_INT, previous(), 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT(got == Ints(got.size(), previous()));
}

}  // namespace

void check_messages() {
  subject = "messages";
  check_wildcards();
  MPI_Barrier(MPI_COMM_WORLD);
  for (const int count : {0, 1, 200'000}) check_exchange(count);
  check_nobody();
  check_completions();
  check_testall();
  check_freed_send();
}
