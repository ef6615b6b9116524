// A rank that does as its input says, and answers each line with one: "= RESULT TIME TEXT", with
// tabs for line breaks. A result of -1 is a broken promise, such as wrong data. See troupe.hpp.
// SIGUSR1 is its Ctrl-C.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <future>
#include <iostream>
#include <map>
#include <sstream>

#include "blow.hpp"
#include "platform/clock.hpp"
#include "platform/process.hpp"
#include "platform/waiting.hpp"
#include "support/expect.hpp"
#include "support/random_program.hpp"
#include "support/ranks.hpp"
#include "support/usage.hpp"

namespace {

using namespace boltccl;
using namespace boltccl::testing;

// Safe in a signal handler.
void answer(int result, std::string_view text) {
  std::array<char, 64> head{'=', ' '};
  char* end = std::to_chars(&head[2], &head[16], result).ptr;
  *end++ = ' ';
  end = std::to_chars(end, &head[60], Clock::now().time_since_epoch().count()).ptr;
  *end++ = ' ';
  for (const std::string_view part : {std::string_view(head.data(), end), text, {"\n"}})
    platform::write_all(STDOUT_FILENO, part);
}

volatile Blow blow_due = Blow::none;
std::atomic<bool> interrupt_due = false;
std::atomic<bool> abort_due = false;

void handle(int number, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(number, &action, nullptr);
}

// The highest rank's newest TCP socket is its link to the rank below.
int newest_tcp_socket() {
  for (int number = 255;; --number) {
    sockaddr_storage address{};
    socklen_t length = sizeof address;
    if (number < 0 || (::getpeername(number, reinterpret_cast<sockaddr*>(&address), &length) == 0 &&
                       address.ss_family != AF_UNIX)) {
      return number;
    }
  }
}

void strike(int /*signal*/) {
  const int saved = errno;
  const Blow blow = blow_due;
  answer(BOLTCCL_SUCCESS, "struck");
  if (blow == Blow::kill || blow == Blow::stop) {
    ::kill(::getpid(), blow == Blow::kill ? SIGKILL : SIGSTOP);
  } else if (const int socket = newest_tcp_socket(); blow == Blow::close) {
    ::shutdown(socket, SHUT_RDWR);
  } else {
    const linger at_once{1, 0};
    ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    ::dup2(platform::Descriptor(::socket(AF_INET, SOCK_STREAM, 0)).get(), socket);
  }
  blow_due = Blow::none;
  errno = saved;
}

class Puppet {
 public:
  std::string obey(const std::string& line) {
    const std::map<std::string, void (Puppet::*)()> orders = {
        {"id", &Puppet::make_id},      {"join", &Puppet::join},     {"split", &Puppet::split},
        {"swap", &Puppet::swap},       {"shrink", &Puppet::shrink}, {"destroy", &Puppet::destroy},
        {"doom", &Puppet::doom},       {"work", &Puppet::work},     {"sum", &Puppet::sum},
        {"program", &Puppet::program}, {"bits", &Puppet::bits},     {"listen", &Puppet::listen},
        {"receive", &Puppet::receive}, {"post", &Puppet::post},     {"links", &Puppet::links},
        {"report", &Puppet::report},   {"fork", &Puppet::fork},     {"audit", &Puppet::audit},
        {"meet", &Puppet::meet},       {"drop", &Puppet::drop},     {"grid", &Puppet::grid},
        {"clog", &Puppet::clog},       {"dawdle", &Puppet::dawdle}, {"send", &Puppet::send},
        {"leak", &Puppet::leak}};
    words_ = std::istringstream(line);
    said_.clear();
    (this->*orders.at(next<std::string>()))();
    return said_;
  }

 private:
  template <class T = int>
  T next(T otherwise = {}) {
    words_ >> otherwise;
    return otherwise;
  }

  void make_id() {
    const UniqueId id = make_unique_id(next() != 0 ? Reach::any_host : Reach::this_host);
    said_ = fmt::format("{}", fmt::join(id.bytes, " "));
  }

  // RANK SIZE ID
  void join() {
    const int rank = next();
    const int size = next();
    UniqueId id{};
    for (unsigned char& byte : id.bytes) byte = static_cast<unsigned char>(next());
    comm_ = Communicator(id, rank, size);
  }

