#include <algorithm>
#include <climits>

#include "api/arguments.hpp"
#include "bootstrap/pairing.hpp"
#include "bootstrap/shrink.hpp"
#include "platform/interrupt.hpp"

namespace boltccl::api {
namespace {

void check_place(int rank, int size) {
  check_size(size);
  check_rank(rank, size, "rank");
}

void start(boltccl_comm_t* comm, const boltccl_config_t* config, const bootstrap::Meet& meet,
           bool is_alone = false) {
  *comm = new boltccl_comm(bootstrap::start(config, meet, is_alone));
}

void run(boltccl_comm& comm, const Arguments& arguments) {
  engine::CollectivePart part;
  prepare_even(comm, arguments, part);
  run_blocking(comm, nullptr, part);
}

boltccl_comm* split(boltccl_comm& parent, int color, int key) {
  if (color < 0 && color != BOLTCCL_NO_COLOR) {
    fail(BOLTCCL_INVALID_ARGUMENT, "color is {}, but must be BOLTCCL_NO_COLOR or not negative",
         color);
  }
  struct Wish {
    int color;
    int key;
    engine::CommunicatorId id;
  };
  const Wish own{color, key, parent.node().reserve_id()};
  std::vector<Wish> wishes(parent.size);
  run(parent, {collectives::Collective::all_gather, &own, wishes.data(), sizeof own});

  std::vector<int> ranks;
  for (int rank = 0; rank < parent.size; ++rank) {
    if (wishes[rank].color == color) ranks.push_back(rank);
  }
  std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(wishes[rank].key, rank); });

  // Whatever happens here, the others expect this rank in the second round, which tells each member
  // whether all are ready to receive.
  bootstrap::Membership membership = parent.membership;
  membership.communicator = nullptr;
  std::optional<Error> failure;
  try {
    if (color != BOLTCCL_NO_COLOR) {
      engine::Group group = parent.engine().group().subgroup(ranks);
      for (int rank = 0; rank < group.size(); ++rank)
        group.members[rank].id = wishes[ranks[rank]].id;
      if (membership.settings->log && group.rank == 0) {
        bootstrap::write_log(parent.rank, "a new group has these links:\n" + group.describe());
      }
      membership.communicator = &parent.node().open(std::move(group));
    }
  } catch (const Error& error) {
    failure = error;
  }
  try {
    const boltccl_result_t result = failure ? failure->code() : BOLTCCL_SUCCESS;
    std::vector<boltccl_result_t> results(parent.size);
    run(parent, {collectives::Collective::all_gather, &result, results.data(), sizeof result});
    for (const int rank : ranks) {
      if (failure || results[rank] == BOLTCCL_SUCCESS) continue;
      fail(results[rank], "rank {} could not join the new communicator; see the error there", rank);
    }
  } catch (const Error& error) {
    failure = error;
    if (membership.communicator != nullptr) {
      parent.node().abort(*membership.communicator, error);
      parent.node().close(*membership.communicator);
    }
  }
  if (failure) throw Error(*failure);
  if (color == BOLTCCL_NO_COLOR) return nullptr;
  parent.node().locked([&] { membership.communicator->repeat_failure(); });
  return new boltccl_comm(membership);
}

}  // namespace
}  // namespace boltccl::api

using namespace boltccl;
using api::given;
using api::guard;

boltccl_result_t boltccl_get_unique_id(boltccl_unique_id_t* id, boltccl_reach_t reach) {
  return guard(__func__, [&] {
    boltccl_unique_id_t& result = given(id, "id");
    if (reach != BOLTCCL_THIS_HOST && reach != BOLTCCL_ANY_HOST) {
      fail(BOLTCCL_INVALID_ARGUMENT,
           "reach is {}, but must be BOLTCCL_THIS_HOST or BOLTCCL_ANY_HOST", reach);
    }
    result = bootstrap::make_unique_id(settings::load_settings(nullptr), reach == BOLTCCL_ANY_HOST);
  });
}

boltccl_result_t boltccl_comm_init_rank(boltccl_comm_t* comm, int size,
                                        const boltccl_unique_id_t* id, int rank,
                                        const boltccl_config_t* config) {
  return guard(__func__, [&] {
    given(comm, "comm") = nullptr;
    api::check_place(rank, size);
    const auto meet = [&](const settings::Settings& settings) {
      return bootstrap::meet_by_id(given(id, "id"), rank, size, settings);
    };
    api::start(comm, config, meet, size == 1);
  });
}

