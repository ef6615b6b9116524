#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "request.hpp"

namespace boltccl::python {

// Python's Calls: the methods that move data, which block or else return a request.
struct Caller {
  std::shared_ptr<Membership> membership;
  bool blocking = true;
};

// Python's Communicator.
struct Member : Caller {};

void bind_calls(nb::module_& module);
void bind_communicator(nb::module_& module);

}  // namespace boltccl::python
