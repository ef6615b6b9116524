#include "api/buffers.hpp"
#include "api/handles.hpp"

namespace boltccl::api {
namespace {

void check_peer(const boltccl_comm& comm, int peer, const char* name) {
  check_rank(peer, comm.size, name);
  if (comm.engine().group().pair(comm.rank, peer).transport.empty()) [[unlikely]] {
    fail(BOLTCCL_INVALID_ARGUMENT,
         "ranks {} and {} have no link: no cable joins them, and TCP is out of reach or forbidden "
         "by BOLTCCL_TRANSPORT",
         comm.rank, peer);
  }
}

void check_tag(int tag) {
  if (tag < 0) [[unlikely]]
    fail(BOLTCCL_INVALID_ARGUMENT, "the tag is {}, but cannot be negative", tag);
}

engine::SendPart make_send(const boltccl_comm& comm, const void* input, std::size_t count,
                           boltccl_type_t type, int peer, int tag) {
  const Extent extent(input, 0, bytes_in(count, element_bytes(type), "count"), "input");
  check_peer(comm, peer, "peer");
  check_tag(tag);
  return {.data = {static_cast<const std::byte*>(input), extent.bytes}, .peer = peer, .tag = tag};
}

engine::ReceivePart make_receive(const boltccl_comm& comm, void* output, std::size_t count,
                                 boltccl_type_t type, int source, int tag) {
  const Extent extent(output, 0, bytes_in(count, element_bytes(type), "count"), "output");
  if (source != BOLTCCL_ANY_SOURCE) check_peer(comm, source, "source");
  if (tag != BOLTCCL_ANY_TAG) check_tag(tag);
  return {.space = {static_cast<std::byte*>(output), extent.bytes}, .source = source, .tag = tag};
}

engine::SendPart& store(boltccl_request& request, const engine::SendPart& part) {
  return request.send = part;
}
engine::ReceivePart& store(boltccl_request& request, const engine::ReceivePart& part) {
  return request.receive = part;
}

void run(boltccl_comm& comm, std::size_t bytes, boltccl_status_t* status, boltccl_request_t* handle,
         auto... parts) {
  if (handle == nullptr) return run_blocking(comm, status, parts...);
  auto request = comm.requests->take(comm);
  boltccl_request& home = *request;
  *handle = run_in_background(std::move(request), bytes, store(home, parts)...);
}

}  // namespace
}  // namespace boltccl::api

using namespace boltccl::api;

boltccl_result_t boltccl_send(const void* input, size_t count, boltccl_type_t type, int peer,
                              int tag, boltccl_comm_t comm, boltccl_request_t* request) {
  return guard(__func__, [&] {
    if (request != nullptr) *request = nullptr;
    const auto send = make_send(given(comm, "comm"), input, count, type, peer, tag);
    run(*comm, send.data.size(), nullptr, request, send);
  });
}

boltccl_result_t boltccl_receive(void* output, size_t count, boltccl_type_t type, int source,
                                 int tag, boltccl_status_t* status, boltccl_comm_t comm,
                                 boltccl_request_t* request) {
  return guard(__func__, [&] {
    if (request != nullptr) *request = nullptr;
    const auto receive = make_receive(given(comm, "comm"), output, count, type, source, tag);
    run(*comm, receive.space.size(), status, request, receive);
  });
}

boltccl_result_t boltccl_send_receive(const void* input, size_t input_count, int peer, int send_tag,
                                      void* output, size_t output_count, int source,
                                      int receive_tag, boltccl_type_t type,
                                      boltccl_status_t* status, boltccl_comm_t comm,
                                      boltccl_request_t* request) {
  return guard(__func__, [&] {
    if (request != nullptr) *request = nullptr;
    const auto send = make_send(given(comm, "comm"), input, input_count, type, peer, send_tag);
    const auto receive = make_receive(*comm, output, output_count, type, source, receive_tag);
    if (Extent(input, 0, send.data.size(), "input")
            .overlaps({output, 0, receive.space.size(), "output"})) {
      boltccl::fail(BOLTCCL_INVALID_ARGUMENT, "the input and the output overlap");
    }
    run(*comm, send.data.size() + receive.space.size(), status, request, receive, send);
  });
}