boltccl_result_t boltccl_comm_init_env(boltccl_comm_t* comm, const boltccl_config_t* config) {
  return guard(__func__, [&] {
    given(comm, "comm") = nullptr;
    api::start(comm, config, bootstrap::meet_by_environment);
  });
}

boltccl_result_t boltccl_comm_init_callback(boltccl_comm_t* comm, int size, int rank,
                                            boltccl_all_gather_fn all_gather, void* context,
                                            const boltccl_config_t* config) {
  return guard(__func__, [&] {
    given(comm, "comm") = nullptr;
    api::check_place(rank, size);
    api::start(comm, config, [&](const settings::Settings& /*settings*/) {
      return bootstrap::meet_by_callback(given(all_gather, "all_gather"), context, rank, size);
    });
  });
}

boltccl_result_t boltccl_comm_split(boltccl_comm_t comm, int color, int key,
                                    boltccl_comm_t* group) {
  return guard(__func__, [&] {
    given(group, "group") = nullptr;
    *group = api::split(given(comm, "comm"), color, key);
  });
}

boltccl_result_t boltccl_comm_duplicate(boltccl_comm_t comm, boltccl_comm_t* copy) {
  return guard(__func__, [&] {
    given(copy, "copy") = nullptr;
    *copy = api::split(given(comm, "comm"), 0, 0);
  });
}

boltccl_result_t boltccl_comm_shrink(boltccl_comm_t comm, boltccl_comm_t* survivors,
                                     int* old_ranks) {
  return guard(__func__, [&] {
    given(survivors, "survivors") = nullptr;
    static_cast<void>(given(comm, "comm").node());
    std::vector<int> ranks;
    *survivors = new boltccl_comm(bootstrap::shrink(comm->membership, ranks));
    if (old_ranks != nullptr) std::ranges::copy(ranks, old_ranks);
  });
}

boltccl_result_t boltccl_comm_set_deadline(boltccl_comm_t comm, double seconds) {
  return guard(__func__, [&] { given(comm, "comm").deadline = api::checked_wait(seconds); });
}

void boltccl_set_interrupt_check(boltccl_interrupt_fn check, void* context) {
  platform::set_interrupt_check(check, context);
}

boltccl_result_t boltccl_comm_abort(boltccl_comm_t comm) {
  return guard(__func__, [&] {
    const boltccl_comm& self = given(comm, "comm");
    self.node().abort(self.engine(),
                      make_error(BOLTCCL_ABORTED, "rank {} aborted the communicator", self.rank));
  });
}

boltccl_result_t boltccl_comm_destroy(boltccl_comm_t comm) {
  return guard(__func__, [&] {
    if (comm == nullptr || comm->membership.node->is_disowned()) return;
    const std::unique_ptr<boltccl_comm> owner(comm);
    const std::optional<Error> disagreement = comm->node().close(comm->engine());
    // After the pending calls, which may share its word.
    if (comm->next_gate) engine::release(*comm->next_gate, BOLTCCL_ABORTED);
    if (disagreement) throw Error(*disagreement);
  });
}

boltccl_result_t boltccl_op_create(boltccl_comm_t comm, boltccl_reduce_fn function, void* context,
                                   size_t width, boltccl_op_t* op) {
  return guard(__func__, [&] {
    given(op, "op");
    given(function, "function");
    if (width < 1 || width > engine::UserOp::largest_value) {
      fail(BOLTCCL_INVALID_ARGUMENT, "width is {}, but must be 1 to {}", width,
           engine::UserOp::largest_value);
    }
    const std::lock_guard lock(given(comm, "comm").mutex);
    // Each communicator counts from its own start, so that another's handle is refused.
    do {
      const std::uint32_t number = (comm->engine().id() << 16) + comm->ops_created++;
      *op = static_cast<boltccl_op_t>(number % (INT_MAX - BOLTCCL_OP_COUNT)) + BOLTCCL_OP_COUNT;
    } while (!comm->user_ops.emplace(*op, engine::UserOp{function, context, width}).second);
  });
}

boltccl_result_t boltccl_op_destroy(boltccl_comm_t comm, boltccl_op_t op) {
  return guard(__func__, [&] {
    const std::lock_guard lock(given(comm, "comm").mutex);
    if (comm->user_ops.erase(op) == 0) {
      fail(BOLTCCL_INVALID_ARGUMENT, "{} is not a user operation of this communicator", op);
    }
  });
}
