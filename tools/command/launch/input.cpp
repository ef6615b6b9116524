#include "command/launch/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <thread>

#include "platform/fail.hpp"

namespace boltccl::command {
namespace {

void copy_terminal(const platform::Descriptor& to) {
  std::array<char, 4096> text{};
  while (true) {
    const ssize_t length = ::read(STDIN_FILENO, text.data(), text.size());
    if (length > 0) {
      if (!platform::write_all(to.get(), {text.data(), static_cast<std::size_t>(length)})) return;
    } else if (length < 0 && (errno == EIO || errno == EAGAIN || errno == EINTR)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));  // we are in the background
    } else {
      return;
    }
  }
}

}  // namespace

Input::Input(bool wanted, const std::string& path) : wanted_(wanted) {
  if (!path.empty()) {
    file_ = platform::Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) fail_system(fmt::format("read '{}'", path));
  } else if (wanted && ::isatty(STDIN_FILENO)) {
    typed_ = platform::make_pipe();
  }
}

int Input::descriptor() const {
  if (file_) return file_.get();
  if (!wanted_) return -1;
  return typed_.read ? typed_.read.get() : STDIN_FILENO;
}

void Input::start() {
  if (!typed_.read) return;
  typed_.read = {};
  // Nothing portable interrupts a read of a terminal, so the thread ends with the process.
  std::thread([to = std::move(typed_.write)] { copy_terminal(to); }).detach();
}

}  // namespace boltccl::command
