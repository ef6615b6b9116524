#include "sim/library_path.hpp"

#include "platform/fail.hpp"
#include "platform/process.hpp"
#include "sim/cluster.hpp"

namespace boltccl::sim {

std::filesystem::path installed_library(std::string_view name) {
  const std::filesystem::path prefix =
      std::filesystem::path(platform::executable_path()).parent_path().parent_path();
  const std::string file = fmt::format("libboltccl_{}{}", name, BOLTCCL_LIBRARY_SUFFIX);
  std::filesystem::path library = prefix / "lib" / file;
  return std::filesystem::exists(library) ? library : prefix / BOLTCCL_INSTALL_LIBDIR / file;
}

std::filesystem::path find_library() {
  std::filesystem::path library = installed_library("sim");
  if (std::filesystem::exists(library)) return library;
  fail(BOLTCCL_SYSTEM_ERROR, "cannot find the simulated device {} in {}; build or install it",
       library.filename().string(), library.parent_path().string());
}

}  // namespace boltccl::sim
