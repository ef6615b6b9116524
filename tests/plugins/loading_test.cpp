#include "invocation.hpp"
#include "support/catch.hpp"

using namespace boltccl::test;

namespace {

Result invoke_with(const std::string& transport, const std::string& line) {
  return invoke(line, {}, {.variables = {{"BOLTCCL_TRANSPORT", transport}}});
}

}  // namespace

TEST_CASE("a job runs over a plug-in that is named by its path") {
  const Result result =
      invoke_with(EXAMPLE_PLUGIN, "bench all_reduce --ranks 3 --sizes 8,1M -n 1 --plan");
  CAPTURE(result.errors);
  CHECK(result.status == 0);
  CHECK(contains(result.output, "): " EXAMPLE_PLUGIN "\n"));
}

TEST_CASE("what is no plug-in is refused by name") {
  const std::string name = GENERATE("absent", "/absent/plugin.so", "sim");
  for (const char* line : {"bench barrier --ranks 2", "plan"}) {
    const Result result = invoke_with(name, line);
    CHECK(result.status == 2);
    CHECK(contains(result.errors, "there is no transport '" + name + "'"));
  }
}

TEST_CASE("a plug-in that does not state its traits has no plan") {
  const Result result = invoke_with(EXAMPLE_PLUGIN, "plan");
  CHECK(result.status == 2);
  CHECK(contains(result.errors, "boltccl_nominal_traits_v1"));
}
