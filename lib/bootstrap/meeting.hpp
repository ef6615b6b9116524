// The ways in which ranks find each other. Each ends in a Meeting, from which start-up goes on
// alike.
#pragma once

#include <boltccl/boltccl.h>

#include <functional>
#include <optional>
#include <vector>

#include "control/key.hpp"
#include "control/wire.hpp"
#include "platform/address.hpp"
#include "settings/settings.hpp"

namespace boltccl::bootstrap {

struct Meeting {
  int rank = 0;
  int size = 0;
  control::Key key{};
  std::function<std::vector<control::Bytes>(const control::Bytes&)> all_gather = {};
  // Throws if another rank is known to have quit.
  std::function<void()> listen = [] {};
  // Makes the others fail by this error, unless it came from them.
  std::function<void(const Error&)> quit = [](const Error&) {};
  // The two ends of this rank's connection to the coordinator, if that is on another host.
  std::optional<platform::Ip> own_ip = {};
  std::optional<platform::Ip> coordinator_ip = {};

  // For a meeting of survivors (shrink.cpp).
  std::function<void()> conclude = {};  // in place of the last round
  std::uint64_t topic = 0;              // for the mail between pairs
  bool of_survivors = false;

  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& mine) const {
    std::vector<T> all;
    for (const control::Bytes& part : all_gather(control::encode(mine))) {
      all.push_back(control::decode<T>(part));
    }
    return all;
  }
};

boltccl_unique_id_t make_unique_id(const settings::Settings& settings, bool any_host);

Meeting meet_by_id(const boltccl_unique_id_t& id, int rank, int size,
                   const settings::Settings& settings);
Meeting meet_by_environment(const settings::Settings& settings);
Meeting meet_by_callback(boltccl_all_gather_fn all_gather, void* context, int rank, int size);

}  // namespace boltccl::bootstrap
