#include "mpi/ending.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <system_error>

#include "mpi/job.hpp"

namespace boltccl::mpi {
namespace {

using namespace std::chrono_literals;

constexpr int failure_status = 1;
constexpr auto longest_ending = 3s;
constexpr std::chrono::duration<double> time_for_last_words = 0.5s;

std::atomic<int> exit_status = failure_status;

// Tidying up could block, as when MPI_Abort is called from inside a user's operation.
void begin_ending() {
  static auto* const speaker = new std::mutex;
  speaker->lock();
  phase = Phase::ending;
  try {
    std::thread([] {
      std::this_thread::sleep_for(longest_ending);
      std::_Exit(exit_status);
    }).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): then go on without it
  }
}

void say(const char* function, std::string_view cause) {
  std::fflush(stdout);
  const std::string where = job == nullptr ? "" : fmt::format(" on rank {}", job->world->rank());
  std::fputs(fmt::format("boltccl: {}{}: {}\n", function, where, cause).c_str(), stderr);
}

bool has_last_words() { return job != nullptr && job->last_words != nullptr; }

// Otherwise a launcher could see a bystander's exit first, and pass on that status.
void tell_status(int status) {
  if (!has_last_words()) return;
  for (int peer = 0; peer < job->world->size(); ++peer) {
    if (peer == job->world->rank()) continue;
    boltccl_send(&status, 1, BOLTCCL_INT32, peer, 0, job->last_words, nullptr);
  }
}

// Returns the rank that told it.
std::optional<int> hear_status() {
  if (!has_last_words()) return std::nullopt;
  int status = 0;
  boltccl_status_t message{};
  boltccl_comm_set_deadline(job->last_words, time_for_last_words.count());
  if (boltccl_receive(&status, 1, BOLTCCL_INT32, BOLTCCL_ANY_SOURCE, 0, &message, job->last_words,
                      nullptr) != BOLTCCL_SUCCESS) {
    return std::nullopt;
  }
  exit_status = status;
  return message.source;
}

// Links are closed, since a Mac may otherwise hold their resources until it reboots. The program's
// exit handlers are not run: they may wait for this thread, or call MPI.
[[noreturn]] void leave() {
  Group::abort_all();
  while (Presence::is_anyone_in()) std::this_thread::sleep_for(1ms);
  Group::close_all();
  if (has_last_words()) boltccl_comm_destroy(job->last_words);
  std::fflush(nullptr);
  std::_Exit(exit_status);
}

bool may_be_an_echo(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr &&
         (error->code() == BOLTCCL_ABORTED || error->code() == BOLTCCL_PEER_CLOSED ||
          error->code() == BOLTCCL_PEER_LOST);
}

}  // namespace

void end_job(const char* function, std::string_view cause, int status) noexcept {
  begin_ending();
  exit_status = status;
  say(function, cause);
  tell_status(status);
  leave();
}

void end_job_after(const char* function, const std::exception& failure) noexcept {
  if (!may_be_an_echo(failure)) end_job(function, failure.what(), failure_status);
  begin_ending();
  const auto patience_ends = std::chrono::steady_clock::now() + time_for_last_words;
  const std::optional<int> teller = hear_status();
  say(function, teller ? fmt::format("rank {} has ended the job", *teller) : failure.what());
  // A dying rank loses its connections before its launcher hears of it, and must be heard first.
  if (!teller) std::this_thread::sleep_until(patience_ends);
  leave();
}

}  // namespace boltccl::mpi
