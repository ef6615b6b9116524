#pragma once

#include <sys/random.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "platform/fail.hpp"

namespace boltccl::command {

// Two hexadecimal digits for each of `bytes` secret bytes.
inline std::string random_text(std::size_t bytes) {
  std::vector<unsigned char> secret(bytes);
  if (::getentropy(secret.data(), secret.size()) != 0) fail_system("get random bytes");
  std::string text;
  for (const unsigned char byte : secret) text += fmt::format("{:02x}", byte);
  return text;
}

}  // namespace boltccl::command
