#include "ucx/manners.hpp"

#include <dlfcn.h>
#include <link.h>
#include <ucs/debug/debug.h>
#include <ucs/debug/log_def.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace boltccl::ucx {
namespace {

// Plain characters, since UCX may still log while destructors run.
thread_local std::array<char, 512> last_complaint{};

const link_map* library_of(auto* function) {
  Dl_info symbol{};
  void* library = nullptr;
  if (::dladdr1(reinterpret_cast<void*>(function), &symbol, &library, RTLD_DL_LINKMAP) == 0) {
    return nullptr;
  }
  return static_cast<const link_map*>(library);
}

// The loader lists libraries in the order in which they came.
bool came_with_this_plugin(const link_map* library) {
  const link_map* later = library_of(&came_with_this_plugin);
  while (later != nullptr && later != library) later = later->l_next;
  return later != nullptr;
}

bool any_is_set(std::initializer_list<const char*> variables) {
  return std::ranges::any_of(variables, [](auto name) { return std::getenv(name) != nullptr; });
}

// The user may ask for UCX's handlers of faults, and apart from those for its debugging signal.
void restore_signals(const link_map* ucs) {
  const bool wants_faults = any_is_set({"UCX_HANDLE_ERRORS", "UCX_ERROR_SIGNALS"});
  const bool wants_debugging = any_is_set({"UCX_DEBUG_SIGNO"});
  for (int number = 1; number < NSIG; ++number) {
    const bool is_fault =
        number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
    if (is_fault ? wants_faults : wants_debugging) continue;
    struct sigaction action = {};
    if (::sigaction(number, nullptr, &action) == 0 && library_of(action.sa_handler) == ucs) {
      ucs_debug_disable_signal(number);
    }
  }
}

ucs_log_func_rc_t keep_complaint(const char* /*file*/, unsigned /*line*/, const char* /*function*/,
                                 ucs_log_level_t level,
                                 const ucs_log_component_config_t* /*component*/,
                                 const char* format, va_list arguments) {
  // UCX aborts after a fatal error, and nothing else would tell the user why.
  if (level == UCS_LOG_LEVEL_FATAL) return UCS_LOG_FUNC_RC_CONTINUE;
  static_cast<void>(
      std::vsnprintf(last_complaint.data(), last_complaint.size(), format, arguments));
  return UCS_LOG_FUNC_RC_STOP;
}

}  // namespace

void teach_manners() {
  static std::once_flag once;
  std::call_once(once, [] {
    const link_map* ucs = library_of(&ucs_debug_disable_signal);
    if (!came_with_this_plugin(ucs)) return;
    restore_signals(ucs);
    if (!any_is_set({"UCX_LOG_LEVEL", "UCX_LOG_FILE"})) ucs_log_push_handler(keep_complaint);
  });
}

std::string take_complaint() { return std::exchange(last_complaint, {}).data(); }

}  // namespace boltccl::ucx
