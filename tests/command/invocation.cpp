#include "invocation.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "platform/fail.hpp"

namespace boltccl::test {
namespace {

void await(const char* what, auto holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(120);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(fmt::format("gave up waiting for {}", what));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

platform::Descriptor create(const std::string& path) {
  return platform::Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

}  // namespace

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "boltccl-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_system("make a scratch folder");
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Invocation::Invocation(Words arguments, const Setting& setting) {
  arguments.insert(arguments.begin(), BOLTCCL_COMMAND);
  const platform::Descriptor output = create(scratch_.path("output"));
  const platform::Descriptor errors = create(scratch_.path("errors"));
  platform::Pipe witness = platform::make_pipe();
  child_.emplace(platform::Program{
      arguments,
      setting.variables,
      {setting.input, setting.output.value_or(output.get()), setting.errors.value_or(errors.get())},
      [&] {
        ::fcntl(witness.write.get(), F_SETFD, 0);
        // Whatever started the tests may have been ignoring these.
        for (const int number : {SIGINT, SIGPIPE}) std::signal(number, SIG_DFL);
      }});
  witness_ = std::move(witness.read);
}

void Invocation::await_lines(std::size_t count) const {
  await("output", [&] { return split(read_file(scratch_.path("output")), '\n').size() >= count; });
}

void Invocation::await_errors(std::string_view phrase) const {
  await("a message", [&] { return contains(read_file(scratch_.path("errors")), phrase); });
}

Result Invocation::finish() {
  await("the command to end", [&] { return child_->ending().has_value(); });
  await("its descendants to end", [&] {
    pollfd closed{witness_.get(), POLLIN, 0};
    return ::poll(&closed, 1, 0) == 1;
  });
  const platform::Ending ending = *child_->ending();
  return {ending.status, ending.signal, read_file(scratch_.path("output")),
          read_file(scratch_.path("errors"))};
}

Result invoke(const std::string& line, const Words& more, const Setting& setting) {
  Words arguments = split(line, ' ');
  arguments.insert(arguments.end(), more.begin(), more.end());
  return Invocation(arguments, setting).finish();
}

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace boltccl::test
