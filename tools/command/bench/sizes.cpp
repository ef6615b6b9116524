#include "command/bench/sizes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string_view>

#include "command/status.hpp"
#include "platform/memory.hpp"

namespace boltccl::command {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = kib * kib;
constexpr std::size_t largest_size = mib * mib;
constexpr std::size_t most_sizes = 10'000;

std::size_t parse_size(std::string_view flag, const std::string& text) {
  std::size_t number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  std::string unit(rest, end);
  for (char& letter : unit) letter = static_cast<char>(std::toupper(letter & 0xff));

  std::size_t scale = 1;
  for (const std::string prefix : {"", "K", "M", "G"}) {
    const bool matches = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (matches && error != std::errc::invalid_argument) {
      if (error == std::errc{} && number <= largest_size / scale) return number * scale;
      refuse("{}: {} is past the limit of 1024G", flag, text);
    }
    scale *= kib;
  }
  refuse("{}: '{}' is not a size; write a whole number, as in 512, 14K, 64M or 1G", flag, text);
}

std::vector<std::size_t> stepped_sizes(const BenchOptions& options) {
  std::size_t first = parse_size("--minbytes", options.min_bytes.value_or("8"));
  std::size_t last = parse_size("--maxbytes", options.max_bytes.value_or("64M"));
  if (!options.min_bytes) first = std::min(first, last);
  if (!options.max_bytes) last = std::max(first, last);
  if (first > last) refuse("--minbytes ({}) is more than --maxbytes ({})", first, last);
  const std::size_t step = options.step_bytes ? parse_size("--stepbytes", *options.step_bytes) : 0;
  if (options.step_bytes && step == 0) refuse("--stepbytes must be at least 1");
  const auto factor = static_cast<std::size_t>(options.step_factor.value_or(2));

  std::vector<std::size_t> sizes;
  for (std::size_t size = first; size <= last;) {
    if (sizes.size() == most_sizes) refuse("that is over {} sizes; take larger steps", most_sizes);
    sizes.push_back(size);
    size = step != 0 ? size + step : std::max<std::size_t>(size * factor, 1);
  }
  return sizes;
}

}  // namespace

std::vector<std::size_t> chosen_sizes(const BenchOptions& options) {
  if (options.min_bytes || options.max_bytes || options.step_bytes || options.step_factor) {
    return stepped_sizes(options);
  }
  if (options.sizes.empty()) {
    return {8, kib, 8 * kib, 14 * kib, 64 * kib, 256 * kib, mib, 4 * mib, 16 * mib, 64 * mib};
  }
  std::vector<std::size_t> sizes(options.sizes.size());
  std::ranges::transform(options.sizes, sizes.begin(),
                         [](const std::string& text) { return parse_size("--sizes", text); });
  return sizes;
}

void require_memory(std::size_t bytes, int ranks) {
  const auto pages = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES));
  const std::size_t present = pages * platform::page_bytes();
  const std::size_t needed = 2 * bytes * static_cast<std::size_t>(ranks);
  if (needed <= present) return;
  refuse("buffers of {} MiB need {} MiB of memory, and this machine has {} MiB; use smaller sizes",
         bytes / mib, needed / mib, present / mib);
}

}  // namespace boltccl::command
