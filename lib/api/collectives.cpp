#include "api/arguments.hpp"

namespace {

using boltccl::api::Arguments;
using boltccl::collectives::Collective;
namespace api = boltccl::api;

std::size_t traffic_of(const boltccl::collectives::Call& call) {
  std::size_t bytes = call.bytes;
  for (const auto& block : call.input_blocks) bytes += block.bytes;
  for (const auto& block : call.output_blocks) bytes += block.bytes;
  return bytes;
}

[[gnu::noinline]] void run_with_request(boltccl_comm& comm, const Arguments& arguments,
                                        boltccl_request_t* handle) {
  if (handle != nullptr) *handle = nullptr;
  auto request = comm.requests->take(comm);
  boltccl::engine::CollectivePart& part = request->collective = {};
  if (arguments.uneven) {
    api::prepare_uneven(comm, arguments, *request);
  } else {
    api::prepare_even(comm, arguments, part);
  }
  if (handle != nullptr) {
    *handle = api::run_in_background(std::move(request), traffic_of(part.call), part);
  } else {
    api::run_blocking(comm, nullptr, part);
    api::RequestPool::give_back(std::move(request));
  }
}

boltccl_result_t run(const char* function, boltccl_comm_t comm, boltccl_request_t* request,
                     const Arguments& arguments) {
  return api::guard(function, [&] {
    api::given(comm, "comm");
    if (request != nullptr || arguments.uneven) return run_with_request(*comm, arguments, request);
    boltccl::engine::CollectivePart part;
    api::prepare_even(*comm, arguments, part);
    api::run_blocking(*comm, nullptr, part);
  });
}

}  // namespace

// Flattening gives the calls that a model makes most their own copy of the checks, specialised.

[[gnu::flatten]] boltccl_result_t boltccl_all_reduce(const void* input, void* output, size_t count,
                                                     boltccl_type_t type, boltccl_op_t op,
                                                     boltccl_comm_t comm,
                                                     boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::all_reduce, input, output, count, type, op});
}

boltccl_result_t boltccl_reduce(const void* input, void* output, size_t count, boltccl_type_t type,
                                boltccl_op_t op, int root, boltccl_comm_t comm,
                                boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::reduce, input, output, count, type, op, root});
}

[[gnu::flatten]] boltccl_result_t boltccl_broadcast(const void* input, void* output, size_t count,
                                                    boltccl_type_t type, int root,
                                                    boltccl_comm_t comm,
                                                    boltccl_request_t* request) {
  return run(__func__, comm, request,
             {Collective::broadcast, input, output, count, type, {}, root});
}

boltccl_result_t boltccl_barrier(boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request, {.collective = Collective::barrier, .count = 0});
}

[[gnu::flatten]] boltccl_result_t boltccl_all_gather(const void* input, void* output, size_t count,
                                                     boltccl_type_t type, boltccl_comm_t comm,
                                                     boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::all_gather, input, output, count, type});
}

[[gnu::flatten]] boltccl_result_t boltccl_reduce_scatter(const void* input, void* output,
                                                         size_t count, boltccl_type_t type,
                                                         boltccl_op_t op, boltccl_comm_t comm,
                                                         boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::reduce_scatter, input, output, count, type, op});
}

boltccl_result_t boltccl_all_to_all(const void* input, void* output, size_t count,
                                    boltccl_type_t type, boltccl_comm_t comm,
                                    boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::all_to_all, input, output, count, type});
}

boltccl_result_t boltccl_gather(const void* input, void* output, size_t count, boltccl_type_t type,
                                int root, boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::gather, input, output, count, type, {}, root});
}

boltccl_result_t boltccl_scatter(const void* input, void* output, size_t count, boltccl_type_t type,
                                 int root, boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request, {Collective::scatter, input, output, count, type, {}, root});
}

boltccl_result_t boltccl_all_gather_v(const void* input, void* output, const size_t* counts,
                                      const size_t* offsets, boltccl_type_t type,
                                      boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::all_gather,
              .input = input,
              .output = output,
              .type = type,
              .uneven = true,
              .output_blocks = {counts, offsets}});
}

boltccl_result_t boltccl_reduce_scatter_v(const void* input, void* output, const size_t* counts,
                                          const size_t* offsets, boltccl_type_t type,
                                          boltccl_op_t op, boltccl_comm_t comm,
                                          boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::reduce_scatter,
              .input = input,
              .output = output,
              .type = type,
              .op = op,
              .uneven = true,
              .input_blocks = {counts, offsets}});
}

boltccl_result_t boltccl_all_to_all_v(const void* input, const size_t* input_counts,
                                      const size_t* input_offsets, void* output,
                                      const size_t* output_counts, const size_t* output_offsets,
                                      boltccl_type_t type, boltccl_comm_t comm,
                                      boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::all_to_all,
              .input = input,
              .output = output,
              .type = type,
              .uneven = true,
              .input_blocks = {input_counts, input_offsets},
              .output_blocks = {output_counts, output_offsets}});
}

boltccl_result_t boltccl_gather_v(const void* input, size_t count, void* output,
                                  const size_t* counts, const size_t* offsets, boltccl_type_t type,
                                  int root, boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::gather,
              .input = input,
              .output = output,
              .count = count,
              .type = type,
              .root = root,
              .uneven = true,
              .output_blocks = {counts, offsets}});
}

boltccl_result_t boltccl_scatter_v(const void* input, const size_t* counts, const size_t* offsets,
                                   void* output, size_t count, boltccl_type_t type, int root,
                                   boltccl_comm_t comm, boltccl_request_t* request) {
  return run(__func__, comm, request,
             {.collective = Collective::scatter,
              .input = input,
              .output = output,
              .count = count,
              .type = type,
              .root = root,
              .uneven = true,
              .input_blocks = {counts, offsets}});
}
