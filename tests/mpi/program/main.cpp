#include <array>
#include <thread>

#include "program.hpp"

namespace {

int flag_of(int (*query)(int*)) {
  int flag = -1;
  query(&flag);
  return flag;
}

void check_environment() {
  EXPECT(flag_of(MPI_Query_thread) == MPI_THREAD_MULTIPLE);
  EXPECT(flag_of(MPI_Is_thread_main) == 1);
  std::thread([] { EXPECT(flag_of(MPI_Is_thread_main) == 0); }).join();

  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  EXPECT(std::string_view(text.data(), length).find("Open MPI") != std::string_view::npos);
  if (rank == 0) std::printf("%d ranks on %s\n", ranks, text.data());
  MPI_Get_processor_name(text.data(), &length);
  EXPECT(length > 0 && text.at(length) == '\0');
  int version = 0;
  int subversion = 0;
  MPI_Get_version(&version, &subversion);
  EXPECT(version == 3 && subversion == 1);

  const double start = MPI_Wtime();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT(MPI_Wtime() - start > 0.009 && MPI_Wtick() > 0);

  char* memory = nullptr;
  MPI_Aint address = 0;
  MPI_Alloc_mem(100, MPI_INFO_NULL, static_cast<void*>(&memory));
  memory[99] = 1;
  MPI_Get_address(memory, &address);
  EXPECT(address == reinterpret_cast<MPI_Aint>(memory));
  MPI_Free_mem(memory);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc == 2 ? argv[1] : "";
  if (scenario == "before_init") MPI_Barrier(MPI_COMM_WORLD);
  EXPECT(flag_of(MPI_Initialized) == 0);
  int level = -1;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  EXPECT(level == MPI_THREAD_MULTIPLE);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);

  if (scenario == "standard") {
    check_environment();
    check_collectives();
    check_operations();
    check_communicators();
    check_messages();
  } else if (scenario == "extensions") {
    check_extensions();
  } else {
    commit_fault(scenario);
  }

  EXPECT(flag_of(MPI_Finalized) == 0);
  MPI_Finalize();
  EXPECT(flag_of(MPI_Initialized) == 1 && flag_of(MPI_Finalized) == 1);
  if (scenario == "after_finalize") MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::puts("finished");
}
