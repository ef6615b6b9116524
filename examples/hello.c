/* Sums a number over all ranks, in C. Run it with: boltccl run -n 4 -- hello_c */
#include <boltccl/boltccl.h>

#include <stdio.h>

int main(void) {
  boltccl_comm_t world = NULL;
  int rank = 0;
  int32_t sum = 0;
  if (boltccl_comm_init_env(&world, NULL) || boltccl_comm_rank(world, &rank) ||
      boltccl_all_reduce(&rank, &sum, 1, BOLTCCL_INT32, BOLTCCL_SUM, world, NULL)) {
    fprintf(stderr, "%s\n", boltccl_last_error());
    return 1;
  }
  printf("rank %d: the ranks add up to %d\n", rank, sum);
  return boltccl_comm_destroy(world);
}