  void meet() { comm_ = Communicator::from_environment(); }

  // SEED: random programs, at once, on a rank's row and column of two.
  void grid() {
    const auto seed = next<std::uint64_t>();
    const std::array groups = {*comm_->split(comm_->rank() / 2), *comm_->split(comm_->rank() % 2)};
    run_threads(2, [&](int index) {
      run_random_program(groups.at(index), seed + index, 20, {.largest_bytes = 100'000});
    });
  }

  // COLOR: makes the spare communicator.
  void split() { spare_ = comm_->split(next()); }
  void swap() { std::swap(comm_, spare_); }

  // The next line of its log blocks for ever. Start-up writes one before it opens each link.
  void clog() {
    clogged_ = platform::make_pipe();
    platform::make_nonblocking(clogged_.write);
    while (::write(clogged_.write.get(), "x", 1) == 1) {
    }
    ::fcntl(clogged_.write.get(), F_SETFL, 0);
    ::dup2(clogged_.write.get(), STDERR_FILENO);
  }

  // ABORTABLE: if so, SIGUSR2 must come, and aborts it from another thread.
  void shrink() {
    std::future<void> aborter;
    if (next() != 0) {
      aborter = std::async(std::launch::async, [this] {
        await([] { return abort_due.exchange(false); });
        comm_->abort();
      });
    }
    std::vector<int> old_ranks;
    arm_at(0);
    comm_ = comm_->shrink(&old_ranks);
    said_ = fmt::format("{}", fmt::join(old_ranks, " "));
  }

  void drop() { comm_.reset(); }
  void destroy() {
    spare_.reset();
    if (comm_) std::exchange(comm_, std::nullopt)->close();
    posted_ = {};
  }

  // BLOW CALL MICROSECONDS: it falls that long into that call of the next work, or into a shrink.
  void doom() {
    blow_ = static_cast<Blow>(next());
    doomed_call_ = next();
    delay_ = next() + 1;
  }

  void arm_at(int call) {
    if (blow_ == Blow::none || call != doomed_call_) return;
    blow_due = std::exchange(blow_, Blow::none);
    handle(SIGALRM, strike);
    const itimerval once{{}, {0, delay_}};
    ::setitimer(ITIMER_REAL, &once, nullptr);
  }

  // SEED CALLS BYTES KIND: random calls, which never end if CALLS is negative.
  void work() {
    Dice dice(next<std::uint64_t>());
    const int calls = next();
    const CallLimits limits{.largest_bytes = next<std::size_t>(), .exact_floats = true};
    const int kind = next(-1);
    for (int made = 0; made != calls; ++made) {
      std::optional<RandomCall> call;
      while (!call || (kind >= 0 && static_cast<int>(call->kind) != kind))
        call.emplace(dice.seed(), comm_->rank(), comm_->size(), limits);
      arm_at(made);
      make(*call, dice.one_in(4));
    }
  }

  void make(RandomCall& call, bool in_background) {
    try {
      boltccl_request_t request = nullptr;
      call.start(comm_->handle(), in_background ? &request : nullptr);
      Request(request).wait();
    } catch (const Error&) {
      std::ranges::fill(call.memory, poison);
      returned_memory_.push_back(std::move(call.memory));
      throw;
    }
    call.finish(comm_->handle());
  }

  // COUNT...
  void sum() {
    for (std::size_t count = 0; words_ >> count;) check_all_reduce(*comm_, count);
  }

  // SEED CALLS BYTES
  void program() {
    const auto seed = next<std::uint64_t>();
    const int calls = next();
    CallLimits limits = limits_for(*comm_);
    limits.largest_bytes = next<std::size_t>();
    run_random_program(*comm_, seed, calls, limits);
  }

  // SEED: says a hash of sums that round. The seed chooses the delays, and not the data.
  void bits() {
    Dice delays(next<std::uint64_t>() * 8 + comm_->rank());
    Dice dice(comm_->rank());
    std::string all;
    for (const std::size_t count : {3, 7168, 150'001}) {
      std::vector<std::uint16_t> values(count);
      for (std::uint16_t& value : values) value = (dice.seed() & 0x83ff) | 0x3c00;
      pause(std::chrono::milliseconds(delays.below(15)));
      comm_->all_reduce({values.data(), count, BOLTCCL_BFLOAT16});
      all.append(reinterpret_cast<const char*>(values.data()), 2 * count);
    }
    said_ = std::to_string(std::hash<std::string>()(all));
  }

  // Awaits a broadcast from rank 0, and says what share of a core that took.
  void listen() {
    const Clock::time_point start = Clock::now();
    const double used = cpu_seconds();
    std::array word = {comm_->rank() + 7};
    comm_->broadcast(word, 0);
    EXPECT(word[0] == 7);
    said_ = std::to_string((cpu_seconds() - used) / Seconds(Clock::now() - start).count());
  }

  // SOURCE
  void receive() { comm_->receive({}, next()); }
  void post() { posted_ = comm_->async().receive({}, next()); }

  // Once a message from the other rank is in, a callback takes its time to answer, or exits.
  void dawdle() {
    const bool exits = next() != 0;
    const int peer = 1 - comm_->rank();
    comm_->async().receive({}, peer, 1).when_done([=, this](const Error*, const Status&) {
      if (exits) std::exit(0);
      pause(std::chrono::seconds(1));
      comm_->async().send({}, peer).when_done([](const Error*, const Status&) {});
    });
  }
  // TAG
  void send() { comm_->send({}, 1 - comm_->rank(), next()); }

  void links() {
    for (int peer = 0; peer < comm_->size(); ++peer)
      said_ += fmt::format("{}{}", peer == 0 ? "" : " ", comm_->transport(peer));
  }
  void report() { said_ = comm_->report(); }

  // One child exits in the ordinary way, and another stays.
  void fork() {
    const pid_t child = ::fork();
    if (child == 0) {
      const auto refusal = error_of([&] { comm_->barrier(); });
      comm_.reset();
      ::close(STDERR_FILENO);  // LeakSanitizer warns of the threads that a fork leaves behind
      std::exit(refusal && contains(refusal->what(), "forked child") ? 0 : 1);
    }
    int status = -1;
    EXPECT(::waitpid(child, &status, 0) == child && status == 0);
    if (::fork() != 0) return;
    ::close(STDOUT_FILENO);
    ::close(STDERR_FILENO);
    ::sleep(60);
    ::_exit(0);
  }

  void leak() {
    for (int block = 0; block < 16; ++block) said_ = fmt::format("{}", fmt::ptr(new int));
  }

  // After a destroy: nothing is left, and nothing has touched the buffers of the calls that failed.
  void audit() {
    for (const std::vector<std::byte>& memory : returned_memory_)
      EXPECT(std::ranges::count(memory, poison) == std::ssize(memory));
    // The maker of a unique id keeps its host, with the two ends of a bell, until it makes another.
    EXPECT(open_descriptors() <= descriptors_at_start_ + 2);
    if (!sanitized) await([] { return running_threads().value_or(1) == 1; });
  }

  static constexpr std::byte poison{0x6b};

  int descriptors_at_start_ = open_descriptors();
  std::istringstream words_;
  std::string said_;
  platform::Pipe clogged_;
  Request posted_;
  std::optional<Communicator> comm_;
  std::optional<Communicator> spare_;
  std::vector<std::vector<std::byte>> returned_memory_;
  Blow blow_ = Blow::none;
  int doomed_call_ = 0;
  int delay_ = 0;
};

}  // namespace

int main() {
  handle(SIGUSR1, [](int) { interrupt_due = true; });
  handle(SIGUSR2, [](int) { abort_due = true; });
  boltccl_set_interrupt_check([](void*) { return interrupt_due.exchange(false) ? 1 : 0; }, nullptr);
  Puppet puppet;
  for (std::string line; std::getline(std::cin, line);) {
    if (line == "exit") std::exit(0);  // with the communicator open
    int result = BOLTCCL_SUCCESS;
    std::string text;
    try {
      text = puppet.obey(line);
    } catch (const std::exception& failure) {
      const auto* error = dynamic_cast<const Error*>(&failure);
      result = error != nullptr ? error->code() : -1;
      text = failure.what();
    }
    while (blow_due != Blow::none) pause(std::chrono::milliseconds(1));
    std::ranges::replace(text, '\n', '\t');
    answer(result, text);
  }
}
