/* Tests one Thunderbolt cable, without putting a communicator at risk. See docs/thunderbolt.md. */
#ifndef BOLTCCL_PROBE_H
#define BOLTCCL_PROBE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */
#include <boltccl/boltccl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What one end saw of a fault. An end whose own part went well has none. */
typedef enum {
  BOLTCCL_SYMPTOM_NONE = 0,
  BOLTCCL_SYMPTOM_UNUSABLE = 1,    /* its port is down, or its device is missing or refuses */
  BOLTCCL_SYMPTOM_UNREACHABLE = 2, /* its port is up, but the peer's is not at the other end */
  BOLTCCL_SYMPTOM_SILENCE = 3,     /* nothing arrives */
  BOLTCCL_SYMPTOM_DAMAGE = 4,      /* messages arrive altered, or with gaps */
  BOLTCCL_SYMPTOM_UNPLUGGED = 5    /* its port went down during the probe */
} boltccl_symptom_t;

#define BOLTCCL_PROBE_CURVE_POINTS 8
#define BOLTCCL_PROBE_CURVE_BYTES(point) ((uint64_t)256 << 2 * (point))

/* Start from BOLTCCL_PROBE_INIT. Figures stay 0 for the steps that a probe did not reach. */
typedef struct {
  size_t size; /* sizeof(boltccl_probe_t), so that later versions can add fields */

  /* Set by the caller, alike at both ends. */
  uint32_t tag; /* tells apart probes that run at once between the same two ranks */
  uint32_t round_trips;
  uint64_t stream_bytes; /* each way */
  uint32_t curve_trips;  /* round trips for each point of the curve */
  double timeout;        /* seconds of silence that end the probe; 0 for BOLTCCL_TIMEOUT */
  double longest_step; /* seconds after which a stream or a run of round trips is cut short, so that
                          a crawling cable still gets its figures; 0 for no limit */

  /* Optional, and each end's own. `watch` is called on the caller's thread, every few milliseconds
   * while the link is open. `progress` rises as long as the probe gets anywhere. A result other
   * than 0 cancels the probe at both ends. */
  int (*watch)(void* context, uint64_t progress);
  void* context;

  /* Set by the probe. */
  double latency;   /* seconds one way: half the median round trip of 8 bytes */
  double send_rate; /* bytes a second, until the peer had checked the last of them */
  double receive_rate;
  double send_ceiling; /* a rate that the wire was seen not to exceed, which a busy processor can
                          raise but not lower; 0 if no send was ever seen waiting */
  double curve[BOLTCCL_PROBE_CURVE_POINTS]; /* seconds one way: half the best round trip, at the
                                               lower rank */
  int32_t symptom;                          /* a boltccl_symptom_t */
  uint32_t rebuilds;                        /* of the cable, before it passed its warm-up */
  uint64_t bytes_checked;                   /* at this end */
  uint64_t bulk_slot_bytes;                 /* the size that worked; 0 for the small lane alone */
  int32_t max_queue_pairs; /* this and the rest are as this end's device reports them */
  int32_t max_completion_queues;
  int32_t max_protection_domains;
  int32_t max_memory_regions;
  int32_t max_queue_frames;
} boltccl_probe_t;
#define BOLTCCL_PROBE_INIT  \
  {sizeof(boltccl_probe_t), \
   0,                       \
   1000,                    \
   (uint64_t)64 << 20,      \
   0,                       \
   0,                       \
   0,                       \
   NULL,                    \
   NULL,                    \
   0,                       \
   0,                       \
   0,                       \
   0,                       \
   {0},                     \
   0,                       \
   0,                       \
   0,                       \
   0,                       \
   0,                       \
   0,                       \
   0,                       \
   0,                       \
   0}
#define BOLTCCL_PROBE_MAX_ROUND_TRIPS 10000000

/* Opens the cable from `device` to the rank `peer`, which calls this too with its own device; sends
 * checked traffic each way; and closes it. A fault gives BOLTCCL_LINK_FAILED at both ends, with its
 * cause in boltccl_last_error, and `comm` stays usable. No communicator of this process may be
 * using the device, so make `comm` with the tcp transport.
 *
 * If `watch` cancels it, or `boltccl run` is stopping the job, it closes the link and gives
 * BOLTCCL_ABORTED at both ends. A cable that carries nothing cannot be closed; it gets 2 s. */
BOLTCCL_API boltccl_result_t boltccl_probe(boltccl_comm_t comm, int peer, const char* device,
                                           boltccl_probe_t* probe);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
