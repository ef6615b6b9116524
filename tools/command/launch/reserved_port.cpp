#include "command/launch/reserved_port.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "platform/fail.hpp"

namespace boltccl::command {
namespace {

using platform::Descriptor;

int checked(int result) {
  if (result < 0) fail_system("reserve a port on 127.0.0.1");
  return result;
}

Descriptor open_socket() {
  Descriptor socket(checked(::socket(AF_INET, SOCK_STREAM, 0)));
  const int on = 1;
  checked(::fcntl(socket.get(), F_SETFD, FD_CLOEXEC));
  checked(::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on));
  return socket;
}

}  // namespace

ReservedPort::ReservedPort() : holder_(open_socket()) {
  sockaddr_in loopback{};
  loopback.sin_family = AF_INET;
  loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* address = reinterpret_cast<sockaddr*>(&loopback);
  socklen_t length = sizeof loopback;
  checked(::bind(holder_.get(), address, length));
  checked(::getsockname(holder_.get(), address, &length));
  number_ = ntohs(loopback.sin_port);

  // Linux lets a second socket bind beside one that does not listen.
  if (::bind(open_socket().get(), address, length) == 0) return;

  // macOS does not. There, a connection closed at this end first holds the port in TIME_WAIT.
  const Descriptor listener = std::move(holder_);
  const Descriptor client = open_socket();
  checked(::listen(listener.get(), 1));
  checked(::connect(client.get(), address, length));
  const Descriptor accepted(checked(::accept(listener.get(), nullptr, nullptr)));
}

}  // namespace boltccl::command
