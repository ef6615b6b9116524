// The commands that a cluster still needs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/doctor/cluster.hpp"

namespace boltccl::command::setup {

using doctor::Cluster;
using doctor::Network;
using doctor::Words;

// Each stage ends on every host before the next begins.
enum class Stage : std::uint8_t { bridge, address, key, key_copy };

struct Step {
  Stage stage = Stage::bridge;
  std::string host;
  std::string purpose;
  std::string command;  // for sh
  std::string undo;
  std::string key_from = {};  // the host whose key is the command's standard input

  [[nodiscard]] bool needs_root() const { return stage <= Stage::address; }
};

struct Plan {
  std::vector<Step> steps;
  Words assumptions;  // made where a capture is silent
  Words hazards;      // of running the steps over ssh
  Words obstacles;    // what leaves the plan incomplete
};

// Bridges and addresses. New subnets come from `pool`, or else from a private range that is free.
void plan_network(const Cluster& cluster, const std::optional<Network>& pool, Plan& plan);

// A line of comment. zsh reads a pasted one as a command, so it holds nothing that would run.
std::string comment(std::string text);

// The commands as a person would type them, and then their undo.
std::string script_of(const std::vector<Step>& steps);
std::string undo_of(const std::vector<Step>& steps);

}  // namespace boltccl::command::setup
