// A rank that makes the mistake that its argument names, for the tests of `boltccl run --simulate`.
#include <sys/resource.h>

#include <cstdlib>
#include <string_view>

#include "end.hpp"

int main(int argc, char** argv) {
  const rlimit no_core_file = {};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  const std::string_view mistake = argc > 1 ? argv[1] : "";
  const boltccl::sim::test::End end("rdma_en2");
  if (mistake == "leak") std::_Exit(0);
  return mistake == "reset" ? end.move_to(IBV_QPS_RESET) : 0;
}
