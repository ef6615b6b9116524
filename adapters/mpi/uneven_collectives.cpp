// The collectives in which each rank's block has its own length and place.
#include "mpi/collective.hpp"

namespace boltccl::mpi {
namespace {

using Sizes = std::array<std::size_t, BOLTCCL_MAX_RANKS>;

// The blocks of a buffer, in bytes. MPI's displacements may be negative and boltccl's offsets may
// not, so `base` is where the lowest block begins.
struct Layout {
  // With one datatype, whose extent is the unit of the displacements.
  Layout(const Collective& call, const void* buffer, const int* counts, const int* displacements,
         const Datatype* type)
      : Layout(call, buffer, counts, displacements, committed(type).extent,
               [type](int /*rank*/) { return type; }) {}

  // With a datatype for each rank, and displacements in bytes.
  Layout(const Collective& call, const void* buffer, const int* counts, const int* displacements,
         const Datatype* const* types)
      : Layout(call, buffer, counts, displacements, 1,
               [first = &given(types, "the datatypes")](int rank) { return first[rank]; }) {}

  [[nodiscard]] std::byte* block(int rank) const { return base + offsets[rank]; }

  std::byte* base;
  Sizes bytes;
  Sizes offsets;

 private:
  Layout(const Collective& call, const void* buffer, const int* counts, const int* displacements,
         std::size_t unit, auto type_for) {
    given(counts, "the counts");
    given(displacements, "the displacements");
    std::ptrdiff_t lowest = 0;
    for (int rank = 0; rank < call.size(); ++rank) {
      bytes[rank] = bytes_in(counts[rank], type_for(rank));
      if (bytes[rank] != 0) lowest = std::min<std::ptrdiff_t>(lowest, displacements[rank]);
    }
    for (int rank = 0; rank < call.size(); ++rank) {
      offsets[rank] = bytes[rank] == 0 ? 0 : (displacements[rank] - lowest) * unit;
    }
    base = const_cast<std::byte*>(memory(buffer)) + lowest * static_cast<std::ptrdiff_t>(unit);
  }
};

// `Types` is one datatype, or a list of them.
template <class Types>
void all_to_all(const Collective& call, const void* input, const int* input_counts,
                const int* input_places, Types input_types, void* output, const int* output_counts,
                const int* output_places, Types output_types) {
  const Layout out(call, output, output_counts, output_places, output_types);
  const auto run = [&](const Layout& in) {
    call.run(boltccl_all_to_all_v, in.base, in.bytes.data(), in.offsets.data(), out.base,
             out.bytes.data(), out.offsets.data(), BOLTCCL_UINT8);
  };
  if (is_in_place(input)) return run(out);
  run({call, input, input_counts, input_places, input_types});
}

}  // namespace

BOLTCCL_COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv,
                   (input, input_count, input_type, output, counts, places, type),
                   const void* input, int input_count, const Datatype* input_type, void* output,
                   const int* counts, const int* places, const Datatype* type) {
  const Layout out(call, output, counts, places, type);
  input = own_block(input, input_count, input_type, out.block(call.rank()), out.bytes[call.rank()]);
  call.run(boltccl_all_gather_v, input, out.base, out.bytes.data(), out.offsets.data(),
           BOLTCCL_UINT8);
}

BOLTCCL_COLLECTIVE(MPI_Gatherv, MPI_Igatherv,
                   (input, input_count, input_type, output, counts, places, type, root),
                   const void* input, int input_count, const Datatype* input_type, void* output,
                   const int* counts, const int* places, const Datatype* type, int root) {
  if (call.rank() != root) {
    return call.run(boltccl_gather_v, memory(input), bytes_in(input_count, input_type), nullptr,
                    nullptr, nullptr, BOLTCCL_UINT8, root);
  }
  const Layout out(call, output, counts, places, type);
  input = own_block(input, input_count, input_type, out.block(root), out.bytes[root]);
  call.run(boltccl_gather_v, input, out.bytes[root], out.base, out.bytes.data(), out.offsets.data(),
           BOLTCCL_UINT8, root);
}

BOLTCCL_COLLECTIVE(MPI_Scatterv, MPI_Iscatterv,
                   (input, counts, places, type, output, output_count, output_type, root),
                   const void* input, const int* counts, const int* places, const Datatype* type,
                   void* output, int output_count, const Datatype* output_type, int root) {
  if (call.rank() != root) {
    return call.run(boltccl_scatter_v, nullptr, nullptr, nullptr, memory(output),
                    bytes_in(output_count, output_type), BOLTCCL_UINT8, root);
  }
  Layout in(call, input, counts, places, type);
  if (is_in_place(output)) in.bytes[root] = 0;  // so that other ranks' blocks may overlap it
  output = own_block(output, output_count, output_type, in.block(root), in.bytes[root]);
  call.run(boltccl_scatter_v, in.base, in.bytes.data(), in.offsets.data(), output, in.bytes[root],
           BOLTCCL_UINT8, root);
}

BOLTCCL_COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv,
                   (input, input_counts, input_places, input_type, output, counts, places, type),
                   const void* input, const int* input_counts, const int* input_places,
                   const Datatype* input_type, void* output, const int* counts, const int* places,
                   const Datatype* type) {
  all_to_all(call, input, input_counts, input_places, input_type, output, counts, places, type);
}

BOLTCCL_COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw,
                   (input, input_counts, input_places, input_types, output, counts, places, types),
                   const void* input, const int* input_counts, const int* input_places,
                   const Datatype* const* input_types, void* output, const int* counts,
                   const int* places, const Datatype* const* types) {
  all_to_all(call, input, input_counts, input_places, input_types, output, counts, places, types);
}

// In place, the result moves to the start as it does for MPI_Reduce_scatter_block.
BOLTCCL_COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, (input, output, counts, type, op),
                   const void* input, void* output, const int* counts, const Datatype* type,
                   const Op* op) {
  const Reduction how = call.reduction(type, op);
  const bool in_place = is_in_place(input);
  std::byte* result = memory(output);
  given(counts, "the counts");
  Sizes elements;
  for (int rank = 0; rank < call.size(); ++rank) {
    elements[rank] = scaled(counts[rank], how.elements);
    if (in_place && rank < call.rank()) result += bytes_in(counts[rank], type);
  }
  call.run(boltccl_reduce_scatter_v, in_place ? output : input, result, elements.data(), nullptr,
           how.type, how.op);
  if (result != output) call.afterwards({output, result, bytes_in(counts[call.rank()], type)});
}

}  // namespace boltccl::mpi
