#include <contract.hpp>

TEST_CASE("the socket transport keeps the contract") {
  const std::unique_ptr<boltccl::Transport> first(boltccl_make_transport_v1());
  const std::unique_ptr<boltccl::Transport> second(boltccl_make_transport_v1());
  boltccl::contract::check(*first, *second);
}
