// Completing requests: MPI_Wait, MPI_Test and their kin.
#include "mpi/request.hpp"

#include <chrono>
#include <deque>
#include <mutex>
#include <span>

#include "mpi/entry.hpp"

namespace boltccl::mpi {

void Request::wait() {
  if (pending == nullptr) return;
  boltccl_status_t message{};
  check(boltccl_wait(&pending, &message));
  finish(message);
}

bool Request::test(double seconds) {
  if (pending == nullptr) return true;
  int done = 0;
  boltccl_status_t message{};
  check(boltccl_wait_for(&pending, seconds, &done, &message));
  if (done != 0) finish(message);
  return done != 0;
}

void Request::finish(const boltccl_status_t& message) {
  move.run();
  if (receives) status = status_of(message);
}

namespace {

using Requests = std::span<Handle*>;

constexpr std::chrono::milliseconds look_interval(250);
constexpr double stall_seconds = 0.005;  // boltccl notices within this that a wait is in vain

// Null for MPI_REQUEST_NULL.
Request* active(Handle* handle) {
  if (mark_of(handle) == Mark::request) return static_cast<Request*>(handle);
  if (mark_of(handle) == Mark::null_request) return nullptr;
  refuse("a request is not one of this library's; an unused one must be MPI_REQUEST_NULL");
}

Requests listed(int count, Handle** handles) {
  if (count == 0) return {};
  return {&given(handles, "the requests"), scaled(count, 1)};
}

Status* status_at(Status* statuses, std::size_t index) {
  return statuses == nullptr ? nullptr : statuses + index;
}

bool is_done(Handle* handle) { return active(handle) == nullptr || active(handle)->test(); }

void complete(Handle*& handle, Status* status) {
  const std::unique_ptr<Request> request(active(handle));
  if (!request) return report({}, status);
  request->wait();
  report(request->status, status);
  handle = null_request();
  Group::release(request->group);
}

void complete_all(Requests requests, Status* statuses) {
  for (std::size_t i = 0; i < requests.size(); ++i) complete(requests[i], status_at(statuses, i));
}

// Completes up to `most` of those that are done, and returns how many; `undefined` if all are null.
int complete_some(Requests requests, int most, int* indices, Status* statuses) {
  if (std::ranges::none_of(requests, active)) return undefined;
  int completed = 0;
  for (std::size_t i = 0; i < requests.size() && completed < most; ++i) {
    if (active(requests[i]) == nullptr || !is_done(requests[i])) continue;
    (&given(indices, "the index"))[completed] = static_cast<int>(i);
    complete(requests[i], status_at(statuses, completed++));
  }
  return completed;
}

// It risks a receive of its own, on a tag that no last words have, and then answers that itself.
bool have_all_others_finalized() {
  static auto* const mutex = new std::mutex;
  const std::lock_guard lock(*mutex);
  constexpr int tag = 1;
  boltccl_request_t bait = nullptr;
  check(
      boltccl_receive(nullptr, 0, BOLTCCL_UINT8, any_source, tag, nullptr, job->last_words, &bait));
  int done = 0;
  const boltccl_result_t result = boltccl_wait_for(&bait, stall_seconds, &done, nullptr);
  if (result == BOLTCCL_PEER_CLOSED) return true;
  check(result);
  check(boltccl_send(nullptr, 0, BOLTCCL_UINT8, job->world->rank(), tag, job->last_words, nullptr));
  check(boltccl_wait(&bait, nullptr));
  return false;
}

// boltccl waits for one request at a time, so several are polled: in a spin at first, and then with
// naps that are short beside the wait so far. A poll never fails a receive from any source, so once
// nobody is left to send, each gets a real wait.
int await_some(Requests requests, int most, int* indices, Status* statuses) {
  using namespace std::chrono;
  if (std::ranges::count_if(requests, active) == 1) {
    active(*std::ranges::find_if(requests, active))->wait();
  }
  const auto start = steady_clock::now();
  nanoseconds next_look = look_interval;
  bool is_alone = false;
  while (true) {
    if (const int completed = complete_some(requests, most, indices, statuses)) return completed;
    if (std::exchange(is_alone, false)) {
      for (Handle* handle : requests) {
        if (active(handle) != nullptr && active(handle)->test(stall_seconds)) break;
      }
    }
    const nanoseconds waited = steady_clock::now() - start;
    if (waited > next_look) {
      next_look = waited + look_interval;
      is_alone = have_all_others_finalized();
    } else if (waited > 5ms) {
      std::this_thread::sleep_for(std::min<nanoseconds>(waited / 50, 1ms));
    }
  }
}

// The outcome of MPI_Waitany and MPI_Testany, where none was completed.
void report_none(int completed, int& index, Status* status) {
  if (completed != 1) index = undefined;
  if (completed == undefined) report({}, status);
}

struct FreedRequests {
  std::mutex mutex;
  std::deque<Handle*> oldest_first;
};

FreedRequests& freed_requests() {
  static auto* const freed = new FreedRequests;
  return *freed;
}

void leave_running(Request* request) {
  auto& [mutex, freed] = freed_requests();
  const std::lock_guard lock(mutex);
  freed.push_back(request);
  for (; !freed.empty() && is_done(freed.front()); freed.pop_front()) {
    complete(freed.front(), nullptr);
  }
}

}  // namespace

void complete_freed_requests() {
  auto& [mutex, freed] = freed_requests();
  const std::lock_guard lock(mutex);
  for (; !freed.empty(); freed.pop_front()) complete(freed.front(), nullptr);
}

BOLTCCL_EXPORT(int, MPI_Wait, Handle** request, Status* status) {
  return guard_in_job(__func__, [&] { complete(given(request, "the request"), status); });
}

BOLTCCL_EXPORT(int, MPI_Test, Handle** request, int* done, Status* status) {
  return guard_in_job(__func__, [&] {
    given(done, "the flag") = is_done(given(request, "the request")) ? 1 : 0;
    if (*done != 0) complete(*request, status);
  });
}

BOLTCCL_EXPORT(int, MPI_Waitall, int count, Handle** requests, Status* statuses) {
  return guard_in_job(__func__, [&] { complete_all(listed(count, requests), statuses); });
}

BOLTCCL_EXPORT(int, MPI_Testall, int count, Handle** requests, int* done, Status* statuses) {
  return guard_in_job(__func__, [&] {
    given(done, "the flag") = std::ranges::all_of(listed(count, requests), is_done) ? 1 : 0;
    if (*done != 0) complete_all(listed(count, requests), statuses);
  });
}

BOLTCCL_EXPORT(int, MPI_Waitany, int count, Handle** requests, int* index, Status* status) {
  return guard_in_job(__func__, [&] {
    const int completed = await_some(listed(count, requests), 1, index, status);
    report_none(completed, given(index, "the index"), status);
  });
}

BOLTCCL_EXPORT(int, MPI_Testany, int count, Handle** requests, int* index, int* done,
               Status* status) {
  return guard_in_job(__func__, [&] {
    const int completed = complete_some(listed(count, requests), 1, index, status);
    report_none(completed, given(index, "the index"), status);
    given(done, "the flag") = completed == 0 ? 0 : 1;
  });
}

BOLTCCL_EXPORT(int, MPI_Waitsome, int count, Handle** requests, int* completed, int* indices,
               Status* statuses) {
  return guard_in_job(__func__, [&] {
    given(completed, "the count") = await_some(listed(count, requests), count, indices, statuses);
  });
}

BOLTCCL_EXPORT(int, MPI_Testsome, int count, Handle** requests, int* completed, int* indices,
               Status* statuses) {
  return guard_in_job(__func__, [&] {
    given(completed, "the count") =
        complete_some(listed(count, requests), count, indices, statuses);
  });
}

BOLTCCL_EXPORT(int, MPI_Request_get_status, Handle* request, int* done, Status* status) {
  return guard_in_job(__func__, [&] {
    given(done, "the flag") = is_done(request) ? 1 : 0;
    if (*done != 0) report(active(request) ? active(request)->status : Status{}, status);
  });
}

BOLTCCL_EXPORT(int, MPI_Request_free, Handle** request) {
  return guard_in_job(__func__, [&] {
    Request* freed = active(given(request, "the request"));
    if (freed == nullptr) refuse("the request is MPI_REQUEST_NULL");
    *request = null_request();
    leave_running(freed);
  });
}

}  // namespace boltccl::mpi
