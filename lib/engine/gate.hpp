// The words of a gate, which a GPU or another thread reads and writes.
#pragma once

#include <boltccl/boltccl.h>

namespace boltccl::engine {

// Apple's libc++ lacks std::atomic_ref, hence the built-ins.
inline bool is_open(const boltccl_gate_t& gate) {
  return gate.start == nullptr || __atomic_load_n(gate.start, __ATOMIC_ACQUIRE) >= gate.start_value;
}

inline void release(const boltccl_gate_t& gate, boltccl_result_t result) {
  if (gate.result != nullptr) *gate.result = result;
  if (gate.end != nullptr) __atomic_store_n(gate.end, gate.end_value, __ATOMIC_RELEASE);
}

}  // namespace boltccl::engine
