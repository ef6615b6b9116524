// Runs tensor-parallel transformer layers, times them, and checks them against one rank.
//
//   boltccl run -n 4 -- layer --stages 2
#include <fmt/core.h>

#include <fstream>
#include <stdexcept>

#include "model.hpp"

namespace {

// Prints a row, and returns whether the error is within the tolerance.
bool report(const char* name, const Phase& phase, const Matrix& expected, double tolerance) {
  const Matrix error = phase.output - expected;
  const float largest = error.cwiseAbs().maxCoeff() / expected.cwiseAbs().maxCoeff();
  const auto tokens = static_cast<double>(expected.cols());
  const auto us_a_token = [&](Seconds time) { return time.count() * 1e6 / tokens; };
  fmt::print("{:<8}{:>7}{:>10.1f}{:>12.1f}{:>18.1f}{:>15.1e}{:>11.1e}\n", name, expected.cols(),
             tokens / phase.total.count(), us_a_token(phase.total - phase.communication),
             us_a_token(phase.communication), largest, error.norm() / expected.norm());
  return error.allFinite() && largest <= tolerance;
}

void save(const std::string& path, const Generation& result) {
  std::ofstream file(path, std::ios::binary);
  for (const Matrix* output : {&result.prefill.output, &result.decode.output}) {
    file.write(reinterpret_cast<const char*>(output->data()), output->size() * sizeof(float));
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

Generation generate_warm(const Options& options, const boltccl::Communicator& world) {
  Model model(options.shape, world, options.stages);
  model.generate();
  world.barrier();
  return model.generate();
}

int run(const Options& options) {
  const auto world = boltccl::Communicator::from_environment();
  if (world.size() % options.stages != 0) {
    fmt::print(stderr, "layer: --stages must divide the number of ranks, {}\n", world.size());
    return 2;
  }
  const Generation result = generate_warm(options, world);

  // The last rank has the last stage's output. It goes on alone, and runs the whole model.
  const auto alone = world.split(world.rank() + 1 == world.size() ? 0 : BOLTCCL_NO_COLOR);
  if (!alone) return 0;
  const Generation expected = Model(options.shape, *alone, 1).generate();
  if (!options.output_path.empty()) save(options.output_path, result);

  fmt::print("{} x {} ranks (tensor x pipeline). Times are for a token.\n",
             world.size() / options.stages, options.stages);
  fmt::print("phase    tokens  tokens/s  compute us  communication us  largest error  RMS error\n");
  bool passed = report("prefill", result.prefill, expected.prefill.output, options.tolerance);
  passed &= report("decode", result.decode, expected.decode.output, options.tolerance);
  fmt::print("{} {} of the one-rank result\n", passed ? "OK: within" : "FAILED: not within",
             options.tolerance);
  return passed ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(parse_options(argc, argv));
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "layer: %s\n", error.what()));
  return 1;
}
