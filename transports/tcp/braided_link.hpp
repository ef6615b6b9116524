#pragma once

#include <boltccl/transport.hpp>

#include <memory>
#include <vector>

namespace boltccl::tcp {

// One link over several, which carry shares in proportion to their rates. Both ends list the
// strands in the same order.
std::unique_ptr<Link> make_braided_link(std::vector<std::unique_ptr<Link>> strands);

}  // namespace boltccl::tcp
