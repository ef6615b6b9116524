/* boltccl: collective communication over Thunderbolt RDMA, TCP and shared memory. The C ABI.
 *
 * Every call that moves data takes a request pointer last. With NULL the call blocks; otherwise it
 * returns at once and runs in the background until boltccl_wait or boltccl_test completes it.
 * Counts and offsets are in elements. See docs/api.md.
 */
#ifndef BOLTCCL_BOLTCCL_H
#define BOLTCCL_BOLTCCL_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#define BOLTCCL_VERSION_MAJOR 0
#define BOLTCCL_VERSION_MINOR 1
#define BOLTCCL_VERSION_PATCH 0

#define BOLTCCL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results ---- */

typedef int32_t boltccl_result_t;
enum {
  BOLTCCL_SUCCESS = 0,
  BOLTCCL_INVALID_ARGUMENT = 1, /* nothing was done; the communicator stays usable */
  BOLTCCL_INVALID_SETTING = 2,  /* a variable, config field or file is wrong or missing */
  BOLTCCL_SYSTEM_ERROR = 3,     /* the operating system refused something */
  BOLTCCL_TIMED_OUT = 4,        /* a rank did not turn up, or a call passed its deadline */
  BOLTCCL_PEER_LOST = 5,        /* a rank died or fell silent */
  BOLTCCL_PEER_CLOSED = 6,      /* the call needs a rank that has closed the communicator */
  BOLTCCL_LINK_FAILED = 7,      /* a link could not be opened, broke, or damaged a message */
  BOLTCCL_MISMATCH = 8,         /* ranks disagree on a call, a setting, the version or the key */
  BOLTCCL_TRUNCATED = 9,        /* a message was longer than the receive; its start was stored */
  BOLTCCL_ABORTED = 10,         /* a rank called boltccl_comm_abort */
  BOLTCCL_INTERNAL_ERROR = 11
};

BOLTCCL_API const char* boltccl_version(void);
BOLTCCL_API const char* boltccl_result_name(boltccl_result_t result);
/* The full message of this thread's last failed call, valid until its next failure. */
BOLTCCL_API const char* boltccl_last_error(void);

/* ---- Element types and operations ---- */

typedef int32_t boltccl_type_t;
enum {
  BOLTCCL_BOOL = 0,
  BOLTCCL_INT8 = 1,
  BOLTCCL_UINT8 = 2,
  BOLTCCL_INT16 = 3,
  BOLTCCL_UINT16 = 4,
  BOLTCCL_INT32 = 5,
  BOLTCCL_UINT32 = 6,
  BOLTCCL_INT64 = 7,
  BOLTCCL_UINT64 = 8,
  BOLTCCL_FLOAT8_E4M3 = 9,
  BOLTCCL_FLOAT8_E5M2 = 10,
  BOLTCCL_FLOAT16 = 11,
  BOLTCCL_BFLOAT16 = 12,
  BOLTCCL_FLOAT32 = 13,
  BOLTCCL_FLOAT64 = 14,
  BOLTCCL_COMPLEX64 = 15,
  BOLTCCL_TYPE_COUNT = 16
};

/* One of the values below, or a handle from boltccl_op_create. */
typedef int32_t boltccl_op_t;
enum {
  BOLTCCL_SUM = 0,
  BOLTCCL_PRODUCT = 1,
  BOLTCCL_MIN = 2,
  BOLTCCL_MAX = 3,
  BOLTCCL_AVERAGE = 4,
  BOLTCCL_OP_COUNT = 5
};

/* Bytes in one element, or 0 for an unknown type. */
BOLTCCL_API size_t boltccl_type_size(boltccl_type_t type);
/* "float32", "sum" and so on, or NULL for an unknown value. */
BOLTCCL_API const char* boltccl_type_name(boltccl_type_t type);
BOLTCCL_API const char* boltccl_op_name(boltccl_op_t op);

/* ---- Start-up ---- */

typedef struct boltccl_comm* boltccl_comm_t;
typedef struct boltccl_request* boltccl_request_t;

enum { BOLTCCL_MAX_RANKS = 256, BOLTCCL_UNIQUE_ID_BYTES = 256 };

/* Where to meet, and the job's secret key. Plain bytes: copy it to every rank by any means. */
typedef struct {
  unsigned char bytes[BOLTCCL_UNIQUE_ID_BYTES];
} boltccl_unique_id_t;

