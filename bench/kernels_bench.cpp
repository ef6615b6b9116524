// Times the reduction kernels on one core. A rate counts the bytes of the output.
#include "kernels/codec.hpp"
#include "kernels/fold.hpp"
#include "support/reference.hpp"

#include <benchmark/benchmark.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace {

using boltccl::kernels::FoldJob;

constexpr std::array<const char*, BOLTCCL_TYPE_COUNT> type_names{
    "bool",     "int8",    "uint8",   "int16",       "uint16",      "int32",
    "uint32",   "int64",   "uint64",  "float8_e4m3", "float8_e5m2", "float16",
    "bfloat16", "float32", "float64", "complex64"};
constexpr std::array<const char*, BOLTCCL_OP_COUNT> op_names{"sum", "product", "min", "max",
                                                             "average"};

constexpr std::int64_t piece = 64 << 10;
constexpr std::int64_t beyond_cache = 128 << 20;

// Random elements that start on a page, as a link's slots do.
class Buffer {
 public:
  Buffer(boltccl_type_t type, std::size_t bytes, std::uint64_t seed) : storage_(bytes + page) {
    void* start = storage_.data();
    std::size_t space = storage_.size();
    data_ = static_cast<std::byte*>(std::align(page, bytes, start, space));
    const auto pattern = boltccl::reference::random_elements(
        type, piece / boltccl::reference::type_size(type), seed);
    for (std::size_t at = 0; at < bytes; at += pattern.size()) {
      std::copy_n(pattern.data(), std::min(pattern.size(), bytes - at), data_ + at);
    }
  }
  std::byte* data() const { return data_; }

 private:
  static constexpr std::size_t page = 4096;
  std::vector<std::byte> storage_;
  std::byte* data_ = nullptr;
};

void time_fold(benchmark::State& state, boltccl_type_t type, boltccl_op_t op) {
  const auto bytes = static_cast<std::size_t>(state.range(0));
  const auto count = static_cast<int>(state.range(1));
  std::vector<Buffer> buffers;
  std::vector<const std::byte*> inputs(count);
  buffers.reserve(count);
  for (int i = 0; i < count; ++i) inputs[i] = buffers.emplace_back(type, bytes, i).data();
  const Buffer output(type, bytes, 0);
  const FoldJob job{output.data(), inputs.data(), inputs.size(), bytes, count, state.range(2) != 0};
  const auto fold = boltccl::kernels::find_fold(type, op);
  for ([[maybe_unused]] auto step : state) fold(job);
  state.SetBytesProcessed(state.iterations() * state.range(0));
}

void time_copy(benchmark::State& state) {
  const Buffer input(BOLTCCL_UINT8, beyond_cache, 0);
  const Buffer output(BOLTCCL_UINT8, beyond_cache, 1);
  for ([[maybe_unused]] auto step : state) {
    boltccl::kernels::copy_streaming(output.data(), input.data(), beyond_cache);
  }
  state.SetBytesProcessed(state.iterations() * beyond_cache);
}
BENCHMARK(time_copy)->Name("copy_streaming");

// A rate counts the plain bytes. One coded input is decoded; none or more are added to a plain one.
void time_codec(benchmark::State& state) {
  const auto type = static_cast<boltccl_type_t>(state.range(0));
  const auto compression = static_cast<boltccl_compression_t>(state.range(1));
  const auto coded = static_cast<std::size_t>(state.range(2));
  const bool decodes = coded == 1;
  constexpr std::array jobs = {"encode ", "decode ", "fold three ", "fold four "};
  state.SetLabel(std::string(jobs.at(coded)) + type_names[type] +
                 (compression == BOLTCCL_COMPRESS_INT8 ? " as int8" : " as bf16"));
  using boltccl::kernels::CodecJob;
  const auto codec = boltccl::kernels::find_codec(type, compression);
  const std::size_t elements = piece / boltccl::reference::type_size(type);
  const Buffer plain(type, piece, 0);
  const Buffer wire(type, piece, 0);
  const Buffer output(type, piece, 0);
  // Bytes of 0x3C or a little more make ordinary numbers in each type.
  for (std::int64_t at = 0; at < piece; ++at)
    plain.data()[at] = static_cast<std::byte>(0x3C + at % 3);
  std::vector<const std::byte*> inputs = {plain.data()};
  codec.run({wire.data(), false, inputs.data(), 1, 0, elements});
  inputs.insert(inputs.begin(), coded, wire.data());
  const CodecJob job{output.data(),
                     decodes,
                     inputs.data(),
                     decodes ? coded : coded + 1,
                     decodes ? CodecJob::none : coded,
                     elements};
  for ([[maybe_unused]] auto step : state) codec.run(job);
  state.SetBytesProcessed(state.iterations() * piece);
}
BENCHMARK(time_codec)
    ->Name("codec")
    ->ArgsProduct({{BOLTCCL_FLOAT32}, {BOLTCCL_COMPRESS_BF16}, {0, 1, 3}})
    ->ArgsProduct({{BOLTCCL_FLOAT32, BOLTCCL_BFLOAT16, BOLTCCL_FLOAT16},
                   {BOLTCCL_COMPRESS_INT8},
                   {0, 1, 3}});

// Every kernel gets one piece; the sums that models use get a sweep.
void register_fold(boltccl_type_t type, boltccl_op_t op) {
  const std::string name = std::string(type_names[type]) + "/" + op_names[op];
  auto* cases = benchmark::RegisterBenchmark(name.c_str(), time_fold, type, op);
  cases->ArgNames({"bytes", "inputs", "stream"});
  if (op == BOLTCCL_SUM &&
      (type == BOLTCCL_FLOAT16 || type == BOLTCCL_BFLOAT16 || type == BOLTCCL_FLOAT32)) {
    cases->ArgsProduct({{8, 256, 4096, piece}, {2, 3, 4, 8}, {0}});
    cases->ArgsProduct({{beyond_cache}, {2}, {0, 1}});
  } else {
    cases->Args({piece, 2, 0});
  }
}

}  // namespace

int main(int argc, char** argv) {
  for (boltccl_type_t type = 0; type < BOLTCCL_TYPE_COUNT; ++type) {
    for (boltccl_op_t op = 0; op < BOLTCCL_OP_COUNT; ++op) {
      if (boltccl::kernels::find_fold(type, op)) register_fold(type, op);
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
