#include "support/skip.hpp"
#include "triangle.hpp"

namespace boltccl::testing {

// Linux retransmits 6.4 s into the outage, and next after 13 s.
TEST_CASE("a network that returns in time gives the right result, though TCP resumes too late") {
  if (!Host::is_possible()) return skip(needs_namespaces);
  CHECK_NOTHROW(run_threads(2, [](int shape) {
    const Triangle triangle(static_cast<Triangle::Shape>(shape));
    Troupe troupe = triangle.start(Seconds(10));
    // Either only data is held up, or all news of rank 2 is too.
    const int other = shape == Triangle::whole ? 1 : 0;
    const std::string network = shape == Triangle::whole ? "10.77.3." : "10.77.2.";
    pause(std::chrono::milliseconds(2500));
    triangle.hosts.at(other).lose_packets(triangle.hosts[2], network, true);
    troupe.tell(troupe.cast(), "sum 1 100000 1");
    pause(std::chrono::milliseconds(7000));
    triangle.hosts.at(other).lose_packets(triangle.hosts[2], network, false);
    troupe.hear_success(troupe.cast());
    troupe.finish();
  }));
}

}  // namespace boltccl::testing
