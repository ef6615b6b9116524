#include "bootstrap/transports.hpp"

#include "platform/fail.hpp"
#include "platform/plugin.hpp"
#include "shm/transport.hpp"
#include "tcp/transport.hpp"
#include "thunderbolt/transport.hpp"

namespace boltccl::bootstrap {
namespace {

std::shared_ptr<Transport> load_plugin(const std::string& name) {
  void* entry = nullptr;
  try {
    entry = platform::find_in_plugin(name, "boltccl_make_transport_v1");
  } catch (const Error& error) {
    fail(BOLTCCL_INVALID_SETTING,
         "there is no transport '{}'; use auto, shm, tcp, thunderbolt, or a plug-in such as ucx "
         "({})",
         name, error.what());
  }
  return std::shared_ptr<Transport>(
      reinterpret_cast<decltype(&boltccl_make_transport_v1)>(entry)());
}

}  // namespace

thunderbolt::Options thunderbolt_options(const settings::Settings& settings) {
  thunderbolt::Options options{.verbs_library = settings.verbs_library,
                               .checksums = settings.checksums};
  options.largest_bulk_slot = settings.bulk_slot_bytes.value_or(options.largest_bulk_slot);
  return options;
}

std::shared_ptr<Transport> make_transport(const std::string& name,
                                          const settings::Settings& settings) {
  if (name == "shm") return shm::make_transport();
  if (name == "tcp") return tcp::make_transport();
  if (name == "thunderbolt") return thunderbolt::make_transport(thunderbolt_options(settings));
  return load_plugin(name);
}

LinkTraits nominal_traits(const std::string& name, bool one_machine, std::size_t cables) {
  if (name == "shm") return shm::nominal_traits();
  if (name == "tcp") return tcp::nominal_traits(one_machine, 0);
  if (name == "thunderbolt") return thunderbolt::nominal_traits(cables);
  load_plugin(name);
  void* entry = nullptr;
  try {
    entry = platform::find_in_plugin(name, "boltccl_nominal_traits_v1");
  } catch (const Error&) {
    fail(BOLTCCL_INVALID_SETTING,
         "the plug-in '{}' does not define boltccl_nominal_traits_v1, so it has no plan until it "
         "runs; use boltccl bench --plan",
         name);
  }
  LinkTraits traits;
  reinterpret_cast<decltype(&boltccl_nominal_traits_v1)>(entry)(&traits);
  return traits;
}

}  // namespace boltccl::bootstrap
