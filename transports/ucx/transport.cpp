// The plug-in's entry: links over whatever UCX finds, such as InfiniBand and RoCE.
#include <boltccl/transport.hpp>

#include <optional>

#include "ucx/link.hpp"
#include "ucx/manners.hpp"

namespace boltccl::ucx {
namespace {

class UcxTransport final : public Transport {
 public:
  // UCX starts only here, so that a failure is reported at both ends.
  std::unique_ptr<Link> connect(Pairing& pairing) override {
    if (!worker_) worker_.emplace();
    return open_link(*worker_, links_++, pairing);
  }

 private:
  std::optional<Worker> worker_;
  std::uint32_t links_ = 0;
};

}  // namespace
}  // namespace boltccl::ucx

boltccl::Transport* boltccl_make_transport_v1() {
  boltccl::ucx::teach_manners();
  return new boltccl::ucx::UcxTransport;
}

extern "C" BOLTCCL_API void boltccl_nominal_traits_v1(boltccl::LinkTraits* traits) {
  *traits = boltccl::ucx::nominal_traits();
}
