#include "interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstring>

namespace boltccl::python {
namespace {

thread_local Unlocked* innermost = nullptr;
int forks = 0;

// Before 3.14, an exiting interpreter ends a daemon thread here by unwinding its stack, which would
// run destructors without the GIL. Such a thread sleeps until the process ends instead.
void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    for (;;) ::pause();
  }
}

void translate(const std::exception_ptr& thrown, void* /*context*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("boltccl.errors").attr("class_of")(error.code());
    // A path or a host's name in the message may be in any encoding.
    const auto length = static_cast<Py_ssize_t>(std::strlen(error.what()));
    const nb::object text = nb::steal(PyUnicode_DecodeUTF8(error.what(), length, "replace"));
    PyErr_SetObject(type.ptr(), text.ptr());
  }
}

}  // namespace

void attach_to_interpreter() {
  boltccl_set_interrupt_check(Unlocked::run_signal_handlers, nullptr);
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // a daemon thread may hold our objects at exit
  ::pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

int fork_depth() { return forks; }

Unlocked::Unlocked() : outer_(std::exchange(innermost, this)), thread_(PyEval_SaveThread()) {}

Unlocked::~Unlocked() {
  take_gil(thread_);
  innermost = outer_;
}

int Unlocked::run_signal_handlers(void* /*context*/) {
  Unlocked* const scope = std::exchange(innermost, nullptr);
  if (scope == nullptr) return 0;  // the call is not from Python
  take_gil(scope->thread_);
  const bool raised = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
  PyEval_SaveThread();
  innermost = scope;
  return static_cast<int>(raised);
}

}  // namespace boltccl::python
