#include "platform/plugin.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "platform/fail.hpp"

namespace boltccl::platform {
namespace {

#ifdef __APPLE__
constexpr const char* extension = "dylib";
#else
constexpr const char* extension = "so";
#endif

std::string file_of(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  std::string file = fmt::format("libboltccl_{}.{}", name, extension);
  Dl_info self{};
  if (::dladdr(reinterpret_cast<void*>(&find_in_plugin), &self) == 0) return file;
  const auto beside = std::filesystem::path(self.dli_fname).parent_path() / file;
  std::error_code unreadable;
  return std::filesystem::exists(beside, unreadable) ? beside.string() : file;
}

}  // namespace

void* find_in_plugin(const std::string& name, const char* symbol) {
  void* library = ::dlopen(file_of(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = library == nullptr ? nullptr : ::dlsym(library, symbol);
  if (address == nullptr) throw Error(BOLTCCL_INVALID_SETTING, ::dlerror());
  return address;
}

}  // namespace boltccl::platform
