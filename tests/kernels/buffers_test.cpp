// Where the kernels read and write.
#include "harness.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace boltccl::kernels::testing {
namespace {

// Long enough for the kernels to align their output, stream and prefetch, and not whole vectors.
constexpr std::size_t long_bytes = 4096 + 584;

// A page between two that fault, to catch a stray read.
class FencedPage {
 public:
  FencedPage() {
    REQUIRE(mapping_ != MAP_FAILED);
    REQUIRE(mprotect(begin(), size_, PROT_READ | PROT_WRITE) == 0);
  }
  ~FencedPage() { munmap(mapping_, 3 * size_); }
  FencedPage(const FencedPage&) = delete;
  FencedPage& operator=(const FencedPage&) = delete;

  std::byte* place(const Bytes& bytes, bool at_end) {
    std::byte* start = at_end ? begin() + size_ - bytes.size() : begin();
    std::ranges::copy(bytes, start);
    return start;
  }

 private:
  std::byte* begin() { return static_cast<std::byte*>(mapping_) + size_; }
  std::size_t size_ = sysconf(_SC_PAGESIZE);
  void* mapping_ = mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
};

}  // namespace

TEST_CASE("every length up to past two unrolled steps") {
  constexpr std::size_t bytes = 584;
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    for (const std::size_t inputs : {2, 3}) {
      const Problem whole = random_problem(type, op, inputs, bytes);
      for_each_target([&] {
        for (std::size_t count = 0; count <= bytes / reference::type_size(type); ++count) {
          whole.first(count).check_this_target();
        }
      });
    }
  });
}

TEST_CASE("from 2 to 256 inputs") {
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    for (const std::size_t inputs : {2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 255, 256}) {
      random_problem(type, op, inputs, 280).check();
    }
  });
}

TEST_CASE("every alignment, with and without streaming") {
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    const Problem problem = random_problem(type, op, 2, long_bytes);
    for_each_target([&] {
      for (std::size_t offset = 0; offset < 64; ++offset) {
        for (const bool stream : {false, true}) {
          problem.check_this_target(
              {.output_offset = offset, .input_offset_step = 63 - offset, .stream = stream});
        }
      }
    });
  });
}

TEST_CASE("the output may be any one input") {
  for_each_kernel([](boltccl_type_t type, boltccl_op_t op) {
    for (const std::size_t inputs : {2, 3, 4, 5}) {
      const Problem whole = random_problem(type, op, inputs, long_bytes);
      for (std::size_t input = 0; input < inputs; ++input) {
        for (const std::size_t count : {1, 3, 7, 13, 29, 61}) {
          whole.first(count).check({.output_offset = 1, .in_place = input});
        }
        whole.check({.output_offset = 24, .in_place = input});
        whole.check({.output_offset = 8, .in_place = input, .stream = true});
      }
    }
  });
}

TEST_CASE("nothing is read before or after an input") {
  constexpr std::size_t least_page_bytes = 4096;
  FencedPage left;
  FencedPage right;
  for_each_kernel([&](boltccl_type_t type, boltccl_op_t op) {
    const Problem whole = random_problem(type, op, 2, least_page_bytes);
    const std::size_t all = least_page_bytes / reference::type_size(type);
    for_each_target([&] {
      for (std::size_t count = 0; count <= all; count += count < 70 ? 1 : 101) {
        const Problem problem = whole.first(count);
        for (const bool at_end : {false, true}) {
          const std::array<const std::byte*, 2> inputs{left.place(problem.inputs[0], at_end),
                                                       right.place(problem.inputs[1], !at_end)};
          Bytes output(problem.expected.size());
          find_fold(type, op)({output.data(), inputs.data(), 2, output.size(), 2});
          problem.compare(output);
        }
      }
    });
  });
}

TEST_CASE("a streaming copy moves exactly its bytes") {
  FencedPage page;
  for_each_target([&] {
    copy_streaming(nullptr, nullptr, 0);
    for (const std::size_t bytes : {1, 63, 64, 2047, 2048, 2049, 4095}) {
      const Bytes source = reference::random_elements(BOLTCCL_UINT8, bytes, bytes);
      for (std::size_t offset = 0; offset < 64; ++offset) {
        CAPTURE(bytes, offset);
        Guarded output(Bytes(bytes), offset);
        copy_streaming(output.data(), page.place(source, true), bytes);
        REQUIRE(same(output.contents(), source));
        REQUIRE(output.guards_intact());
      }
    }
  });
}

}  // namespace boltccl::kernels::testing
