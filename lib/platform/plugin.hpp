#pragma once

#include <string>

namespace boltccl::platform {

// The address of `symbol` in a plug-in, which then stays loaded. A name without a slash means
// libboltccl_NAME, beside this library or else wherever the system finds libraries.
// Throws Error(BOLTCCL_INVALID_SETTING) with the loader's reason.
void* find_in_plugin(const std::string& name, const char* symbol);

}  // namespace boltccl::platform
