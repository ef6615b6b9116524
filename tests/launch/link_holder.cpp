// A rank that answers the launcher as the library does, and adds each step to a shared diary.
// Rank 1 is slow to close its links; with a second argument, no rank ever does.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "platform/process.hpp"
#include "platform/socket.hpp"
#include "platform/waiting.hpp"

int main(int argc, char** argv) {
  using namespace boltccl;
  using namespace boltccl::platform;
  const char* launcher = std::getenv("BOLTCCL_LAUNCHER");
  const char* rank = std::getenv("BOLTCCL_RANK");
  if (argc < 2 || launcher == nullptr || rank == nullptr) return 2;
  static const int diary = ::open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    std::signal(number, [](int) { ::_exit(::write(diary, "signal\n", 7) > 0 ? 0 : 1); });
  }

  const Clock::time_point deadline = deadline_after(Seconds(120));
  Socket connection = Socket::connect(Address::local(launcher), deadline);
  write_all(STDOUT_FILENO, "up\n");
  wait_for(connection.get(), POLLIN, deadline);
  if (std::string_view(rank) == "1") std::this_thread::sleep_for(std::chrono::milliseconds(200));
  write_all(STDERR_FILENO, "aborted\n");  // must not raise SIGPIPE, though the launcher is dead
  if (argc == 2) {
    write_all(diary, "closed\n");
    connection = {};
  }
  std::this_thread::sleep_until(deadline);
  return 1;
}
