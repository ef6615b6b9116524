#include "command/bench/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "command/bench/sizes.hpp"
#include "command/status.hpp"

namespace boltccl::command {
namespace {

using Names = std::vector<std::string>;

// nccl-tests' spellings, and the usual short ones.
std::string spelled_out(const std::string& name) {
  static const std::map<std::string, std::string> aliases = {
      {"half", "float16"},         {"float", "float32"},      {"double", "float64"},
      {"fp16", "float16"},         {"fp32", "float32"},       {"fp64", "float64"},
      {"bf16", "bfloat16"},        {"f8e4m3", "float8_e4m3"}, {"f8e5m2", "float8_e5m2"},
      {"prod", "product"},         {"avg", "average"},        {"alltoall", "all_to_all"},
      {"sendrecv", "send_receive"}};
  const auto found = aliases.find(name);
  return found == aliases.end() ? name : found->second;
}

int find_name(std::string_view what, const Names& names, const std::string& name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, spelled_out(name));
  if (found == names.end()) {
    refuse("there is no {} '{}'; choose from {}", what, name, fmt::join(names, ", "));
  }
  return static_cast<int>(found - names.begin());
}

// The place of `name` among `names`, or every place for "all".
std::vector<int> choose(std::string_view what, Names names, const std::string& name) {
  std::vector<int> places(names.size());
  std::iota(places.begin(), places.end(), 0);
  if (name == "all") return places;
  names.emplace_back("all");
  return {find_name(what, names, name)};
}

Names names_up_to(int count, auto name_of) {
  Names names(count);
  for (int i = 0; i < count; ++i) names[i] = name_of(i);
  return names;
}

Names names_of(const auto& items) {
  return names_up_to(static_cast<int>(items.size()), [&](int i) { return items[i].name; });
}

const Operation& chosen_operation(const BenchOptions& options) {
  const Names names = names_of(operations());
  if (options.operation.empty() && !options.model) {
    refuse("name an operation to time: {}", fmt::join(names, ", "));
  }
  const std::string name = options.operation.empty() ? "all_reduce" : options.operation;
  const Operation& operation = operations()[find_name("operation", names, name)];
  if (options.model && name != "all_reduce") refuse("--model times all_reduce, not {}", name);
  return operation;
}

std::vector<std::size_t> model_sizes(const std::vector<Model>& chosen, boltccl_type_t type) {
  std::set<std::size_t> sizes;
  for (const Model& model : chosen) {
    for (const Phase& phase : phases) {
      sizes.insert(phase.tokens * model.hidden * boltccl_type_size(type));
    }
  }
  return {sizes.begin(), sizes.end()};
}

// What docs/numerics.md allows. A type no wider than its compressed form stays exact.
timing::Loss loss_of(boltccl_compression_t compression, std::size_t element_bytes) {
  if (compression == BOLTCCL_COMPRESS_BF16 && element_bytes > 2) return {.of_magnitude = 1.0 / 256};
  if (compression == BOLTCCL_COMPRESS_INT8 && element_bytes > 1) return {.of_largest = 1.0 / 252};
  return {};
}

// The choices if they apply to the operation, or else a single blank.
std::vector<std::optional<int>> where(bool applies, const std::vector<int>& choices) {
  if (!applies) return {std::nullopt};
  return {choices.begin(), choices.end()};
}

}  // namespace

std::size_t Sweep::largest_bytes() const { return std::ranges::max(cases, {}, &Case::bytes).bytes; }

Sweep plan_sweep(const BenchOptions& options, int ranks) {
  const Operation& operation = chosen_operation(options);
  Sweep sweep{&operation,
              {},
              {},
              options.placement != "in",
              options.placement != "out" && operation.works_in_place};
  if (!sweep.out_of_place && !sweep.in_place) refuse("{} has no in-place form", operation.name);
  const Names compressions = names_up_to(BOLTCCL_COMPRESSION_COUNT, boltccl_compression_name);
  sweep.compression = find_name("compression", compressions, options.compression);
  if (sweep.compression != BOLTCCL_COMPRESS_NONE && operation.kind != timing::Kind::all_reduce) {
    refuse("--compression is for all_reduce, not {}", operation.name);
  }
  if (options.model) {
    for (const int i : choose("model", names_of(models), *options.model)) {
      sweep.models.push_back(models[i]);
    }
  }

  const auto types = choose("type", names_up_to(BOLTCCL_TYPE_COUNT, boltccl_type_name),
                            options.type.value_or(options.model ? "bfloat16" : "float32"));
  const auto ops = choose("reduction", names_up_to(BOLTCCL_OP_COUNT, boltccl_op_name), options.op);
  const auto roots = choose("root", names_up_to(ranks, [](int i) { return std::to_string(i); }),
                            options.root.value_or("0"));
  const std::vector<std::size_t> sizes = chosen_sizes(options);
  if (options.model && types.size() * ops.size() > 1) {
    refuse("--model takes one type and one reduction");
  }
  if (!operation.moves_data()) {
    sweep.cases.emplace_back();
    return sweep;
  }

  for (const boltccl_type_t type : types) {
    for (const auto op : where(operation.reduces(), ops)) {
      for (const auto root : where(operation.has_root() && options.root, roots)) {
        for (const std::size_t bytes : options.model ? model_sizes(sweep.models, type) : sizes) {
          Case blank{type, boltccl_type_size(type), op, root};
          blank.loss = loss_of(sweep.compression, blank.element_bytes);
          sweep.cases.push_back(blank.sized(bytes, operation.blocks(ranks)));
        }
      }
    }
  }
  return sweep;
}

}  // namespace boltccl::command
