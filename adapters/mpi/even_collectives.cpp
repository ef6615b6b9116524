// The collectives in which every rank's block has the same length.
#include "mpi/collective.hpp"

namespace boltccl::mpi {

BOLTCCL_EXPORT(int, MPI_Barrier, const Comm* comm) {
  return guard_in_job(__func__, [&] { Collective(comm).run(boltccl_barrier); });
}

BOLTCCL_EXPORT(int, MPI_Ibarrier, const Comm* comm, Handle** handle) {
  return guard_in_job(__func__, [&] { Collective(comm, handle).run(boltccl_barrier); });
}

BOLTCCL_COLLECTIVE(MPI_Bcast, MPI_Ibcast, (buffer, count, type, root), void* buffer, int count,
                   const Datatype* type, int root) {
  call.run(boltccl_broadcast, buffer, memory(buffer), bytes_in(count, type), BOLTCCL_UINT8, root);
}

BOLTCCL_COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, (input, output, count, type, op),
                   const void* input, void* output, int count, const Datatype* type, const Op* op) {
  const Reduction how = call.reduction(type, op);
  call.run(boltccl_all_reduce, is_in_place(input) ? output : input, memory(output),
           scaled(count, how.elements), how.type, how.op);
}

BOLTCCL_COLLECTIVE(MPI_Reduce, MPI_Ireduce, (input, output, count, type, op, root),
                   const void* input, void* output, int count, const Datatype* type, const Op* op,
                   int root) {
  const Reduction how = call.reduction(type, op);
  const bool is_root = call.rank() == root;
  call.run(boltccl_reduce, is_root && is_in_place(input) ? output : memory(input),
           is_root ? memory(output) : nullptr, scaled(count, how.elements), how.type, how.op, root);
}

// In place, boltccl leaves the result in this rank's block, and MPI wants it at the start.
BOLTCCL_COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block,
                   (input, output, count, type, op), const void* input, void* output, int count,
                   const Datatype* type, const Op* op) {
  const Reduction how = call.reduction(type, op);
  const std::size_t bytes = bytes_in(count, type);
  const bool in_place = is_in_place(input);
  std::byte* result = memory(output) + (in_place ? call.rank() * bytes : 0);
  call.run(boltccl_reduce_scatter, in_place ? output : input, result, scaled(count, how.elements),
           how.type, how.op);
  if (result != output) call.afterwards({output, result, bytes});
}

BOLTCCL_COLLECTIVE(MPI_Allgather, MPI_Iallgather,
                   (input, input_count, input_type, output, output_count, output_type),
                   const void* input, int input_count, const Datatype* input_type, void* output,
                   int output_count, const Datatype* output_type) {
  const std::size_t bytes = bytes_in(output_count, output_type);
  input = own_block(input, input_count, input_type, memory(output) + call.rank() * bytes, bytes);
  call.run(boltccl_all_gather, input, output, bytes, BOLTCCL_UINT8);
}

BOLTCCL_COLLECTIVE(MPI_Alltoall, MPI_Ialltoall,
                   (input, input_count, input_type, output, output_count, output_type),
                   const void* input, int input_count, const Datatype* input_type, void* output,
                   int output_count, const Datatype* output_type) {
  const std::size_t bytes = bytes_in(output_count, output_type);
  input = own_block(input, input_count, input_type, memory(output), bytes);
  call.run(boltccl_all_to_all, input, output, bytes, BOLTCCL_UINT8);
}

BOLTCCL_COLLECTIVE(MPI_Gather, MPI_Igather,
                   (input, input_count, input_type, output, output_count, output_type, root),
                   const void* input, int input_count, const Datatype* input_type, void* output,
                   int output_count, const Datatype* output_type, int root) {
  if (call.rank() != root) {
    return call.run(boltccl_gather, memory(input), nullptr, bytes_in(input_count, input_type),
                    BOLTCCL_UINT8, root);
  }
  const std::size_t bytes = bytes_in(output_count, output_type);
  input = own_block(input, input_count, input_type, memory(output) + root * bytes, bytes);
  call.run(boltccl_gather, input, output, bytes, BOLTCCL_UINT8, root);
}

BOLTCCL_COLLECTIVE(MPI_Scatter, MPI_Iscatter,
                   (input, input_count, input_type, output, output_count, output_type, root),
                   const void* input, int input_count, const Datatype* input_type, void* output,
                   int output_count, const Datatype* output_type, int root) {
  if (call.rank() != root) {
    return call.run(boltccl_scatter, nullptr, memory(output), bytes_in(output_count, output_type),
                    BOLTCCL_UINT8, root);
  }
  const std::size_t bytes = bytes_in(input_count, input_type);
  output = own_block(output, output_count, output_type, memory(input) + root * bytes, bytes);
  call.run(boltccl_scatter, input, output, bytes, BOLTCCL_UINT8, root);
}

}  // namespace boltccl::mpi
