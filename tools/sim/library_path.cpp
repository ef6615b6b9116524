#include "platform/fail.hpp"
#include "platform/process.hpp"
#include "sim/cluster.hpp"

namespace boltccl::sim {

std::filesystem::path find_library() {
  const std::filesystem::path prefix =
      std::filesystem::path(platform::executable_path()).parent_path().parent_path();
  for (const char* folder : {"lib", BOLTCCL_INSTALL_LIBDIR}) {
    std::filesystem::path library = prefix / folder / BOLTCCL_SIM_FILE_NAME;
    if (std::filesystem::exists(library)) return library;
  }
  fail(BOLTCCL_SYSTEM_ERROR, "cannot find the simulated device {} in {}; build or install it",
       BOLTCCL_SIM_FILE_NAME, (prefix / "lib").string());
}

}  // namespace boltccl::sim
