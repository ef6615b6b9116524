#pragma once

#include <deque>
#include <string>
#include <vector>

#include "control/handshake.hpp"
#include "platform/socket.hpp"
#include "platform/waiting.hpp"

namespace boltccl::control {

struct Guest {
  Introduction introduction;
  std::uint32_t version = 0;
  platform::Socket socket;
};

// Listens, and lets in those who know the key. Handshakes run side by side and never block, so a
// port probe or a slow client delays nobody.
class Door {
 public:
  Door(std::vector<platform::Listener> listeners, const Key& key)
      : listeners_(std::move(listeners)), key_(key) {}

  void watch(std::vector<pollfd>& watched) const;
  // Returns those whose handshakes have just ended well.
  std::vector<Guest> admit();

  // Why the last boltccl process to be turned away was; empty if none has been.
  [[nodiscard]] const std::string& last_refusal() const { return last_refusal_; }

 private:
  struct Caller {
    platform::Socket socket;
    Challenge challenge;
    Answer answer = {};
    std::size_t answered_bytes = 0;
  };

  void challenge(platform::Socket socket);
  void hear(Caller& caller, std::vector<Guest>& admitted);

  std::vector<platform::Listener> listeners_;
  Key key_;
  std::deque<Caller> callers_;
  std::string last_refusal_;
};

}  // namespace boltccl::control
