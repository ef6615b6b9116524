#pragma once

#include <string>

#include "thunderbolt/verbs_abi.hpp"

namespace boltccl::thunderbolt {

// The calls of a verbs library that are known to resolve in Apple's, without their ibv_ prefix.
struct Verbs {
  // An empty name stands for the platform's library. It is never unloaded, since parked objects
  // live until exit.
  explicit Verbs(const std::string& library);

  abi::Device** (*get_device_list)(int*);
  void (*free_device_list)(abi::Device**);
  const char* (*get_device_name)(abi::Device*);
  abi::Context* (*open_device)(abi::Device*);
  int (*close_device)(abi::Context*);
  int (*query_device)(abi::Context*, abi::DeviceAttr*);
  int (*query_port)(abi::Context*, std::uint8_t, abi::PortAttr*);
  int (*query_gid)(abi::Context*, std::uint8_t, int, abi::Gid*);
  abi::Pd* (*alloc_pd)(abi::Context*);
  int (*dealloc_pd)(abi::Pd*);
  abi::Mr* (*reg_mr)(abi::Pd*, void*, std::size_t, int);
  int (*dereg_mr)(abi::Mr*);
  abi::Cq* (*create_cq)(abi::Context*, int, void*, void*, int);
  int (*destroy_cq)(abi::Cq*);
  abi::Qp* (*create_qp)(abi::Pd*, abi::QpInitAttr*);
  int (*query_qp)(abi::Qp*, abi::QpAttr*, int, abi::QpInitAttr*);
  int (*modify_qp)(abi::Qp*, abi::QpAttr*, int);
  int (*destroy_qp)(abi::Qp*);
};

}  // namespace boltccl::thunderbolt
