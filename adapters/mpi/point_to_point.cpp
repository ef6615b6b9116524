#include <climits>
#include <vector>

#include "mpi/entry.hpp"
#include "mpi/request.hpp"

namespace boltccl::mpi {
namespace {

static_assert(any_source == BOLTCCL_ANY_SOURCE && any_tag == BOLTCCL_ANY_TAG);

constexpr Status from_nobody{.source = proc_null};

// The arguments of a send or a receive, checked.
template <class Void>
struct Message {
  Message(Void* buffer, int count, const Datatype* type, int other_rank, int message_tag)
      : data(memory(buffer)), bytes(bytes_in(count, type)), peer(other_rank), tag(message_tag) {}

  Void* data;
  std::size_t bytes;
  int peer;
  int tag;
};
using Outgoing = Message<const void>;
using Incoming = Message<void>;

void send(const Outgoing& out, const Group& group, boltccl_request_t* request) {
  if (out.peer == proc_null) return;
  check(
      boltccl_send(out.data, out.bytes, BOLTCCL_UINT8, out.peer, out.tag, group.handle(), request));
}

Status receive(const Incoming& in, const Group& group, boltccl_request_t* request) {
  if (in.peer == proc_null) return from_nobody;
  boltccl_status_t message{};
  check(boltccl_receive(in.data, in.bytes, BOLTCCL_UINT8, in.peer, in.tag, &message, group.handle(),
                        request));
  return status_of(message);
}

Status exchange(const Outgoing& out, const Incoming& in, const Group& group) {
  if (out.peer == proc_null || in.peer == proc_null) {
    send(out, group, nullptr);
    return receive(in, group, nullptr);
  }
  boltccl_status_t message{};
  check(boltccl_send_receive(out.data, out.bytes, out.peer, out.tag, in.data, in.bytes, in.peer,
                             in.tag, BOLTCCL_UINT8, &message, group.handle(), nullptr));
  return status_of(message);
}

}  // namespace

// A ready send only promises that the receive is posted, so a standard one serves.
#define BOLTCCL_SEND(blocking, immediate)                                                          \
  BOLTCCL_EXPORT(int, blocking, const void* input, int count, const Datatype* type, int peer,      \
                 int tag, const Comm* comm) {                                                      \
    return guard_in_job(__func__,                                                                  \
                        [&] { send({input, count, type, peer, tag}, *group_of(comm), nullptr); }); \
  }                                                                                                \
  BOLTCCL_EXPORT(int, immediate, const void* input, int count, const Datatype* type, int peer,     \
                 int tag, const Comm* comm, Handle** handle) {                                     \
    return guard_in_job(__func__, [&] {                                                            \
      Request& request = Request::issue(group_of(comm), handle);                                   \
      send({input, count, type, peer, tag}, *request.group, &request.pending);                     \
    });                                                                                            \
  }
BOLTCCL_SEND(MPI_Send, MPI_Isend)
BOLTCCL_SEND(MPI_Rsend, MPI_Irsend)

BOLTCCL_EXPORT(int, MPI_Recv, void* output, int count, const Datatype* type, int source, int tag,
               const Comm* comm, Status* status) {
  return guard_in_job(__func__, [&] {
    report(receive({output, count, type, source, tag}, *group_of(comm), nullptr), status);
  });
}

BOLTCCL_EXPORT(int, MPI_Irecv, void* output, int count, const Datatype* type, int source, int tag,
               const Comm* comm, Handle** handle) {
  return guard_in_job(__func__, [&] {
    Request& request = Request::issue(group_of(comm), handle);
    request.receives = true;
    request.status = receive({output, count, type, source, tag}, *request.group, &request.pending);
  });
}

BOLTCCL_EXPORT(int, MPI_Sendrecv, const void* input, int input_count, const Datatype* input_type,
               int peer, int send_tag, void* output, int output_count, const Datatype* output_type,
               int source, int receive_tag, const Comm* comm, Status* status) {
  return guard_in_job(__func__, [&] {
    report(exchange({input, input_count, input_type, peer, send_tag},
                    {output, output_count, output_type, source, receive_tag}, *group_of(comm)),
           status);
  });
}

BOLTCCL_EXPORT(int, MPI_Sendrecv_replace, void* buffer, int count, const Datatype* type, int peer,
               int send_tag, int source, int receive_tag, const Comm* comm, Status* status) {
  return guard_in_job(__func__, [&] {
    const Incoming in(buffer, count, type, source, receive_tag);
    const std::byte* first = in.bytes == 0 ? nullptr : &given(memory(buffer), "the buffer");
    const std::vector<std::byte> copy(first, first + in.bytes);
    report(exchange({copy.data(), count, type, peer, send_tag}, in, *group_of(comm)), status);
  });
}

BOLTCCL_EXPORT(int, MPI_Get_count, const Status* status, const Datatype* type, int* count) {
  return guard(__func__, [&] {
    const std::size_t bytes = given(status, "the status").bytes;
    const std::size_t extent = checked(type).extent;
    const std::size_t items = extent == 0 ? 0 : bytes / extent;
    const bool is_whole = items * extent == bytes && items <= INT_MAX;
    given(count, "the count") = is_whole ? static_cast<int>(items) : undefined;
  });
}

}  // namespace boltccl::mpi
