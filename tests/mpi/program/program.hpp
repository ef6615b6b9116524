// An MPI program that checks itself. Its scenario `standard` must pass on Open MPI too.
#pragma once

#include <mpi.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

using Ints = std::vector<int>;

inline int rank = 0;
inline int ranks = 0;
inline std::string subject;  // says which turn of a loop failed

inline void expect(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: rank %d: not true: %s [%s]\n", file, line, rank, condition,
               subject.c_str());
  MPI_Abort(MPI_COMM_WORLD, 70);
}

inline int length_of(const auto& values) { return static_cast<int>(values.size()); }

// Calls the blocking form of a collective on MPI_COMM_WORLD, or else the immediate form.
struct Form {
  bool is_immediate = false;
  bool in_place = false;

  void operator()(auto blocking, auto immediate, auto... arguments) const {
    if (!is_immediate) return EXPECT(blocking(arguments..., MPI_COMM_WORLD) == MPI_SUCCESS);
    MPI_Request request = MPI_REQUEST_NULL;
    EXPECT(immediate(arguments..., MPI_COMM_WORLD, &request) == MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(request == MPI_REQUEST_NULL);
  }
};

void check_collectives();
void check_communicators();
void check_messages();
void check_operations();
void check_extensions();
// Returns only if it goes unnoticed.
void commit_fault(std::string_view name);
