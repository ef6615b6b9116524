// Starting, dividing, inspecting and closing communicators.
#include <cstring>

#include "bindings.hpp"

namespace boltccl::python {
namespace {

using Lease = Membership::Lease;
using Text = std::optional<std::string>;
using Time = std::optional<double>;

// `make` runs without the GIL, and gives a communicator or nothing.
std::optional<Member> join(auto make) {
  std::optional<Communicator> made;
  run_unlocked([&] { made = make(); });
  if (!made) return std::nullopt;
  return Member{{std::make_shared<Membership>(std::move(*made))}};
}

Communicator start_by_environment(const Config& config) {
  return Communicator::from_environment(config);
}

Communicator start_by_id(const Config& config, const nb::bytes& id, int rank, int size) {
  UniqueId plain{};
  if (id.size() != sizeof plain.bytes) refuse("unique_id is not from make_unique_id()");
  std::memcpy(plain.bytes, id.data(), sizeof plain.bytes);
  return {plain, rank, size, config};
}

void gather_through(const nb::callable& all_gather, std::span<const std::byte> mine,
                    std::span<std::byte> all) {
  const nb::gil_scoped_acquire locked;
  const nb::list parts(all_gather(nb::bytes(mine.data(), mine.size())));
  const char* const rule = "all_gather must return the bytes that each rank gave it, in rank order";
  if (parts.size() * mine.size() != all.size()) refuse(rule);
  for (const nb::handle part : parts) {
    if (!nb::isinstance<nb::bytes>(part) || nb::len(part) != mine.size()) refuse(rule);
    std::memcpy(all.data(), nb::borrow<nb::bytes>(part).data(), mine.size());
    all = all.subspan(mine.size());
  }
}

Communicator start_by_all_gather(const Config& config, const nb::callable& all_gather, int rank,
                                 int size) {
  // The library goes on to tell the others of a failure, but after Ctrl-C nothing may wait for
  // them.
  std::exception_ptr failure;
  const auto exchange = [&](std::span<const std::byte> mine, std::span<std::byte> all) {
    try {
      if (!failure && !mine.empty()) gather_through(all_gather, mine, all);
    } catch (...) {
      failure = std::current_exception();
    }
    if (failure) std::rethrow_exception(failure);
  };
  return {exchange, rank, size, config};
}

// Binds `start` as a static method, with the fields of its Config as keyword arguments.
template <class... Arguments>
void bind_start(nb::class_<Member, Caller>& type, const char* name,
                Communicator (*start)(const Config&, Arguments...), auto... names) {
  const auto with_settings = [start](Arguments... arguments, const Text& transport,
                                     const Text& algorithm, const Text& hostfile, Time timeout,
                                     Time startup_timeout) {
    const Config config{transport.value_or(""), algorithm.value_or(""), hostfile.value_or(""),
                        timeout.value_or(0), startup_timeout.value_or(0)};
    return *join([&] { return start(config, arguments...); });
  };
  const auto setting = [](const char* field) { return nb::arg(field).none() = nb::none(); };
  type.def_static(name, with_settings, names..., nb::kw_only(), setting("transport"),
                  setting("algorithm"), setting("hostfile"), setting("timeout"),
                  setting("startup_timeout"));
}

std::optional<Member> split(const Member& self, std::optional<int> color, int key) {
  if (color && *color < 0) refuse("color must be None, or 0 or more");
  const Lease comm(self.membership);
  return join([&] { return comm->split(color.value_or(BOLTCCL_NO_COLOR), key); });
}

Member duplicate(const Member& self) {
  const Lease comm(self.membership);
  return *join([&] { return comm->duplicate(); });
}

std::pair<Member, std::vector<int>> shrink(const Member& self) {
  const Lease comm(self.membership);
  std::vector<int> old_ranks;
  Member survivors = *join([&] { return comm->shrink(&old_ranks); });
  return {survivors, old_ranks};
}

Time deadline_of(const Member& self) { return self.membership->deadline; }

void set_deadline(const Member& self, Time seconds) {
  Lease(self.membership)->set_deadline(std::chrono::duration<double>(seconds.value_or(0)));
  self.membership->deadline = seconds == 0.0 ? std::nullopt : seconds;
}

// Binds a question whose answer may wait for the library's lock, or for other ranks.
template <class Answer, class... Arguments>
auto asking(Answer (Communicator::*question)(Arguments...) const) {
  return [question](const Member& self, Arguments... arguments) {
    const Lease comm(self.membership);
    std::conditional_t<std::is_same_v<Answer, std::string_view>, std::string, Answer> answer{};
    run_unlocked([&] { answer = ((*comm).*question)(arguments...); });
    return answer;
  };
}

// An exception that ends the block is not replaced by one from closing.
void leave(const Member& self, nb::handle type, nb::handle /*value*/, nb::handle /*traceback*/) {
  try {
    self.membership->close();
  } catch (const Error&) {
    if (type.is_none()) throw;
  }
}

std::string represent(const Member& self) {
  const Membership& membership = *self.membership;
  return "<boltccl.Communicator: rank " + std::to_string(membership.rank) + " of " +
         std::to_string(membership.size) + (membership.is_closed() ? ", closed>" : ">");
}

}  // namespace

void bind_communicator(nb::module_& module) {
  nb::class_<Member, Caller> type(module, "Communicator");
  const nb::arg rank("rank");
  const nb::arg size("size");
  bind_start(type, "from_environment", start_by_environment);
  bind_start(type, "from_unique_id", start_by_id, nb::arg("unique_id"), rank, size);
  bind_start(type, "from_all_gather", start_by_all_gather, nb::arg("all_gather"), rank, size);

  type.def_prop_ro("rank", [](const Member& self) { return self.membership->rank; })
      .def_prop_ro("size", [](const Member& self) { return self.membership->size; })
      .def_prop_ro("background", [](const Member& self) { return Caller{self.membership, false}; })
      .def("split", split, nb::arg("color").none(), nb::arg("key") = 0)
      .def("duplicate", duplicate)
      .def("shrink", shrink)
      .def_prop_rw("deadline", deadline_of, set_deadline, nb::for_setter(nb::arg("seconds").none()))
      .def("transport", asking(&Communicator::transport), nb::arg("peer"))
      .def("counters", asking(&Communicator::counters), nb::arg("peer"))
      .def("describe", asking(&Communicator::describe))
      .def("report", asking(&Communicator::report))
      .def("abort", [](const Member& self) { self.membership->abort(); })
      .def("close", [](const Member& self) { self.membership->close(); })
      .def("__enter__", [](nb::handle self) { return self; })
      .def("__exit__", leave, nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("__repr__", represent);
}

}  // namespace boltccl::python
