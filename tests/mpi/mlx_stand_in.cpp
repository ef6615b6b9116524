#include "mlx_stand_in.hpp"

namespace stand_in {
namespace {

template <std::uint16_t (*narrow)(float)>
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void sum(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  add(left, right, *count, narrow);
}

}  // namespace

MPI_User_function* true_sum() { return sum<rounded>; }
MPI_User_function* truncating_sum() { return sum<truncated>; }

}  // namespace stand_in
