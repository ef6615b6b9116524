#include "control/key.hpp"

#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "platform/descriptor.hpp"
#include "platform/fail.hpp"
#include "platform/text.hpp"

namespace boltccl::control {
namespace {

constexpr std::size_t longest_key_file = 4096;

void start_sodium() {
  if (::sodium_init() < 0) fail(BOLTCCL_SYSTEM_ERROR, "cannot start libsodium");
}

const unsigned char* as_chars(std::span<const std::byte> bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

// Ranks start together, so the file appears whole or not at all, and the first one wins.
void create_key_file(const std::filesystem::path& path) {
  std::error_code ignored;  // mkstemp reports what matters
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const platform::Descriptor file(::mkstemp(draft.data()));
  if (!file) fail_system(fmt::format("create the key file {} (or set BOLTCCL_KEY)", path.string()));
  std::string text;
  for (const std::byte byte : random_value<Key>())
    text += fmt::format("{:02x}", std::to_integer<int>(byte));
  text += '\n';
  const bool made = ::write(file.get(), text.data(), text.size()) == std::ssize(text) &&
                    ::fsync(file.get()) == 0 &&
                    (::link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  const int error = errno;
  ::unlink(draft.c_str());
  if (!made) fail_system(fmt::format("write the key file {}", path.string()), error);
}

}  // namespace

void fill_random(std::span<std::byte> bytes) {
  start_sodium();
  ::randombytes_buf(bytes.data(), bytes.size());
}

Key sign(const Key& key, std::span<const std::byte> message) {
  start_sodium();
  Key signature;
  ::crypto_auth(reinterpret_cast<unsigned char*>(signature.data()), as_chars(message),
                message.size(), as_chars(key));
  return signature;
}

bool same_secret(const Key& a, const Key& b) {
  return ::sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

Key key_from_text(std::string_view text) {
  text = platform::trimmed(text);
  if (text.empty()) fail(BOLTCCL_INVALID_SETTING, "the job key is blank");
  return sign(Key{}, std::as_bytes(std::span(text)));
}

Key key_from_file(const std::filesystem::path& path) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0) {
    create_key_file(path);
  } else if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    fail(BOLTCCL_INVALID_SETTING, "other users can get at the key file; run: chmod 600 {}",
         path.string());
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_system(fmt::format("read the key file {}", path.string()));
  std::string text(longest_key_file + 1, '\0');
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (platform::trimmed(text).empty() || text.size() > longest_key_file) {
    fail(BOLTCCL_INVALID_SETTING, "the key file {} must hold 1 to {} bytes of text", path.string(),
         longest_key_file);
  }
  return key_from_text(text);
}

}  // namespace boltccl::control
