// Makes a Call through boltccl's C++ API.
#pragma once

#include <boltccl/boltccl.hpp>

#include "command/timing/operations.hpp"

namespace boltccl::timing {

// A call that does not block is waited for at once.
template <bool blocking>
void make_call(const Calls<blocking>& comm, const Call& c) {
  const auto finish = [](auto start) {
    if constexpr (blocking) {
      start();
    } else {
      start().wait();
    }
  };
  const auto op = static_cast<Op>(c.op);
  const int root = c.seat.root;
  switch (c.kind) {
    case Kind::all_reduce: return finish([&] { return comm.all_reduce(c.input, c.output, op); });
    case Kind::all_gather: return finish([&] { return comm.all_gather(c.input, c.output); });
    case Kind::broadcast: return finish([&] { return comm.broadcast(c.input, c.output, root); });
    case Kind::reduce: return finish([&] { return comm.reduce(c.input, c.output, root, op); });
    case Kind::reduce_scatter:
      return finish([&] { return comm.reduce_scatter(c.input, c.output, op); });
    case Kind::all_to_all: return finish([&] { return comm.all_to_all(c.input, c.output); });
    case Kind::gather: return finish([&] { return comm.gather(c.input, c.output, root); });
    case Kind::scatter: return finish([&] { return comm.scatter(c.input, c.output, root); });
    case Kind::barrier: return finish([&] { return comm.barrier(); });
    case Kind::send_receive:
      return finish(
          [&] { return comm.send_receive(c.input, c.seat.next(), c.output, c.seat.previous()); });
  }
}

}  // namespace boltccl::timing
