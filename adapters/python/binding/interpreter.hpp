// Living with the interpreter: its lock, Ctrl-C, exceptions and forks.
#pragma once

#include <nanobind/nanobind.h>

#include <boltccl/boltccl.hpp>

#include <string>

namespace boltccl::python {

namespace nb = nanobind;

void attach_to_interpreter();

// Grows in each forked child.
int fork_depth();

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(BOLTCCL_INVALID_ARGUMENT, message);
}

// Releases the GIL. If a signal handler raises meanwhile, a blocked call aborts, and the exception
// is left pending.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

  static int run_signal_handlers(void* /*context*/);

 private:
  Unlocked* outer_;
  PyThreadState* thread_;
};

inline void raise_if_interrupted() {
  if (PyErr_Occurred() != nullptr) [[unlikely]]
    throw nb::python_error();
}

// Runs `action` without the GIL. A signal handler's exception replaces the abort that it caused.
void run_unlocked(auto action) {
  try {
    const Unlocked unlocked;
    action();
  } catch (const Error&) {
    raise_if_interrupted();
    throw;
  }
  raise_if_interrupted();
}

}  // namespace boltccl::python
