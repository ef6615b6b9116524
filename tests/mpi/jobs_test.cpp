// Runs the program in program/ on libboltccl_mpi.
#include <csignal>
#include <filesystem>

#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/expect.hpp"
#include "support/skip.hpp"

namespace boltccl::testing {
namespace {

Command launch(int ranks, Command flags, const Command& program) {
  flags.insert(flags.begin(), {COMMAND, "run", "-n", std::to_string(ranks)});
  flags.emplace_back("--");
  flags.insert(flags.end(), program.begin(), program.end());
  return flags;
}

// It prints nothing else, so no warning of the loader's goes unseen.
void check_standard(const Command& command, int ranks) {
  const Ending ending = Child(command).finish();
  CHECK(ending.status == 0);
  CHECK(ending.output == std::to_string(ranks) + " ranks on boltccl " + boltccl_version() +
                             " (Open MPI ABI subset)\nfinished\n");
}

void check_ending(const Command& command, int status, const std::string& message,
                  const Variables& variables = {}) {
  const Ending ending = Child(command, variables).finish();
  INFO(command.back() << " printed:\n" << ending.output);
  CHECK(ending.status == status);
  CHECK(contains(ending.output, message));
  CHECK_FALSE(contains(ending.output, "sending SIG"));
  CHECK_FALSE(contains(ending.output, "Sanitizer"));
}

void check_fault(const char* scenario, int status, const std::string& message) {
  check_ending(launch(3, {}, {PROGRAM, scenario}), status, message);
}

TEST_CASE("a standard program passes on every transport") {
  check_standard(launch(2, {}, {PROGRAM, "standard"}), 2);
  check_standard(launch(5, {}, {PROGRAM, "standard"}), 5);
  check_standard(launch(3, {"--transport", "tcp"}, {PROGRAM, "standard"}), 3);
  check_standard(launch(3, {"--simulate", "mesh", "--no-delay"}, {PROGRAM, "standard"}), 3);
}

TEST_CASE("a program with no launcher is a world of one") {
  check_standard({PROGRAM, "standard"}, 1);
}

TEST_CASE("a rank of an unknown or broken launcher is not a world of one") {
  check_ending({PROGRAM, "standard"}, 1, "does not know its rank", {{"PMI_RANK", "1"}});
  check_ending({PROGRAM, "standard"}, 1, "BOLTCCL_WORLD_SIZE is not", {{"BOLTCCL_RANK", "1"}});
}

TEST_CASE("a program linked to Open MPI runs with the library preloaded") {
#ifdef OPEN_MPI_PROGRAM
  const Command preload = {"--env", "LD_PRELOAD=" LIBRARY};
  check_standard(launch(3, preload, {OPEN_MPI_PROGRAM, "standard"}), 3);
  check_ending(launch(2, preload, {OPEN_MPI_PROGRAM, "unsupported"}), 1, "boltccl: MPI_Scan");
  check_ending(launch(2, preload, {OPEN_MPI_PROGRAM, "unsupported_profiled"}), 1,
               "boltccl: MPI_Win_fence");
#else
  skip("preloading needs Linux, and no sanitizer");
#endif
}

TEST_CASE("bool and contiguous types reduce, and only MLX's true sum takes the kernel") {
  check_ending(launch(3, {}, {PROGRAM, "extensions"}), 0, "finished");
}

TEST_CASE("MPI_Abort ends every rank with its code") {
  check_fault("abort", 42, "MPI_Abort on rank 1: the program has ended the job with code 42");
  check_fault("abort_256", 1, "code 256");
  check_fault("abort_with_thread", 5, "code 5");
  const std::string script = "\"$0\" abort; echo status $?.";
  const Ending ending = Child(launch(3, {"--tag-output"}, {"sh", "-c", script, PROGRAM})).finish();
  INFO(ending.output);
  for (const char* line : {"[0] status 42.", "[1] status 42.", "[2] status 42.",
                           " on rank 2: rank 1 has ended the job"}) {
    CHECK(contains(ending.output, line));
  }
}

TEST_CASE("MPI_Abort closes Thunderbolt links, which the simulator checks after a status of 0") {
  check_ending(launch(3, {"--simulate", "mesh"}, {PROGRAM, "abort_0"}), 0, "code 0");
}

TEST_CASE("MPI_Abort works inside a user operation") {
  check_fault("abort_in_operation", 9, "code 9");
}

TEST_CASE("a failure ends the job with the function and the cause") {
  check_fault("killed", 128 + SIGKILL, "died");
  check_fault("early_finalize", 1, "closed the communicator");
  check_fault("mismatch", 1, "all_reduce(1 x int32, sum)");
  check_fault("before_init", 1, "MPI_Barrier: it was called before MPI_Init");
  check_fault("after_finalize", 1, "it was called after MPI_Finalize");
  const std::vector<std::array<std::string, 3>> faults = {
      {"unsupported", "MPI_Scan", "libboltccl_mpi does not support this function"},
      {"errors_return", "MPI_Comm_set_errhandler", "every error ends the job"},
      {"second_init", "MPI_Init", "MPI has been initialized before"},
      {"null_comm", "MPI_Barrier", "the communicator is null"},
      {"free_world", "MPI_Comm_free", "the communicator is null or predefined"},
      {"bad_color", "MPI_Comm_split", "the color is -1"},
      {"bad_peer", "MPI_Send", "boltccl_send: peer"},
      {"negative_count", "MPI_Bcast", "a count is -3"},
      {"fortran_type", "MPI_Bcast", "a datatype is null, or is not one of C's"},
      {"uncommitted", "MPI_Bcast", "a datatype has not been through MPI_Type_commit"},
      {"undefined_op", "MPI_Allreduce", "MPI_BAND is not defined for MPI_FLOAT"},
      {"replace_op", "MPI_Allreduce", "the operation is null, or is not one that reduces"},
      {"misplaced", "MPI_Reduce", "MPI_IN_PLACE is not allowed"},
      {"unequal_blocks", "MPI_Allgather", "the counts and types disagree"},
      {"huge_item", "MPI_Reduce", "the datatype has 20000 bytes"},
      {"truncated", "MPI_Sendrecv", "boltccl_send_receive: "},
  };
  for (const auto& [scenario, function, cause] : faults) {
    check_fault(scenario.c_str(), 1, (function + " on rank 1: ").append(cause));
  }
}

TEST_CASE("a wait for any of several receives fails only when nobody is left to send") {
  check_fault("outlive", 0, "finished");
  check_fault("outlive_in_vain", 1, "any source, but all other ranks have closed");
}

TEST_CASE("boltccl run offers the library to MLX, unless the user has named another") {
  const Command print = {"printenv", "MLX_MPI_LIBNAME"};
  CHECK(std::filesystem::equivalent(Child(launch(1, {}, print)).read_line(), LIBRARY));
  CHECK(Child(launch(1, {}, print), {{"MLX_MPI_LIBNAME", "own"}}).read_line() == "own");
  CHECK(Child(launch(1, {"--env", "MLX_MPI_LIBNAME=flag"}, print)).read_line() == "flag");
}

}  // namespace
}  // namespace boltccl::testing
