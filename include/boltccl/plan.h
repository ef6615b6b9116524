/* What a job would do, worked out without starting it. See `boltccl plan` in docs/transports.md. */
#ifndef BOLTCCL_PLAN_H
#define BOLTCCL_PLAN_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <boltccl/boltccl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread uses a plan at a time. The texts that it gives live as long as it does. */
typedef struct boltccl_plan* boltccl_plan_t;

typedef struct {
  const char* transport; /* "none" where the pair has no link */
  int fallback;          /* 1 if it stands in for a missing cable */
  int used;              /* 1 if collectives may use it */
  double latency;        /* seconds, one way */
  double rate;           /* bytes a second, each way */
} boltccl_plan_link_t;

typedef struct {
  const char* algorithm;
  size_t last_bytes; /* the largest size that has the same schedule, or SIZE_MAX */
  double seconds;    /* from a common start to the last rank's finish */
} boltccl_plan_call_t;

/* Reads `config` (which may be NULL) and the environment as start-up does, and refuses what
 * start-up would. A `size` of 0 takes the hostfile's. All ranks are on this machine if there is no
 * hostfile, or if `simulated` says that its hosts are only names. */
BOLTCCL_API boltccl_result_t boltccl_plan_create(boltccl_plan_t* plan, int size, int simulated,
                                                 const boltccl_config_t* config);
BOLTCCL_API void boltccl_plan_destroy(boltccl_plan_t plan);

BOLTCCL_API boltccl_result_t boltccl_plan_size(boltccl_plan_t plan, int* size);
/* As boltccl_comm_describe. */
BOLTCCL_API boltccl_result_t boltccl_plan_describe(boltccl_plan_t plan, const char** text);
BOLTCCL_API boltccl_result_t boltccl_plan_link(boltccl_plan_t plan, int rank, int peer,
                                               boltccl_plan_link_t* link);
/* `collective` is a name such as "all_reduce". `bytes` is one rank's block where it has blocks. */
BOLTCCL_API boltccl_result_t boltccl_plan_call(boltccl_plan_t plan, const char* collective,
                                               size_t bytes, int root, boltccl_plan_call_t* call);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
