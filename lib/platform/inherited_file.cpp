#include "platform/inherited_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "platform/fail.hpp"

namespace boltccl::platform {

Descriptor inheritable(const Descriptor& original) {
  Descriptor copy(::fcntl(original.get(), F_DUPFD, 3));
  if (!copy) fail_system("prepare a descriptor for other processes");
  return copy;
}

InheritedFile::InheritedFile(std::string_view text) {
#ifdef __linux__
  const Descriptor created(::memfd_create("boltccl-text", MFD_CLOEXEC));
  if (created) file_ = inheritable(created);
  path_ = fmt::format("/proc/self/fd/{}", file_.get());
#else
  // Opening /dev/fd/N shares one read position among all readers here, so the file needs a name.
  path_ = (std::filesystem::temp_directory_path() / "boltccl-XXXXXX").string();
  file_ = Descriptor(::mkstemp(path_.data()));
  named_ = true;
#endif
  if (!file_) fail_system("create a temporary file");
  if (::write(file_.get(), text.data(), text.size()) != std::ssize(text)) {
    const int cause = errno;
    if (named_) ::unlink(path_.c_str());
    fail_system("write a temporary file", cause);
  }
}

InheritedFile::~InheritedFile() {
  if (named_) ::unlink(path_.c_str());
}

}  // namespace boltccl::platform
