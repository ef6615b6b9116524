// What tensor parallelism asks of the all-reduce in some well-known language models.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace boltccl::command {

struct Model {
  std::string_view name;
  std::size_t hidden;  // elements that each call carries for each token
  int layers;

  // One after attention, and one after the MLP or the experts.
  [[nodiscard]] int calls_per_pass() const { return 2 * layers; }
};

inline constexpr auto models = std::to_array<Model>({
    {"qwen3-235b", 4096, 94},
    {"deepseek-v3.1", 7168, 61},
    {"kimi-k2", 7168, 61},
    {"llama-70b", 8192, 80},
});

struct Phase {
  std::string_view name;
  std::size_t tokens;  // in one pass
};

// Batching and speculation decode several tokens a pass. mlx-lm prefills 2048, and exo 4096.
inline constexpr auto phases =
    std::to_array<Phase>({{"decode", 1}, {"decode", 8}, {"prefill", 2048}, {"prefill", 4096}});

}  // namespace boltccl::command
