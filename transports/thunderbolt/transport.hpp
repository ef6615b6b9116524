#pragma once

#include <boltccl/transport.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

namespace boltccl::thunderbolt {

struct Options {
  std::string verbs_library = {};  // empty: the platform's
  bool checksums = true;           // of payloads; on if either end wants them
  // Rounded down to 64, 32 or 16 KiB. Anything less leaves the small lane alone.
  std::size_t largest_bulk_slot = std::size_t{64} << 10;
  // A warm-up has failed when nothing has happened for twice this long.
  std::chrono::duration<double> warm_up_patience{0.25};
};

// Links over RDMA on the cables that the endpoints name. Nothing is loaded until the first connect,
// so that a missing library is reported at both ends.
std::unique_ptr<Transport> make_transport(const Options& options = {});

// What a link reports if each of its `cables` passes the warm-up at full size.
LinkTraits nominal_traits(std::size_t cables);

}  // namespace boltccl::thunderbolt
