#include "platform/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <string>

#include "platform/fail.hpp"

#ifdef __APPLE__
#include <mach/vm_inherit.h>
#endif

namespace boltccl::platform {
namespace {

std::span<std::byte> map(std::size_t bytes, int flags, int descriptor) {
  if (bytes == 0) return {};
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  if (start == MAP_FAILED) fail_system("map memory");
  return {static_cast<std::byte*>(start), bytes};
}

Descriptor open_nameless() {
#ifdef __linux__
  return Descriptor(::memfd_create("boltccl", MFD_CLOEXEC));
#else
  std::random_device random;
  const std::string name = fmt::format("/boltccl{:08x}{:08x}", random(), random());
  Descriptor object(::shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600));
  if (object) ::shm_unlink(name.c_str());
  return object;
#endif
}

}  // namespace

std::size_t page_bytes() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

Mapping::Mapping(std::size_t bytes) : memory_(map(bytes, MAP_PRIVATE | MAP_ANON, -1)) {}

Mapping::Mapping(const Descriptor& shared, std::size_t bytes) {
  struct stat status = {};
  if (::fstat(shared.get(), &status) != 0) fail_system("inspect shared memory");
  if (static_cast<std::size_t>(status.st_size) < bytes) {
    fail(BOLTCCL_SYSTEM_ERROR, "shared memory holds {} bytes, not {}", status.st_size, bytes);
  }
  memory_ = map(bytes, MAP_SHARED, shared.get());
}

Mapping::~Mapping() {
  if (!memory_.empty()) ::munmap(memory_.data(), memory_.size());
}

void Mapping::forget() const {
#ifdef __APPLE__
  ::madvise(memory_.data(), memory_.size(), MADV_FREE);
#else
  ::madvise(memory_.data(), memory_.size(), MADV_DONTNEED);
#endif
}

void Mapping::keep_from_children() const {
#ifdef __APPLE__
  const int result = ::minherit(memory_.data(), memory_.size(), VM_INHERIT_NONE);
#else
  const int result = ::madvise(memory_.data(), memory_.size(), MADV_DONTFORK);
#endif
  if (result != 0) fail_system("keep memory from forked children");
}

void Mapping::fault_in() const {
#ifdef MADV_POPULATE_WRITE
  ::madvise(memory_.data(), memory_.size(), MADV_POPULATE_WRITE);
#else
  for (std::size_t at = 0; at < memory_.size(); at += page_bytes()) {
    static_cast<void>(*static_cast<const volatile std::byte*>(&memory_[at]));
  }
#endif
}

Descriptor make_shared_memory(std::size_t bytes) {
  Descriptor object = open_nameless();
  if (!object) fail_system("create shared memory");
  if (::ftruncate(object.get(), static_cast<off_t>(round_up(bytes, page_bytes()))) != 0) {
    fail_system("size shared memory");
  }
  return object;
}

}  // namespace boltccl::platform
