#pragma once

#include <boltccl/transport.hpp>

#include <cstdint>
#include <memory>

#include "ucx/worker.hpp"

namespace boltccl::ucx {

LinkTraits nominal_traits();

// `number` sets this link apart from the others of `worker`, which outlives it.
std::unique_ptr<Link> open_link(Worker& worker, std::uint32_t number, Pairing& pairing);

}  // namespace boltccl::ucx
