#include "support/expect.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace boltccl::testing {

std::optional<Error> error_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

void expect(bool holds, const char* condition, const char* file, int line) {
  if (!holds) throw std::logic_error(fmt::format("{}:{}: expected {}", file, line, condition));
}

void expect_error(boltccl_result_t code, std::string_view text, const std::function<void()>& action,
                  const char* file, int line) {
  const std::optional<Error> error = error_of(action);
  const std::string_view message = error ? error->what() : "";
  const boltccl_result_t found = error ? error->code() : BOLTCCL_SUCCESS;
  if (found == code && contains(message.substr(0, message.find('\n')), text)) return;
  throw std::logic_error(fmt::format("{}:{}: expected {} with '{}', but got {} {}", file, line,
                                     boltccl_result_name(code), text, boltccl_result_name(found),
                                     message));
}

}  // namespace boltccl::testing
