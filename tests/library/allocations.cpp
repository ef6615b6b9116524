#include "allocations.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <string_view>

#include "support/usage.hpp"

namespace {

std::atomic<std::size_t> made = 0;
std::atomic<std::ptrdiff_t> live = 0;

}  // namespace

std::size_t boltccl::testing::allocations() { return made; }
std::ptrdiff_t boltccl::testing::live_allocations() { return live; }

#if !BOLTCCL_SANITIZED

void* operator new(std::size_t bytes) {
  static thread_local const bool counted = [] {
    std::array<char, 64> name{};
    ::pthread_getname_np(::pthread_self(), name.data(), name.size());
    return std::string_view(name.data()) != "boltccl-control";
  }();
  void* const block = std::malloc(bytes == 0 ? 1 : bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (counted) ++made;
  ++live;
  return block;
}

void operator delete(void* block) noexcept {
  if (block != nullptr) --live;
  std::free(block);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

#endif
