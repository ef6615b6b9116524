// What kind of fault an error shows, so that nobody has to read its words.
#pragma once

#include <boltccl/probe.h>

#include "platform/fail.hpp"

namespace boltccl::thunderbolt {

class Fault : public Error {
 public:
  Fault(boltccl_symptom_t symptom, const std::string& message)
      : Error(BOLTCCL_LINK_FAILED, message), symptom_(symptom) {}
  Fault(boltccl_symptom_t symptom, const Error& error) : Error(error), symptom_(symptom) {}

  [[nodiscard]] boltccl_symptom_t symptom() const { return symptom_; }

 private:
  boltccl_symptom_t symptom_;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(boltccl_symptom_t symptom,
                                                 fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw Fault(symptom, fmt::format(format, std::forward<Args>(args)...));
}
using boltccl::fail;

// Any other failure, but for the peer's absence, comes from the port or the device.
inline boltccl_symptom_t symptom_of(const Error& error) {
  if (const auto* fault = dynamic_cast<const Fault*>(&error)) return fault->symptom();
  const bool is_peers = error.code() == BOLTCCL_PEER_LOST || error.code() == BOLTCCL_TIMED_OUT;
  return is_peers ? BOLTCCL_SYMPTOM_NONE : BOLTCCL_SYMPTOM_UNUSABLE;
}

}  // namespace boltccl::thunderbolt
