#include "bootstrap/transports.hpp"

#include "platform/fail.hpp"
#include "shm/transport.hpp"
#include "tcp/transport.hpp"

namespace boltccl::bootstrap {

void check_transport_name(const std::string& name) {
  for (const char* known : {"auto", "shm", "tcp"}) {
    if (name == known) return;
  }
  fail(BOLTCCL_INVALID_SETTING, "there is no transport '{}'; use auto, shm or tcp", name);
}

std::shared_ptr<Transport> make_transport(const std::string& name,
                                          const settings::Settings& /*settings*/) {
  if (name == "shm") return shm::make_transport();
  return tcp::make_transport();
}

}  // namespace boltccl::bootstrap
