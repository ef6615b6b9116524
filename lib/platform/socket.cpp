#include "platform/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/uio.h>

#include <array>
#include <cstring>

#include "platform/fail.hpp"
#include "platform/waiting.hpp"

namespace boltccl::platform {
namespace {

#ifdef __APPLE__
constexpr int send_flags = 0;  // SO_NOSIGPIPE does the job
constexpr int socket_flags = 0;
#else
constexpr int send_flags = MSG_NOSIGNAL;
constexpr int socket_flags = SOCK_CLOEXEC;
#endif

// macOS refuses a call of more than INT_MAX bytes.
constexpr std::size_t largest_call = std::size_t{1} << 28;

// Options that do not apply to a socket's family fail harmlessly.
void set_option(const Descriptor& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

void prepare(const Descriptor& socket) {
  make_nonblocking(socket);
#ifdef __APPLE__
  set_option(socket, SOL_SOCKET, SO_NOSIGPIPE, 1);
#endif
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

Descriptor open_for(const Address& address) {
  Descriptor socket(::socket(address.family(), SOCK_STREAM | socket_flags, 0));
  if (!socket) fail_system("open a socket");
  prepare(socket);
  return socket;
}

bool not_ready() { return errno == EAGAIN || errno == EINTR; }

[[noreturn]] void fail_stream(std::string_view action) {
  if (errno == ECONNRESET || errno == EPIPE)
    fail(BOLTCCL_PEER_LOST, "the other end reset the connection");
  fail_system(action);
}

std::size_t received(ssize_t result) {
  if (result > 0) return static_cast<std::size_t>(result);
  if (result == 0) fail(BOLTCCL_PEER_LOST, "the other end closed the connection");
  if (!not_ready()) fail_stream("receive");
  return 0;
}

// Of a connection that is no longer in progress: 0, or why it failed.
int connect_result(int socket) {
  int error = 0;
  socklen_t length = sizeof error;
  return ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &length) == 0 ? error : errno;
}

Address address_by(int (*query)(int, sockaddr*, socklen_t*), int socket) {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  if (query(socket, address, &length) != 0) fail_system("read a socket's address");
  return {address, length};
}

// A one-byte message with room for one descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, 64> control{};
  msghdr header{};

  DescriptorMessage() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = CMSG_SPACE(sizeof(int));
  }
};

}  // namespace

Socket Socket::connect(const Address& address, Clock::time_point deadline) {
  Socket socket(open_for(address));
  int error = ::connect(socket.get(), address.get(), address.length()) == 0 ? 0 : errno;
  if (error == EINPROGRESS || error == EINTR) {
    error = wait_for(socket.get(), POLLOUT, deadline) ? connect_result(socket.get()) : ETIMEDOUT;
  }
  // Dialling a free port of one's own host can be given that very port, and reach itself.
  if (error == 0 && address.family() != AF_UNIX && socket.own_address().text() == address.text()) {
    const linger reset{1, 0};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    error = ECONNREFUSED;
  }
  if (error != 0) fail_system("connect to " + address.text(), error);
  return socket;
}

Socket Socket::knock(const Address& address) try {
  Socket socket(open_for(address));
  if (::connect(socket.get(), address.get(), address.length()) != 0 && errno != EINPROGRESS)
    return {};
  return socket;
} catch (const Error&) {
  return {};
}

bool Socket::is_answered() const {
  pollfd watched{get(), POLLOUT, 0};
  wait_for_any({&watched, 1}, {});
  if (watched.revents == 0) return false;
  const int error = connect_result(get());
  // Reading a failure clears it, so only a connection that has a peer was accepted.
  sockaddr_storage peer{};
  socklen_t length = sizeof peer;
  return error == ECONNREFUSED ||
         ::getpeername(get(), reinterpret_cast<sockaddr*>(&peer), &length) == 0;
}

std::size_t Socket::send(std::span<const std::byte> head, std::span<const std::byte> tail) const {
  if (head.size() > largest_call) tail = {};
  std::array<iovec, 2> parts{
      {{const_cast<std::byte*>(head.data()), std::min(head.size(), largest_call)},
       {const_cast<std::byte*>(tail.data()), std::min(tail.size(), largest_call)}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  const ssize_t sent = tail.empty() ? ::send(get(), head.data(), parts[0].iov_len, send_flags)
                                    : ::sendmsg(get(), &message, send_flags);
  if (sent >= 0) return static_cast<std::size_t>(sent);
  if (!not_ready() && errno != ENOBUFS) fail_stream("send");
  return 0;
}

std::size_t Socket::receive(std::span<std::byte> into) const {
  return received(::recv(get(), into.data(), std::min(into.size(), largest_call), 0));
}

void Socket::send_all(std::span<const std::byte> bytes, Clock::time_point deadline) const {
  while (!(bytes = bytes.subspan(send(bytes))).empty()) await(POLLOUT, deadline);
}

void Socket::receive_all(std::span<std::byte> into, Clock::time_point deadline) const {
  while (!into.empty() && !(into = into.subspan(receive(into))).empty()) await(POLLIN, deadline);
}

void Socket::send_descriptor(const Descriptor& passed) const {
  DescriptorMessage message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = passed.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  if (::sendmsg(get(), &message.header, send_flags) != 1) fail_system("pass a descriptor");
}

Descriptor Socket::receive_descriptor(Clock::time_point deadline) const {
  DescriptorMessage message;
  do {
    await(POLLIN, deadline);
  } while (received(::recvmsg(get(), &message.header, 0)) == 0);
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) {
    fail_system("receive a descriptor", EMFILE);
  }
  int number = -1;
  std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  ::fcntl(number, F_SETFD, FD_CLOEXEC);
  return Descriptor(number);
}

void Socket::stop_pacing() const {
#ifdef TCP_CONGESTION
  constexpr std::string_view always_built_in = "reno";
  ::setsockopt(get(), IPPROTO_TCP, TCP_CONGESTION, always_built_in.data(), always_built_in.size());
#endif
}

Address Socket::own_address() const { return address_by(::getsockname, get()); }

Address Socket::peer_address() const { return address_by(::getpeername, get()); }

void Socket::await(short events, Clock::time_point deadline) const {
  if (!wait_for(get(), events, deadline)) fail(BOLTCCL_TIMED_OUT, "the other end did not answer");
}

Listener::Listener(const Address& address) : file_(address.file()) {
  Descriptor socket = open_for(address);
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (!file_.empty()) ::unlink(file_.c_str());  // left by a process that was killed
  if (::bind(socket.get(), address.get(), address.length()) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    const int error = errno;
    fail_system("listen on " + address.text(), error);
  }
  socket_ = Socket(std::move(socket));
}

Listener::~Listener() {
  if (!file_.empty()) ::unlink(file_.c_str());
}

std::optional<Socket> Listener::accept() const {
  Descriptor socket(::accept(get(), nullptr, nullptr));
  if (!socket) {
    if (errno == EMFILE || errno == ENFILE) fail_system("accept a connection");
    return std::nullopt;
  }
  prepare(socket);
  return Socket(std::move(socket));
}

}  // namespace boltccl::platform
