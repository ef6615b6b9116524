#include "settings/variables.hpp"

#include <charconv>
#include <cstdlib>
#include <locale>
#include <sstream>

#include "platform/fail.hpp"

namespace boltccl::settings {

int Variable::as_integer(int least, int most) const {
  int number = 0;
  const char* const end = value.data() + value.size();
  const auto [stop, error] = std::from_chars(value.data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most) {
    refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return number;
}

double Variable::as_number() const {
  std::istringstream text(value);
  text.imbue(std::locale::classic());
  double number = 0;
  if (!(text >> number) || !text.eof()) refuse("a number, such as 30 or 0.5");
  return number;
}

bool Variable::as_switch() const {
  for (const char* yes : {"1", "on", "yes", "true"}) {
    if (value == yes) return true;
  }
  for (const char* no : {"0", "off", "no", "false"}) {
    if (value == no) return false;
  }
  refuse("1 or 0");
}

void Variable::refuse(const std::string& expected) const {
  fail(BOLTCCL_INVALID_SETTING, "{} is '{}', but must be {}", name, value, expected);
}

std::optional<Variable> find_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return Variable{name, value};
  }
  return std::nullopt;
}

}  // namespace boltccl::settings
