#include "engine/digest.hpp"

#include <fmt/core.h>

#include "collectives/candidates.hpp"
#include "engine/types.hpp"
#include "platform/compression.hpp"

namespace boltccl::engine {

std::string describe_call(std::uint64_t digest) {
  using collectives::Collective;
  const auto take = [&](int bits) {
    const std::uint64_t field = digest & ((std::uint64_t{1} << bits) - 1);
    digest >>= bits;
    return field;
  };
  const std::uint64_t bytes = take(digest_length_bits);
  const std::uint64_t root = take(8);
  const auto op = static_cast<boltccl_op_t>(take(3));
  const TypeInfo& type = types.at(take(4));
  const bool uneven = take(1) != 0;
  if (digest >= collectives::collective_names.size()) return "an unknown call";
  const auto collective = static_cast<Collective>(digest);
  if (collective == Collective::barrier) return "barrier()";

  std::string text = fmt::format("{}{}(", name_of(collective), uneven ? "_v" : "");
  if (uneven && (bytes == 0 || bytes >= length_limit)) {
    text += op == no_op ? "its own counts" : type.name;
  } else {
    text += op == no_op ? fmt::format("{} bytes", bytes)
                        : fmt::format("{} x {}", bytes / type.bytes, type.name);
    if (uneven) text += " for this pair";
  }
  if (op != no_op) text += fmt::format(", {}", is_builtin(op) ? op_names.at(op) : "user operation");
  if (has_root(collective)) text += fmt::format(", root {}", root);
  if (collective == Collective::all_reduce && root > 0 && root < compression_names.size()) {
    text += fmt::format(", sent as {}", compression_names.at(root));
  }
  return text + ")";
}

}  // namespace boltccl::engine
