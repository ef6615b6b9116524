#include "invocation.hpp"
#include "support/catch.hpp"

namespace boltccl::test {
namespace {

TEST_CASE("wrong usage gives status 2, and one message that names the cause") {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "name a command"},
      {"fly", "fly"},
      {"run", "name a program"},
      {"run -n 2 --", "name a program"},
      {"run -n 0 -- true", "from 1 to 256"},
      {"run -n 257 -- true", "from 1 to 256"},
      {"run -n two -- true", "'two' is not a whole number"},
      {"run --fast -- true", "no flag --fast"},
      {"run --transport pigeon -- true", "pigeon"},
      {"run -n 3 -- ./no-such-program", "cannot start './no-such-program': No such file"},
      {"run -- /dev/null", "Permission denied"},
      {"bench", "name an operation"},
      {"bench all_reduc", "choose from all_reduce, all_gather"},
      {"bench all_reduce --fast", "--fast"},
      {"bench all_reduce -d float128", "no type 'float128'"},
      {"bench all_reduce -o xor", "no reduction 'xor'"},
      {"bench all_reduce --compression zip", "no compression 'zip'"},
      {"bench broadcast --compression int8", "is for all_reduce"},
      {"bench broadcast -r 2", "no root '2'; choose from 0, 1, all"},
      {"bench all_reduce -b 1X", "--minbytes: '1X' is not a size"},
      {"bench all_reduce -b -8", "--minbytes"},
      {"bench all_reduce --sizes 8,K", "--sizes: 'K' is not a size"},
      {"bench all_reduce -e 99999999999999999999999", "past the limit"},
      {"bench all_reduce --ranks 256 --sizes 1024G", "this machine has"},
      {"bench all_reduce -b 2M -e 1M", "more than --maxbytes"},
      {"bench all_reduce -i 0", "at least 1"},
      {"bench all_reduce -i 1", "take larger steps"},
      {"bench all_reduce -f 1", "--stepfactor"},
      {"bench all_reduce -f 2 -i 1K", "excludes"},
      {"bench all_reduce -b 8 --sizes 8", "excludes"},
      {"bench all_reduce -n 0", "--iters"},
      {"bench all_reduce -g 8", "only 1 is supported"},
      {"bench send_receive --placement in", "no in-place form"},
      {"bench --model gpt", "choose from qwen3-235b"},
      {"bench broadcast --model", "--model times all_reduce"},
      {"bench --model -d all", "one type"},
      {"bench all_reduce --json /no/such/folder/out.json", "No such file"},
      {"bench all_reduce --json .", "it is a folder"},
  };
  for (const auto& [line, cause] : mistakes) {
    const Result result = invoke(line);
    INFO(line + ": " + result.errors);
    CHECK(result.status == 2);
    CHECK(result.output.empty());
    CHECK(contains(result.errors, cause));
    CHECK(result.errors.rfind("boltccl: ") == 0);
  }
}

TEST_CASE("help and the version go to standard output") {
  const std::map<std::string, std::string> requests = {{"--help", "bench"},
                                                       {"--version", "boltccl "},
                                                       {"run --help", "--tag-output"},
                                                       {"bench --help", "--minbytes"}};
  for (const auto& [line, part] : requests) {
    const Result result = invoke(line);
    CHECK(result.status == 0);
    CHECK(contains(result.output, part));
  }
}

TEST_CASE("a variable that the library would not join by does not make the command a rank") {
  const auto [name, value] = GENERATE(
      table<std::string, std::string>({{"PMI_RANK", "0"}, {"RANK", "3"}, {"MLX_RANK", ""}}));
  const Result result = invoke("bench barrier -n 1", {}, {.variables = {{name, value}}});
  CAPTURE(name, result.errors);
  CHECK(result.status == 0);
}

}  // namespace
}  // namespace boltccl::test
