#pragma once

#include <boltccl/boltccl.h>

#include <stdexcept>
#include <string>

namespace boltccl {

// What the C++ API and transports throw. The code is one of the C ABI's results.
class BOLTCCL_API Error : public std::runtime_error {
 public:
  Error(boltccl_result_t code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  [[nodiscard]] boltccl_result_t code() const noexcept { return code_; }

 private:
  boltccl_result_t code_;
};

}  // namespace boltccl
