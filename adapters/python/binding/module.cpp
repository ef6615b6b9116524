// The module boltccl._core. Its documentation is in _core.pyi.
#include "bindings.hpp"

namespace boltccl::python {
namespace {

void bind_records(nb::module_& module) {
  nb::class_<Status>(module, "Status")
      .def_ro("source", &Status::source)
      .def_ro("tag", &Status::tag)
      .def_ro("bytes", &Status::bytes)
      .def("__repr__", [](const Status& self) {
        return nb::str("Status(source={}, tag={}, bytes={})")
            .format(self.source, self.tag, self.bytes);
      });
  nb::class_<LinkCounters>(module, "LinkCounters")
      .def_ro("bytes_sent", &LinkCounters::bytes_sent)
      .def_ro("bytes_received", &LinkCounters::bytes_received)
      .def_ro("messages_sent", &LinkCounters::messages_sent)
      .def_ro("messages_received", &LinkCounters::messages_received)
      .def_ro("seconds_waited", &LinkCounters::seconds_waited);
}

void bind_requests(nb::module_& module) {
  nb::class_<Announcements>(module, "Announcements")
      .def(nb::init<>())
      .def("post", &Announcements::post, nb::arg("ticket"))
      .def("take", &Announcements::take, nb::arg("seconds"));

  const auto wait = [](PendingCall& self) {
    self.wait(std::nullopt);
    return self.status();
  };
  nb::class_<PendingCall>(module, "Request")
      .def("wait", wait)
      .def(
          "wait_for", [](PendingCall& self, double seconds) { return self.wait(seconds); },
          nb::arg("seconds"))
      .def("test", [](PendingCall& self) { return self.wait(0); })
      .def_prop_ro("communicator",
                   [](const PendingCall& self) { return Member{{self.membership()}}; })
      .def("_time_out", &PendingCall::time_out, nb::arg("message"))
      .def("_announce", &PendingCall::announce, nb::arg("to"), nb::arg("ticket"));
}

nb::bytes make_id(bool any_host) {
  UniqueId id{};
  run_unlocked([&] { id = make_unique_id(any_host ? Reach::any_host : Reach::this_host); });
  return nb::bytes(id.bytes, sizeof id.bytes);
}

Retyped as_type(nb::object array, std::string_view type) {
  if (nb::isinstance<Retyped>(array)) array = nb::cast<const Retyped&>(array).array;
  return {std::move(array), number_named(type, "type", boltccl_type_name)};
}

void bind(nb::module_& module) {
  attach_to_interpreter();
  bind_records(module);
  bind_calls(module);
  bind_communicator(module);
  bind_requests(module);
  const nb::class_<Retyped> retyped(module, "Retyped");
  module.def("as_type", as_type, nb::arg("array"), nb::arg("type"));
  module.def("make_unique_id", make_id, nb::kw_only(), nb::arg("any_host") = false);
  module.attr("ANY_SOURCE") = any_source;
  module.attr("ANY_TAG") = any_tag;
  module.attr("VERSION") = boltccl_version();
}

}  // namespace
}  // namespace boltccl::python

NB_MODULE(_core, module) { boltccl::python::bind(module); }
