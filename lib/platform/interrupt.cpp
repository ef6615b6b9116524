#include "platform/interrupt.hpp"

#include <atomic>

namespace boltccl::platform {
namespace {

// No lock, which a fork could leave held.
std::atomic<boltccl_interrupt_fn> interrupt_check = nullptr;
std::atomic<void*> interrupt_context = nullptr;

}  // namespace

void set_interrupt_check(boltccl_interrupt_fn check, void* context) {
  if (check != nullptr) interrupt_context = context;
  interrupt_check = check;
}

bool interrupted() {
  static thread_local Clock::time_point due;
  const boltccl_interrupt_fn check = interrupt_check;
  if (check == nullptr || Clock::now() < due) return false;
  due = Clock::now() + interrupt_interval;
  return check(interrupt_context) != 0;
}

}  // namespace boltccl::platform
