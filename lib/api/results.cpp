#include <array>
#include <cstdio>
#include <new>
#include <string>

#include "api/guard.hpp"
#include "engine/types.hpp"
#include "platform/compression.hpp"

namespace boltccl::api {
namespace {

// Plain storage, so that it outlasts every destructor and recording a failure cannot fail.
thread_local std::array<char, 8192> last_error;

boltccl_result_t keep(boltccl_result_t code, const char* function, const char* message) {
  static_cast<void>(
      std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, message));
  return code;
}

}  // namespace

boltccl_result_t record_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return keep(error.code(), function, error.what());
  } catch (const std::bad_alloc&) {
    return keep(BOLTCCL_SYSTEM_ERROR, function, "out of memory");
  } catch (const std::system_error& error) {
    return keep(BOLTCCL_SYSTEM_ERROR, function, error.what());
  } catch (const std::exception& error) {
    return keep(BOLTCCL_INTERNAL_ERROR, function, error.what());
  } catch (...) {
    return keep(BOLTCCL_INTERNAL_ERROR, function, "a callback threw an exception");
  }
}

}  // namespace boltccl::api

namespace engine = boltccl::engine;

const char* boltccl_version() { return BOLTCCL_VERSION_TEXT; }

const char* boltccl_last_error() { return boltccl::api::last_error.data(); }

const char* boltccl_result_name(boltccl_result_t result) {
  static constexpr std::array names = {"success",      "invalid argument", "invalid setting",
                                       "system error", "timed out",        "peer lost",
                                       "peer closed",  "link failed",      "mismatch",
                                       "truncated",    "aborted",          "internal error"};
  return result >= 0 && result < std::ssize(names) ? names.at(result) : "unknown result";
}

size_t boltccl_type_size(boltccl_type_t type) {
  return engine::is_type(type) ? engine::types.at(type).bytes : 0;
}

const char* boltccl_type_name(boltccl_type_t type) {
  return engine::is_type(type) ? engine::types.at(type).name : nullptr;
}

const char* boltccl_op_name(boltccl_op_t op) {
  return engine::is_builtin(op) ? engine::op_names.at(op) : nullptr;
}

const char* boltccl_compression_name(boltccl_compression_t compression) {
  return boltccl::is_compression(compression) ? boltccl::compression_names.at(compression)
                                              : nullptr;
}
