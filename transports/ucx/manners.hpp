// Merely loading UCX installs signal handlers, and it prints its warnings. A library must do
// neither.
#pragma once

#include <string>

namespace boltccl::ucx {

// Undoes both, unless the user asked for them through UCX's own variables, or the program had
// already loaded UCX for itself.
void teach_manners();

// The latest complaint that UCX was kept from printing on this thread, or nothing. It often names a
// cause that the status does not.
std::string take_complaint();

}  // namespace boltccl::ucx
