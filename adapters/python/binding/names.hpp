#pragma once

#include <string>
#include <string_view>

#include "interpreter.hpp"

namespace boltccl::python {

// The number that `name_of` calls `name`. Numbers count from 0 until it gives a null pointer.
inline int number_named(std::string_view name, const char* what, const char* (*name_of)(int)) {
  for (int number = 0; name_of(number) != nullptr; ++number) {
    if (name == name_of(number)) return number;
  }
  std::string message = std::string(what) + " is '" + std::string(name) + "', but must be one of";
  for (int number = 0; name_of(number) != nullptr; ++number) {
    message.append(number == 0 ? " " : ", ").append(name_of(number));
  }
  refuse(message);
}

}  // namespace boltccl::python
