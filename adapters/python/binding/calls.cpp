// The methods that move data. The C++ API checks their lengths and types.
#include "bindings.hpp"

namespace boltccl::python {
namespace {

using Counts = std::optional<std::vector<std::size_t>>;
using Access = Array::Access;

Array input_of(nb::handle object) { return {object, Access::read, "the input"}; }
Array output_of(nb::handle object) { return {object, Access::write, "the output"}; }

Arrays apart(nb::handle input, nb::handle output) { return {input_of(input), output_of(output)}; }

Arrays in_place(nb::handle array, Access access) {
  return {{}, {array, access, "the array"}, true};
}

Arrays in_place_or_apart(nb::handle input, nb::handle output) {
  return output.is_none() ? in_place(input, Access::write) : apart(input, output);
}

// Empty for an even call.
std::optional<Blocks> blocks_of(const Counts& counts, const Counts& offsets) {
  if (offsets && !counts) refuse("offsets need counts too");
  if (!counts) return std::nullopt;
  return offsets ? Blocks{*counts, *offsets} : Blocks{*counts};
}

// One call, from its arguments to its result.
class Invocation {
 public:
  Invocation(const Caller& caller, Arrays arrays)
      : caller_(caller), arrays_(std::move(arrays)), lease_(caller.membership) {}

  [[nodiscard]] Op op(std::string_view name) const {
    return caller_.membership->operations.find(*lease_, name, arrays_.in().type);
  }

  // `call(calls, in, out)` runs without the GIL, and takes blocking calls or those of async().
  nb::object run(auto call) {
    const Calls<true>& calls = *lease_;
    const Input in = arrays_.in();
    const Output out = arrays_.out();
    if (!caller_.blocking) {
      auto started = std::make_unique<BackgroundCall>(BackgroundCall{std::move(arrays_)});
      run_unlocked([&] { started->request = call(lease_->async(), in, out); });
      return nb::cast(PendingCall(caller_.membership, std::move(started)));
    }
    if constexpr (std::is_void_v<decltype(call(calls, in, out))>) {
      run_unlocked([&] { call(calls, in, out); });
      return nb::none();
    } else {
      Status status{};
      run_unlocked([&] { status = call(calls, in, out); });
      return nb::cast(status);
    }
  }