/* A field left at NULL or 0 takes its BOLTCCL_ variable, or else its default (docs/settings.md). */
typedef struct {
  size_t size; /* sizeof(boltccl_config_t), so that later versions can add fields */
  const char* transport;
  const char* algorithm;
  const char* hostfile;
  double timeout;
  double startup_timeout;
} boltccl_config_t;
#define BOLTCCL_CONFIG_INIT {sizeof(boltccl_config_t), NULL, NULL, NULL, 0, 0}

/* Stores every rank's `bytes` bytes in `all`, in rank order. Returns 0 on success. */
typedef int (*boltccl_all_gather_fn)(const void* mine, void* all, size_t bytes, void* context);

/* Where the ranks may be. For BOLTCCL_THIS_HOST, nothing listens beyond loopback. */
typedef int32_t boltccl_reach_t;
enum { BOLTCCL_THIS_HOST = 0, BOLTCCL_ANY_HOST = 1 };

/* Makes an id that serves one start-up. This process must live until that is over. */
BOLTCCL_API boltccl_result_t boltccl_get_unique_id(boltccl_unique_id_t* id, boltccl_reach_t reach);

/* Each returns when all ranks have joined, in any order. `config` may be NULL. */
BOLTCCL_API boltccl_result_t boltccl_comm_init_rank(boltccl_comm_t* comm, int size,
                                                    const boltccl_unique_id_t* id, int rank,
                                                    const boltccl_config_t* config);
/* Under boltccl run, mpirun, torchrun or mlx.launch, or with the BOLTCCL_ variables set. */
BOLTCCL_API boltccl_result_t boltccl_comm_init_env(boltccl_comm_t* comm,
                                                   const boltccl_config_t* config);
BOLTCCL_API boltccl_result_t boltccl_comm_init_callback(boltccl_comm_t* comm, int size, int rank,
                                                        boltccl_all_gather_fn all_gather,
                                                        void* context,
                                                        const boltccl_config_t* config);

/* ---- Communicators ---- */

enum { BOLTCCL_NO_COLOR = -1 };

/* Collective. Ranks of one color form a group, ordered by key and then by their old rank.
 * BOLTCCL_NO_COLOR gives NULL. The new communicator shares the links of `comm` and may outlive it.
 */
BOLTCCL_API boltccl_result_t boltccl_comm_split(boltccl_comm_t comm, int color, int key,
                                                boltccl_comm_t* group);
BOLTCCL_API boltccl_result_t boltccl_comm_duplicate(boltccl_comm_t comm, boltccl_comm_t* copy);

/* Collective among the survivors of a failure. Makes a communicator of the ranks that are alive and
 * call this too, in their old order, without the cables that were lost. `comm` fails if it has not
 * yet, and must still be destroyed. `old_ranks`, unless NULL, has room for the size of `comm`, and
 * gets the old rank of each new one. */
BOLTCCL_API boltccl_result_t boltccl_comm_shrink(boltccl_comm_t comm, boltccl_comm_t* survivors,
                                                 int* old_ranks);

/* From now on, a blocking call or boltccl_wait that has waited this long fails the communicator
 * with BOLTCCL_TIMED_OUT. With 0, the default, it waits for as long as its peers are alive. */
BOLTCCL_API boltccl_result_t boltccl_comm_set_deadline(boltccl_comm_t comm, double seconds);

/* For Ctrl-C in an interpreter. A thread that has been blocked for 50 ms in any call, start-up too,
 * calls `check` that often, with no lock held. If it returns non-zero, the call and its
 * communicator fail with BOLTCCL_ABORTED. There is one check for the process; set it before the
 * first call. */
typedef int (*boltccl_interrupt_fn)(void* context);
BOLTCCL_API void boltccl_set_interrupt_check(boltccl_interrupt_fn check, void* context);

/* Fails every pending and later call on every rank. Any thread may call it; destroy still follows.
 */
BOLTCCL_API boltccl_result_t boltccl_comm_abort(boltccl_comm_t comm);
/* Delivers what was sent and frees the communicator. Calls still pending abort it. */
BOLTCCL_API boltccl_result_t boltccl_comm_destroy(boltccl_comm_t comm);

BOLTCCL_API boltccl_result_t boltccl_comm_rank(boltccl_comm_t comm, int* rank);
BOLTCCL_API boltccl_result_t boltccl_comm_size(boltccl_comm_t comm, int* size);
/* The transport that leads to `peer`, such as "shm". The text lives as long as `comm`. */
BOLTCCL_API boltccl_result_t boltccl_comm_transport(boltccl_comm_t comm, int peer,
                                                    const char** name);
/* The links and the cost model's choice for each size, as text that lives as long as `comm`. */
BOLTCCL_API boltccl_result_t boltccl_comm_describe(boltccl_comm_t comm, const char** text);

