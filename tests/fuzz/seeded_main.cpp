// Runs a fuzz target without libFuzzer: `PROGRAM INPUTS` tries its seeds and that many mutants of
// them, and `PROGRAM --seeds FOLDER` writes the seeds as a corpus.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "target.hpp"

namespace {

using boltccl::fuzz::Bytes;

void mutate(Bytes& input, const Bytes& donor, std::mt19937& random) {
  const auto below = [&](std::size_t limit) {
    return static_cast<std::ptrdiff_t>(random() % limit);
  };
  if (input.empty()) input.resize(1);
  const auto place = input.begin() + below(input.size());
  const auto source = donor.begin() + below(donor.size());
  switch (below(6)) {
    case 0: *place = static_cast<std::byte>(random()); break;
    case 1: *place = static_cast<std::byte>(below(4) - 1); break;
    case 2: *place ^= static_cast<std::byte>(1 << below(8)); break;
    case 3: *place = *source; break;
    case 4: input.erase(place, place + std::min(below(16), input.end() - place)); break;
    default: input.insert(place, source, source + std::min(below(64), donor.end() - source));
  }
}

void run(const Bytes& input) {
  LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
}

}  // namespace

int main(int argc, char** argv) {
  // The targets' own sockets lack the option that spares the library's this signal on macOS.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const std::vector<Bytes> seeds = boltccl::fuzz::seeds();
  if (argc == 3 && argv[1] == std::string("--seeds")) {
    std::filesystem::create_directories(argv[2]);
    for (std::size_t index = 0; index < seeds.size(); ++index) {
      std::ofstream(std::filesystem::path(argv[2]) / std::to_string(index), std::ios::binary)
          .write(reinterpret_cast<const char*>(seeds[index].data()), std::ssize(seeds[index]));
    }
    return 0;
  }
  boltccl::fuzz::require(argc == 2, "the arguments are INPUTS, or --seeds FOLDER");
  for (const Bytes& seed : seeds) run(seed);
  std::mt19937 random(1);
  for (int left = std::atoi(argv[1]); left > 0; --left) {
    Bytes input = seeds[random() % seeds.size()];
    for (auto changes = 1 + random() % 6; changes > 0; --changes)
      mutate(input, seeds[random() % seeds.size()], random);
    run(input);
  }
}
