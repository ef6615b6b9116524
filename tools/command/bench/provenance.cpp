#include "command/bench/provenance.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "command/page/html.hpp"

namespace boltccl::command {
namespace {

std::string date_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

Json simulation_flags(const SimulationOptions& flags) {
  if (!flags.cabling) return {};
  return {{"cabling", *flags.cabling},
          {"cables", or_null(flags.cables)},
          {"profile", or_null(flags.profile)},
          {"post_cost_us", or_null(flags.post_cost_us)},
          {"no_delay", flags.no_delay}};
}

}  // namespace

Json json_head(std::string_view format, int version, const std::vector<Host>& hosts,
               const timing::Clock& clock, const SimulationOptions& simulation) {
  Json file = {{"format", format},
               {"format_version", version},
               {"boltccl_version", boltccl_version()},
               {"date", date_now()},
               {"ranks", hosts.size()},
               {"simulated", clock.simulated()},
               {"slowdown", clock.slowdown()},
               {"simulation", simulation_flags(simulation)}};
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const Host& host = hosts[rank];
    file["hardware"].push_back({{"rank", rank},
                                {"host", host.name},
                                {"system", host.system},
                                {"processor", host.processor},
                                {"cores", host.cores}});
  }
  return file;
}

std::string json_file_text(const Json& file) {
  return file.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string report_page(std::string_view title, const std::vector<Host>& hosts,
                        const timing::Clock& clock, std::string_view html) {
  std::vector<std::vector<std::string>> rows = {{"Rank", "Host", "System", "Processor", "Cores"}};
  for (const Host& host : hosts) {
    rows.push_back({std::to_string(rows.size() - 1), host.name, host.system, host.processor,
                    std::to_string(host.cores)});
  }
  const bool simulated = clock.simulated();
  return page::document(fmt::format("{}{}", title, simulated ? " (simulated)" : ""),
                        fmt::format("boltccl {}, {}{}{}", boltccl_version(), date_now(),
                                    simulated ? ". " : "", simulation_note(clock)),
                        std::string(html) + page::heading("Hosts") + page::table(rows));
}

}  // namespace boltccl::command