 private:
  const Caller& caller_;
  Arrays arrays_;
  Membership::Lease lease_;
};

bool is_root(const Caller& self, int root) { return self.membership->rank == root; }

nb::object barrier(const Caller& self) {
  return Invocation(self, {}).run([](auto calls, Input, Output) { return calls.barrier(); });
}

nb::object all_reduce(const Caller& self, nb::handle input, nb::handle output,
                      std::string_view op_name, std::optional<std::string_view> compression) {
  Invocation invocation(self, in_place_or_apart(input, output));
  const Op op = invocation.op(op_name);
  const auto lossy = static_cast<Compression>(
      compression ? number_named(*compression, "compression", boltccl_compression_name) : 0);
  return invocation.run([&](auto calls, Input in, Output out) {
    return lossy == Compression::none ? calls.all_reduce(in, out, op)
                                      : calls.all_reduce(in, out, lossy, op);
  });
}

nb::object reduce(const Caller& self, nb::handle input, nb::handle output, int root,
                  std::string_view op_name) {
  Invocation invocation(
      self, is_root(self, root) ? in_place_or_apart(input, output) : Arrays{input_of(input), {}});
  const Op op = invocation.op(op_name);
  return invocation.run(
      [&](auto calls, Input in, Output out) { return calls.reduce(in, out, root, op); });
}

nb::object broadcast(const Caller& self, nb::handle input, nb::handle output, int root) {
  const auto arrays = [&]() -> Arrays {
    const bool sends = is_root(self, root);
    if (output.is_none()) return in_place(input, sends ? Access::read : Access::write);
    return sends ? apart(input, output) : Arrays{{}, output_of(output)};
  };
  return Invocation(self, arrays()).run([&](auto calls, Input in, Output out) {
    return calls.broadcast(in, out, root);
  });
}

nb::object all_gather(const Caller& self, nb::handle input, nb::handle output, const Counts& counts,
                      const Counts& offsets) {
  const auto blocks = blocks_of(counts, offsets);
  return Invocation(self, apart(input, output)).run([&](auto calls, Input in, Output out) {
    return blocks ? calls.all_gather(in, out, *blocks) : calls.all_gather(in, out);
  });
}

nb::object reduce_scatter(const Caller& self, nb::handle input, nb::handle output,
                          std::string_view op_name, const Counts& counts, const Counts& offsets) {
  const auto blocks = blocks_of(counts, offsets);
  Invocation invocation(self, apart(input, output));
  const Op op = invocation.op(op_name);
  return invocation.run([&](auto calls, Input in, Output out) {
    return blocks ? calls.reduce_scatter(in, *blocks, out, op) : calls.reduce_scatter(in, out, op);
  });
}

nb::object all_to_all(const Caller& self, nb::handle input, nb::handle output,
                      const Counts& input_counts, const Counts& output_counts,
                      const Counts& input_offsets, const Counts& output_offsets) {
  const auto sent = blocks_of(input_counts, input_offsets);
  const auto received = blocks_of(output_counts, output_offsets);
  if (sent.has_value() != received.has_value()) {
    refuse("give both input_counts and output_counts, or neither");
  }
  return Invocation(self, in_place_or_apart(input, output))
      .run([&](auto calls, Input in, Output out) {
        return sent ? calls.all_to_all(in, *sent, out, *received) : calls.all_to_all(in, out);
      });
}

nb::object gather(const Caller& self, nb::handle input, nb::handle output, int root,
                  const Counts& counts, const Counts& offsets) {
  const auto blocks = blocks_of(counts, offsets);
  return Invocation(self, is_root(self, root) ? apart(input, output) : Arrays{input_of(input), {}})
      .run([&](auto calls, Input in, Output out) {
        return blocks ? calls.gather(in, out, *blocks, root) : calls.gather(in, out, root);
      });
}

nb::object scatter(const Caller& self, nb::handle input, nb::handle output, int root,
                   const Counts& counts, const Counts& offsets) {
  const auto blocks = blocks_of(counts, offsets);
  return Invocation(self,
                    is_root(self, root) ? apart(input, output) : Arrays{{}, output_of(output)})
      .run([&](auto calls, Input in, Output out) {
        return blocks ? calls.scatter(in, *blocks, out, root) : calls.scatter(in, out, root);
      });
}

nb::object send(const Caller& self, nb::handle input, int peer, int tag) {
  return Invocation(self, {input_of(input), {}}).run([&](auto calls, Input in, Output) {
    return calls.send(in, peer, tag);
  });
}

nb::object receive(const Caller& self, nb::handle output, int source, int tag) {
  return Invocation(self, {{}, output_of(output)}).run([&](auto calls, Input, Output out) {
    return calls.receive(out, source, tag);
  });
}

nb::object send_receive(const Caller& self, nb::handle input, int peer, nb::handle output,
                        int source, int send_tag, int receive_tag) {
  return Invocation(self, apart(input, output)).run([&](auto calls, Input in, Output out) {
    return calls.send_receive(in, peer, out, source, send_tag, receive_tag);
  });
}

}  // namespace

void bind_calls(nb::module_& module) {
  const auto optional = [](const char* name) { return nb::arg(name).none() = nb::none(); };
  const auto input = nb::arg("input").none();
  const auto output = nb::arg("output").none();
  const auto root = nb::arg("root") = 0;
  const auto op = nb::arg("op") = "sum";
  const auto counts = optional("counts");
  const auto offsets = optional("offsets");
  const nb::kw_only named;

  nb::class_<Caller>(module, "Calls", nb::is_generic())
      .def("barrier", barrier)
      .def("all_reduce", all_reduce, input, optional("output"), named, op, optional("compression"))
      .def("reduce", reduce, input, optional("output"), named, root, op)
      .def("broadcast", broadcast, input, optional("output"), named, root)
      .def("all_gather", all_gather, input, output, named, counts, offsets)
      .def("reduce_scatter", reduce_scatter, input, output, named, op, counts, offsets)
      .def("all_to_all", all_to_all, input, optional("output"), named, optional("input_counts"),
           optional("output_counts"), optional("input_offsets"), optional("output_offsets"))
      .def("gather", gather, input, optional("output"), named, root, counts, offsets)
      .def("scatter", scatter, input, output, named, root, counts, offsets)
      .def("send", send, input, nb::arg("peer"), named, nb::arg("tag") = 0)
      .def("receive", receive, output, nb::arg("source"), named, nb::arg("tag") = 0)
      .def("send_receive", send_receive, input, nb::arg("peer"), output, nb::arg("source"), named,
           nb::arg("send_tag") = 0, nb::arg("receive_tag") = 0);
}

}  // namespace boltccl::python
