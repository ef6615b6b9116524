// Reading environment variables. An empty one counts as unset.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>

namespace boltccl::settings {

struct Variable {
  std::string name;
  std::string value;

  // Each throws Error(BOLTCCL_INVALID_SETTING), saying what was expected.
  [[nodiscard]] int as_integer(int least, int most) const;
  [[nodiscard]] double as_number() const;
  [[nodiscard]] bool as_switch() const;
  [[noreturn]] void refuse(const std::string& expected) const;
};

// The first of these that is set.
std::optional<Variable> find_variable(std::initializer_list<const char*> names);

}  // namespace boltccl::settings
