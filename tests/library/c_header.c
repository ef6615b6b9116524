/* The C ABI, as a strict C99 program sees it. */
#include <boltccl/boltccl.h>

#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, const char* condition) {
  if (holds) return;
  ++failures;
  printf("expected %s; the last error is: %s\n", condition, boltccl_last_error());
}
#define CHECK(condition) check(condition, #condition)

static int gather_alone(const void* mine, void* all, size_t bytes, void* context) {
  (void)context;
  memcpy(all, mine, bytes); /* NOLINT(clang-analyzer-security.*): C99 has no other */
  return 0;
}

int main(void) {
  const boltccl_config_t config = BOLTCCL_CONFIG_INIT;
  const int32_t in[2] = {3, 4};
  int32_t out[2] = {0, 0};
  boltccl_comm_t comm = NULL;
  boltccl_request_t request = NULL;

  CHECK(boltccl_comm_init_callback(&comm, 1, 0, gather_alone, NULL, &config) == BOLTCCL_SUCCESS);
  CHECK(boltccl_all_reduce(in, out, 2, BOLTCCL_INT32, BOLTCCL_SUM, comm, &request) == 0);
  CHECK(boltccl_wait(&request, NULL) == BOLTCCL_SUCCESS && request == NULL);
  CHECK(out[0] == 3 && out[1] == 4);
  CHECK(boltccl_comm_destroy(comm) == BOLTCCL_SUCCESS);

  CHECK(boltccl_version()[0] == '0' + BOLTCCL_VERSION_MAJOR);
  CHECK(strcmp(boltccl_result_name(BOLTCCL_INTERNAL_ERROR), "internal error") == 0);
  CHECK(strcmp(boltccl_result_name(-1), "unknown result") == 0);
  CHECK(strcmp(boltccl_type_name(BOLTCCL_BFLOAT16), "bfloat16") == 0);
  CHECK(boltccl_type_size(BOLTCCL_COMPLEX64) == 8 && boltccl_type_size(-1) == 0);
  CHECK(boltccl_type_name(BOLTCCL_TYPE_COUNT) == NULL && boltccl_op_name(BOLTCCL_OP_COUNT) == NULL);
  return failures != 0;
}
