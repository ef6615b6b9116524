// The body of a program that times a library by the method of `boltccl bench`, and checks it.
//
//   PROGRAM OPERATION BYTES...
//
// Rank 0 prints "BYTES FRESH_US STEADY_US" for each size. The data is float32, BYTES is the larger
// buffer, and a broadcast is in place.
//
//   PROGRAM --serve FOLDER
//
// The ranks sleep outside the library until bench/compare gives them a turn, so that turns can be
// milliseconds long. Rank N reads lines from the named pipe FOLDER/N, and each rank answers each
// line on FOLDER/answers.
//
//   OPERATION BYTES TYPE in|out blocking|nonblocking world|split IDLE_US LATE_US
//       is answered with "FRESH_US STEADY_US P99_US", where nan is a figure that does not apply.
//   rest
//       checks the last case once more and frees its buffers, and is answered with an empty line.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "command/timing/workload.hpp"

namespace boltccl::bench {

struct Arrangement {
  bool blocking = true;  // or else a call is started and then waited for
  bool split = false;
};

// A split reverses the ranks, and makes two groups of an even number from four up.
struct Split {
  int color;
  int key;

  Split(int rank, int size) : color(size >= 4 && size % 2 == 0 ? rank % 2 : 0), key(size - rank) {}
};

// It starts with blocking calls on all ranks. Barriers and agreements always span all ranks.
class Peer : public timing::Group {
 public:
  virtual void arrange(Arrangement arrangement) = 0;
};

// Takes the program's name and arguments, and returns its exit status.
int time_peer(const std::vector<std::string>& words,
              const std::function<std::unique_ptr<Peer>()>& join);

}  // namespace boltccl::bench