/* Totals for the link to one peer, over all communicators that share it. */
typedef struct {
  uint64_t bytes_sent;
  uint64_t bytes_received;
  uint64_t messages_sent;
  uint64_t messages_received;
  double seconds_waited; /* by blocked calls, for this peer; waits under about 1 us are left out */
} boltccl_link_counters_t;
BOLTCCL_API boltccl_result_t boltccl_comm_counters(boltccl_comm_t comm, int peer,
                                                   boltccl_link_counters_t* counters);
/* Asks each rank which call it is in, whom it is waiting for, and what it did last. Any thread may
 * ask, also during a stall or after a failure, and the other ranks need do nothing. It takes at
 * most a second. The text lives until this thread asks again. */
BOLTCCL_API boltccl_result_t boltccl_comm_report(boltccl_comm_t comm, const char** text);

/* ---- User operations ---- */

/* Sets accumulated[i] = accumulated[i] OP next[i] for `count` elements; operands come in rank
 * order. It may run on any thread, and must not call boltccl. */
typedef void (*boltccl_reduce_fn)(void* accumulated, const void* next, size_t count,
                                  boltccl_type_t type, void* context);

/* `width` consecutive elements form one value and are never passed apart; usually it is 1. */
BOLTCCL_API boltccl_result_t boltccl_op_create(boltccl_comm_t comm, boltccl_reduce_fn function,
                                               void* context, size_t width, boltccl_op_t* op);
BOLTCCL_API boltccl_result_t boltccl_op_destroy(boltccl_comm_t comm, boltccl_op_t op);

/* ---- Collectives ----
 *
 * All ranks make the same calls in the same order. A call is in place when the two buffers are the
 * same, or when the smaller is this rank's block of the larger; any other overlap is an error.
 * A buffer that only the root uses may be NULL elsewhere. In the uneven (_v) forms, `counts` and
 * `offsets` have an entry for each rank, and NULL offsets mean that the blocks are packed.
 */

