#include "thunderbolt/verbs.hpp"

#include <dlfcn.h>

#include "platform/fail.hpp"
#include "platform/rdma.hpp"

namespace boltccl::thunderbolt {

Verbs::Verbs(const std::string& library) {
  const std::string name = library.empty() ? platform::verbs_library().name : library;
  const char* fix = library.empty()
                        ? platform::verbs_library().how_to_get
                        : "Set BOLTCCL_VERBS_LIBRARY to a verbs library, or leave it unset";
  void* handle = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) fail(BOLTCCL_LINK_FAILED, "cannot load the RDMA library ({}). {}", ::dlerror(), fix);

  const auto resolve = [&]<class Function>(Function*& function, const char* symbol) {
    function = reinterpret_cast<Function*>(::dlsym(handle, symbol));
    if (!function) fail(BOLTCCL_LINK_FAILED, "the library {} lacks {}. {}", name, symbol, fix);
  };
  resolve(get_device_list, "ibv_get_device_list");
  resolve(free_device_list, "ibv_free_device_list");
  resolve(get_device_name, "ibv_get_device_name");
  resolve(open_device, "ibv_open_device");
  resolve(close_device, "ibv_close_device");
  resolve(query_device, "ibv_query_device");
  resolve(query_port, "ibv_query_port");
  resolve(query_gid, "ibv_query_gid");
  resolve(alloc_pd, "ibv_alloc_pd");
  resolve(dealloc_pd, "ibv_dealloc_pd");
  resolve(reg_mr, "ibv_reg_mr");
  resolve(dereg_mr, "ibv_dereg_mr");
  resolve(create_cq, "ibv_create_cq");
  resolve(destroy_cq, "ibv_destroy_cq");
  resolve(create_qp, "ibv_create_qp");
  resolve(query_qp, "ibv_query_qp");
  resolve(modify_qp, "ibv_modify_qp");
  resolve(destroy_qp, "ibv_destroy_qp");
}

}  // namespace boltccl::thunderbolt
