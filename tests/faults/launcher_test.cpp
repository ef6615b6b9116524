// Failures as a user of `boltccl run` sees them.
#include "support/skip.hpp"
#include "troupe.hpp"

namespace boltccl::testing {

TEST_CASE("the example carries on through the death of rank 0") {
  for (const char* flags : {"--transport shm", "--transport tcp", "--simulate mesh --no-delay",
                            "--simulate ring --no-delay"}) {
    const char* script = R"("$0" run -n 4 --keep-going $1 -- "$2")";
    const Ending ending = Child({"sh", "-c", script, BOLTCCL_COMMAND, flags, RECOVER}).finish();
    CAPTURE(flags, ending.output);
    CHECK(contains(ending.output, "recovered from: boltccl_all_reduce: rank 0 on "));
    CHECK(contains(ending.output, "step 3: 3 ranks"));
    CHECK(contains(ending.output, "step 5: 3 ranks"));
  }
}

TEST_CASE("the launcher's request to stop ends a start-up") {
  const char* rank =
      R"(trap '' TERM; [ $BOLTCCL_RANK = 1 ] && sleep 1 && exit 3; echo meet | "$0")";
  const Ending ending =
      Child({BOLTCCL_COMMAND, "run", "-n", "2", "--", "sh", "-c", rank, PUPPET}).finish();
  CAPTURE(ending.output);
  CHECK(ending.status == 3);
  CHECK(contains(ending.output, "= " + std::to_string(BOLTCCL_ABORTED) + " "));
  CHECK(contains(ending.output, "boltccl_comm_init_env: the launcher is stopping the job"));
}

// The cable goes in the midst of a run of posts, so that no look at the port can come in between.
TEST_CASE("a rank that crashes inside the verbs library is named by the launcher and the rest") {
  if (sanitized) return skip("a sanitizer takes the crash for its own");
  const char* cluster = R"({"hosts": 3, "cables": "mesh", "delay": false, "faults":
                            [{"kind": "crash_in_post", "cable": 2, "host": 2, "after": 3000}]})";
  const char* script = R"(ulimit -c 0; file=$(mktemp) && echo "$1" > "$file" &&
      "$0" run --keep-going --simulate "$file" -- "$0" bench all_reduce --sizes 1M -n 100000
      status=$?; rm -f "$file"; exit $status)";
  const Ending ending = Child({"sh", "-c", script, BOLTCCL_COMMAND, cluster}).finish();
  CAPTURE(ending.output);
  CHECK(ending.status != 0);
  const auto is_named = [&](const std::string& rank) {
    return contains(ending.output, "rank " + rank + " was killed") &&
           contains(ending.output, "rank " + rank + " on simulated-" + rank + " died");
  };
  CHECK((is_named("1") || is_named("2")));
}

}  // namespace boltccl::testing
