// Programs of one thread that wait for each other in calls that no message compares.
#include "support/catch.hpp"
#include "support/skip.hpp"
#include "troupe.hpp"

namespace boltccl::testing {

namespace {

bool can_have_one_thread() {
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
  skip("the thread sanitizer adds a thread to every program");
  return false;
#endif
#endif
  return true;
}

}  // namespace

using namespace std::chrono_literals;

TEST_CASE("a receive against a collective is shown both") {
  if (!can_have_one_thread()) return;
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 4});
    troupe.tell({0}, "receive 1");
    troupe.tell({1, 2, 3}, "sum 1000000");
    troupe.hear_failure(troupe.cast(), BOLTCCL_MISMATCH,
                        {"for ever", "receive(0 bytes, rank 1, tag 0)", "all_reduce(1000000 x"});
    troupe.recover();
    troupe.finish();
  }));
}

TEST_CASE("two communicators in opposite orders are shown both") {
  if (!can_have_one_thread()) return;
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 2});
    troupe.run("split 0");
    troupe.run({1}, "swap");
    troupe.tell({0}, "sum 3");
    troupe.tell({1}, "sum 5");
    troupe.hear_failure(troupe.cast(), BOLTCCL_MISMATCH, {"all_reduce(3 x", "all_reduce(5 x"});
    troupe.finish();
  }));
}

TEST_CASE("a receive that only its own thread could answer fails") {
  if (!can_have_one_thread()) return;
  CHECK_NOTHROW([] {
    Troupe troupe = Troupe::joined({Fabric::shm, 1});
    troupe.tell({0}, "receive 0");
    troupe.hear_failure({0}, BOLTCCL_MISMATCH, {"for ever"});
    troupe.finish();
  }());
}

TEST_CASE("a slow callback that will make the missing call is no impasse") {
  CHECK_NOTHROW([] {
    Troupe troupe = Troupe::joined({Fabric::shm, 2});
    troupe.run({0}, "dawdle 0");
    troupe.run({1}, "send 1");
    pause(200ms);
    troupe.tell({0}, "receive 1");
    troupe.run({1}, "receive 0");
    troupe.run({1}, "send 0");
    troupe.hear_success({0});
    troupe.finish();
  }());
}

TEST_CASE("ranks that take turns to be very late are at no impasse") {
  CHECK_NOTHROW(on_each_fabric([](Fabric fabric) {
    Troupe troupe = Troupe::joined({fabric, 3});
    for (const int late : {0, 1, 2}) {
      troupe.tell({(late + 1) % 3, (late + 2) % 3}, "sum 7");
      pause(900ms);
      troupe.tell({late}, "sum 7");
      troupe.hear_success(troupe.cast());
    }
    troupe.finish();
  }));
}

}  // namespace boltccl::testing
