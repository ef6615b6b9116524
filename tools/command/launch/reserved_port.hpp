#pragma once

#include "platform/descriptor.hpp"

namespace boltccl::command {

// A TCP port on 127.0.0.1 that the system hands to no other socket, but that rank 0 can bind with
// SO_REUSEADDR.
class ReservedPort {
 public:
  ReservedPort();

  [[nodiscard]] int number() const { return number_; }

 private:
  platform::Descriptor holder_;
  int number_ = 0;
};

}  // namespace boltccl::command
