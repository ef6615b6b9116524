/* Tests one Thunderbolt cable, without putting a communicator at risk. See docs/thunderbolt.md. */
#ifndef BOLTCCL_PROBE_H
#define BOLTCCL_PROBE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <boltccl/boltccl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Start from BOLTCCL_PROBE_INIT. Figures stay 0 for the steps that a probe did not reach. */
typedef struct {
  size_t size; /* sizeof(boltccl_probe_t), so that later versions can add fields */

  /* Set by the caller, alike at both ends. */
  uint32_t tag; /* tells apart probes that run at once between the same two ranks */
  uint32_t round_trips;
  uint64_t stream_bytes; /* each way */

  /* Set by the probe. */
  double latency;   /* seconds one way: half the median round trip of 8 bytes */
  double send_rate; /* bytes a second, until the peer had checked the last of them */
  double receive_rate;
  uint64_t bytes_checked;   /* at this end */
  uint64_t bulk_slot_bytes; /* the size that worked; 0 for the small lane alone */
  int32_t max_queue_pairs;  /* this and the rest are as this end's device reports them */
  int32_t max_completion_queues;
  int32_t max_protection_domains;
  int32_t max_memory_regions;
  int32_t max_queue_frames;
} boltccl_probe_t;
#define BOLTCCL_PROBE_INIT \
  {sizeof(boltccl_probe_t), 0, 1000, (uint64_t)64 << 20, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
#define BOLTCCL_PROBE_MAX_ROUND_TRIPS 10000000

/* Opens the cable from `device` to the rank `peer`, which calls this too with its own device; sends
 * checked traffic each way; and closes it. A fault gives BOLTCCL_LINK_FAILED at both ends, with its
 * cause in boltccl_last_error, and `comm` stays usable. No communicator of this process may be
 * using the device, so make `comm` with the tcp transport. */
BOLTCCL_API boltccl_result_t boltccl_probe(boltccl_comm_t comm, int peer, const char* device,
                                           boltccl_probe_t* probe);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