BOLTCCL_API boltccl_result_t boltccl_all_reduce(const void* input, void* output, size_t count,
                                                boltccl_type_t type, boltccl_op_t op,
                                                boltccl_comm_t comm, boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_reduce(const void* input, void* output, size_t count,
                                            boltccl_type_t type, boltccl_op_t op, int root,
                                            boltccl_comm_t comm, boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_broadcast(const void* input, void* output, size_t count,
                                               boltccl_type_t type, int root, boltccl_comm_t comm,
                                               boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_barrier(boltccl_comm_t comm, boltccl_request_t* request);

/* In these, `count` is the length of one rank's block. */
BOLTCCL_API boltccl_result_t boltccl_all_gather(const void* input, void* output, size_t count,
                                                boltccl_type_t type, boltccl_comm_t comm,
                                                boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_reduce_scatter(const void* input, void* output, size_t count,
                                                    boltccl_type_t type, boltccl_op_t op,
                                                    boltccl_comm_t comm,
                                                    boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_all_to_all(const void* input, void* output, size_t count,
                                                boltccl_type_t type, boltccl_comm_t comm,
                                                boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_gather(const void* input, void* output, size_t count,
                                            boltccl_type_t type, int root, boltccl_comm_t comm,
                                            boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_scatter(const void* input, void* output, size_t count,
                                             boltccl_type_t type, int root, boltccl_comm_t comm,
                                             boltccl_request_t* request);

BOLTCCL_API boltccl_result_t boltccl_all_gather_v(const void* input, void* output,
                                                  const size_t* counts, const size_t* offsets,
                                                  boltccl_type_t type, boltccl_comm_t comm,
                                                  boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_reduce_scatter_v(const void* input, void* output,
                                                      const size_t* counts, const size_t* offsets,
                                                      boltccl_type_t type, boltccl_op_t op,
                                                      boltccl_comm_t comm,
                                                      boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_all_to_all_v(const void* input, const size_t* input_counts,
                                                  const size_t* input_offsets, void* output,
                                                  const size_t* output_counts,
                                                  const size_t* output_offsets, boltccl_type_t type,
                                                  boltccl_comm_t comm, boltccl_request_t* request);
/* `count` is this rank's own block; only the root reads `counts` and `offsets`. */
BOLTCCL_API boltccl_result_t boltccl_gather_v(const void* input, size_t count, void* output,
                                              const size_t* counts, const size_t* offsets,
                                              boltccl_type_t type, int root, boltccl_comm_t comm,
                                              boltccl_request_t* request);
BOLTCCL_API boltccl_result_t boltccl_scatter_v(const void* input, const size_t* counts,
                                               const size_t* offsets, void* output, size_t count,
                                               boltccl_type_t type, int root, boltccl_comm_t comm,
                                               boltccl_request_t* request);

/* ---- Compression ---- */

/* How floats cross the wire. docs/numerics.md gives the error bounds. */
typedef int32_t boltccl_compression_t;
enum {
  BOLTCCL_COMPRESS_NONE = 0,
  BOLTCCL_COMPRESS_BF16 = 1,
  BOLTCCL_COMPRESS_INT8 = 2, /* with a scale for each 64 elements */
  BOLTCCL_COMPRESSION_COUNT = 3
};

/* "none", "bf16" or "int8", or NULL for an unknown value. */
BOLTCCL_API const char* boltccl_compression_name(boltccl_compression_t compression);

/* A lossy sum or average of floats, folded in fp32. Every rank gets the same bits. Where the type
 * is no wider than its compressed form, the call is exact. */
BOLTCCL_API boltccl_result_t boltccl_all_reduce_compressed(
    const void* input, void* output, size_t count, boltccl_type_t type, boltccl_op_t op,
    boltccl_compression_t compression, boltccl_comm_t comm, boltccl_request_t* request);

/* ---- Gates ----
 *
 * A gate ties a collective to words in the caller's memory, so that it can be queued before a GPU
 * has written its input. Any pointer may be NULL. The words stay in use until the call is done.
 */

typedef struct {
  const uint64_t* start; /* the call starts once this is at least `start_value` */
  uint64_t start_value;
  uint64_t* end; /* is set to `end_value` when the call ends, on failure too */
  uint64_t end_value;
  boltccl_result_t* result; /* is set just before `end` */
} boltccl_gate_t;

/* Gates the next collective on `comm`. If that call is refused, the communicator fails. */
BOLTCCL_API boltccl_result_t boltccl_gate_next(boltccl_comm_t comm, const boltccl_gate_t* gate);

/* ---- Point to point ---- */

enum { BOLTCCL_ANY_SOURCE = -1, BOLTCCL_ANY_TAG = -1 };

/* What a receive matched. */
typedef struct {
  int source;
  int tag;
  size_t bytes;
} boltccl_status_t;

/* Tags are not negative. Messages from one rank are matched in the order in which it sent them. */
BOLTCCL_API boltccl_result_t boltccl_send(const void* input, size_t count, boltccl_type_t type,
                                          int peer, int tag, boltccl_comm_t comm,
                                          boltccl_request_t* request);
/* Accepts up to `count` elements. `status` may be NULL; with a request, wait or test reports it. */
BOLTCCL_API boltccl_result_t boltccl_receive(void* output, size_t count, boltccl_type_t type,
                                             int source, int tag, boltccl_status_t* status,
                                             boltccl_comm_t comm, boltccl_request_t* request);
/* A send and a receive that run together, so that an exchange of any size cannot deadlock. */
BOLTCCL_API boltccl_result_t boltccl_send_receive(const void* input, size_t input_count, int peer,
                                                  int send_tag, void* output, size_t output_count,
                                                  int source, int receive_tag, boltccl_type_t type,
                                                  boltccl_status_t* status, boltccl_comm_t comm,
                                                  boltccl_request_t* request);

/* ---- Requests ----
 *
 * Completing a request frees it, sets it to NULL and returns the call's result. A NULL request
 * counts as complete. `status` may be NULL.
 */

BOLTCCL_API boltccl_result_t boltccl_wait(boltccl_request_t* request, boltccl_status_t* status);
BOLTCCL_API boltccl_result_t boltccl_test(boltccl_request_t* request, int* done,
                                          boltccl_status_t* status);
/* As boltccl_test, but waits up to `seconds` first. Running out of time is no failure. */
BOLTCCL_API boltccl_result_t boltccl_wait_for(boltccl_request_t* request, double seconds, int* done,
                                              boltccl_status_t* status);

/* Runs on whichever thread ends the call, with no lock held; boltccl_last_error has the message of
 * a failure. It may start non-blocking calls, but must not wait or destroy a communicator. */
typedef void (*boltccl_done_fn)(boltccl_result_t result, const boltccl_status_t* status,
                                void* context);
/* Completes the request in the background, and sets it to NULL now. `function` is called exactly
 * once: at once if the call is done, and at the latest while its communicator is destroyed. */
BOLTCCL_API boltccl_result_t boltccl_when_done(boltccl_request_t* request, boltccl_done_fn function,
                                               void* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
