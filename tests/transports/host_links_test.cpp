// The transports that need no cable.
#include "contract.hpp"
#include "shm/transport.hpp"
#include "tcp/transport.hpp"

using namespace boltccl;

TEST_CASE("shared memory keeps the contract") {
  contract::check(*shm::make_transport(), *shm::make_transport());
}

TEST_CASE("TCP keeps the contract") {
  contract::check(*tcp::make_transport(), *tcp::make_transport());
}
