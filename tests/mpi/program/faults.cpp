// Rank 1 goes wrong, while the others wait for it in a barrier.
#include <array>
#include <csignal>
#include <functional>
#include <map>
#include <thread>

#include "program.hpp"

namespace {

void give_up(void* /*left*/, void* /*right*/, int* /*count*/, MPI_Datatype* /*type*/) {
  MPI_Abort(MPI_COMM_WORLD, 9);
}

void reduce_with_user_op(int bytes) {
  std::vector<char> value(bytes);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
  MPI_Type_contiguous(bytes, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(give_up, 1, &op);
  MPI_Reduce(rank == 1 ? MPI_IN_PLACE : value.data(), value.data(), 1, type, op, 1, MPI_COMM_WORLD);
}

void abort_beside_a_blocked_thread() {
  std::thread blocked(
      [] { MPI_Recv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  MPI_Abort(MPI_COMM_WORLD, 5);
  blocked.join();
}

// Rank 1 listens to anyone, on three tags. Rank 0 answers the second after a while, and leaves.
void outlive_the_senders(bool waits_in_vain) {
  if (rank == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    MPI_Send(nullptr, 0, MPI_INT, 1, 1, MPI_COMM_WORLD);
  }
  if (rank != 1) return;
  std::array<MPI_Request, 3> requests{};
  for (int tag = 0; tag < length_of(requests); ++tag) {
    MPI_Irecv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests.at(tag));
  }
  int index = -1;
  MPI_Waitany(length_of(requests), requests.data(), &index, MPI_STATUS_IGNORE);
  EXPECT(index == 1);
  if (waits_in_vain) MPI_Waitany(length_of(requests), requests.data(), &index, MPI_STATUS_IGNORE);
  for (const int tag : {0, 2}) MPI_Send(nullptr, 0, MPI_INT, 1, tag, MPI_COMM_WORLD);
  MPI_Waitall(length_of(requests), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace

void commit_fault(std::string_view name) {
  Ints values(16);
  int* in = values.data();
  int* out = &values[8];
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const std::map<std::string_view, std::function<void()>> faults = {
      {"abort", [&] { MPI_Abort(MPI_COMM_SELF, 42); }},
      {"abort_0", [&] { MPI_Abort(world, 0); }},
      {"abort_256", [&] { MPI_Abort(world, 256); }},
      {"abort_with_thread", abort_beside_a_blocked_thread},
      {"abort_in_operation", [] { reduce_with_user_op(1); }},
      {"killed", [] { std::raise(SIGKILL); }},
      {"unsupported", [&] { MPI_Scan(in, out, 1, MPI_INT, MPI_SUM, world); }},
      {"unsupported_profiled", [&] { PMPI_Win_fence(0, MPI_WIN_NULL); }},
      {"errors_return", [&] { MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN); }},
      {"second_init", [] { MPI_Init(nullptr, nullptr); }},
      {"null_comm", [] { MPI_Barrier(MPI_COMM_NULL); }},
      {"free_world", [&] { MPI_Comm_free(&world); }},
      {"bad_color", [&] { MPI_Comm_split(world, -1, 0, &world); }},
      {"bad_peer", [&] { MPI_Send(in, 1, MPI_INT, ranks, 0, world); }},
      {"negative_count", [&] { MPI_Bcast(in, -3, MPI_INT, 0, world); }},
      {"fortran_type", [&] { MPI_Bcast(in, 1, MPI_REAL, 0, world); }},
      {"undefined_op", [&] { MPI_Allreduce(in, out, 1, MPI_FLOAT, MPI_BAND, world); }},
      {"replace_op", [&] { MPI_Allreduce(in, out, 1, MPI_INT, MPI_REPLACE, world); }},
      {"misplaced", [&] { MPI_Reduce(MPI_IN_PLACE, out, 1, MPI_INT, MPI_SUM, 0, world); }},
      {"unequal_blocks", [&] { MPI_Allgather(in, 1, MPI_INT, out, 2, MPI_INT, world); }},
      {"mismatch", [&] { MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, world); }},
      {"huge_item", [] { reduce_with_user_op(20'000); }},
      {"truncated",
       [&] {
         MPI_Sendrecv(in, 2, MPI_INT, 1, 0, out, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
       }},
      {"uncommitted",
       [&] {
         MPI_Type_contiguous(2, MPI_INT, &type);
         MPI_Bcast(in, 1, type, 0, world);
       }},
  };
  if (name.starts_with("outlive")) return outlive_the_senders(name == "outlive_in_vain");
  if (rank == 1 && name == "early_finalize") return;
  if (faults.contains(name) && (rank == 1 || name == "abort_in_operation")) faults.at(name)();
  MPI_Barrier(MPI_COMM_WORLD);
}
