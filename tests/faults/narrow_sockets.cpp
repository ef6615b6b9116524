// Sends 2^31 bytes, and a byte either side of that, over sockets that refuse a call of more than
// INT_MAX bytes, as those of macOS do. The library's calls land on the definitions here.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>

#include "platform/memory.hpp"
#include "support/expect.hpp"
#include "support/ranks.hpp"
#include "support/usage.hpp"

namespace {

std::atomic<std::size_t> bytes_passed = 0;

ssize_t call_within_limit(std::size_t length, auto... arguments) {
  if (length > INT_MAX) {
    errno = EINVAL;
    return -1;
  }
  const ssize_t result = ::syscall(arguments...);
  if (result > 0) bytes_passed += result;
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" BOLTCCL_API ssize_t send(int socket, const void* data, size_t length, int flags) {
  return call_within_limit(length, SYS_sendto, socket, data, length, flags, nullptr, 0);
}

extern "C" BOLTCCL_API ssize_t recv(int socket, void* data, size_t length, int flags) {
  return call_within_limit(length, SYS_recvfrom, socket, data, length, flags, nullptr, nullptr);
}

extern "C" BOLTCCL_API ssize_t sendmsg(int socket, const msghdr* message, int flags) {
  std::size_t length = 0;
  for (const iovec& part : std::span(message->msg_iov, message->msg_iovlen)) length += part.iov_len;
  return call_within_limit(length, SYS_sendmsg, socket, message, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main() try {
  using namespace boltccl;
  using namespace boltccl::testing;
  constexpr std::size_t edge = std::size_t{1} << 31;
  if (available_bytes().value_or(0) < 2 * edge) {
    std::puts("skipped: needs 4 GiB of free memory");
    return 77;
  }
  run_ranks(2, {.transport = "tcp"}, [](Communicator& world) {
    const platform::Mapping memory(edge + 2);
    auto* data = reinterpret_cast<std::uint8_t*>(memory.data());
    std::uint8_t mark = 0;
    for (const std::size_t bytes : {edge - 1, edge, edge + 1}) {
      ++mark;
      if (world.rank() == 0) data[0] = data[edge / 2] = data[bytes - 1] = data[bytes] = mark;
      world.broadcast(std::span(data, bytes), 0);
      EXPECT(data[0] == mark && data[edge / 2] == mark && data[bytes - 1] == mark);
      EXPECT(world.rank() == 0 || data[bytes] == 0);
    }
  });
  EXPECT(bytes_passed >= 6 * edge);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
