// Assertions for code that runs on a rank's own thread or process, where Catch2's are not safe.
// They throw, and whoever started the rank reports it.
#pragma once

#include <boltccl/error.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#define EXPECT(...) \
  boltccl::testing::expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

// The statement must throw an Error with this code, whose first line holds `text`.
#define EXPECT_ERROR(code, text, ...) \
  boltccl::testing::expect_error(code, text, [&] { __VA_ARGS__; }, __FILE__, __LINE__)

namespace boltccl::testing {

inline bool contains(std::string_view whole, std::string_view part) {
  return whole.find(part) != std::string_view::npos;
}

// What `action` throws, if it is an Error.
std::optional<Error> error_of(const std::function<void()>& action);

void expect(bool holds, const char* condition, const char* file, int line);
void expect_error(boltccl_result_t code, std::string_view text, const std::function<void()>& action,
                  const char* file, int line);

}  // namespace boltccl::testing
