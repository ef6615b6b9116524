#include "command/bench/provenance.hpp"
#include "command/ring_test/report.hpp"
#include "settings/settings.hpp"

namespace boltccl::command::ring_test {
namespace {

// Rises when a field is removed or changes its meaning.
constexpr int format_version = 1;

Json if_measured(double value) { return value > 0 ? Json(value) : Json(); }
Json if_any(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json place_json(const Survey& survey, const End& end) {
  return {{"rank", end.rank},
          {"host", survey.hosts[end.rank].name},
          {"port", end.port > 0 ? Json(end.port) : Json()},
          {"device", if_any(end.device)}};
}

Json limits_json(const boltccl_probe_t& probe) {
  return {{"queue_pairs", probe.max_queue_pairs},
          {"completion_queues", probe.max_completion_queues},
          {"protection_domains", probe.max_protection_domains},
          {"memory_regions", probe.max_memory_regions},
          {"queue_frames", probe.max_queue_frames}};
}

Json end_json(const Survey& survey, const Link& link, int side) {
  const Direction& direction = link.from[side];
  const std::optional<End>& found = link.leads_to[side];
  Json end = place_json(survey, link.ends[side]);
  end.update({{"send_gb_s", if_measured(direction.best_rate)},
              {"loaded_send_gb_s", if_measured(direction.loaded_rate)},
              {"send_errors", direction.errors},
              {"send_at_fault", direction.at_fault},
              {"leads_to", found ? place_json(survey, *found) : Json()},
              {"limits", link.opened ? limits_json((*link.opened)[side]) : Json()}});
  return end;
}

Json link_json(const Survey& survey, const Link& link) {
  Json curve = Json::array();
  for (std::size_t point = 0; point < link.curve_us.size() && link.curve_us[point] > 0; ++point) {
    curve.push_back({{"bytes", BOLTCCL_PROBE_CURVE_BYTES(point)}, {"us", link.curve_us[point]}});
  }
  return {{"health", name_of(link.health)},
          {"ends", Json::array({end_json(survey, link, 0), end_json(survey, link, 1)})},
          {"latency_us", if_measured(link.latency_us)},
          {"bulk_slot_bytes", link.opened ? Json((*link.opened)[0].bulk_slot_bytes) : Json()},
          {"probes", link.probes},
          {"rebuilds", link.rebuilds},
          {"bytes_checked", link.bytes_checked},
          {"failed_in", if_any(link.failed_in)},
          {"error", if_any(link.error)},
          {"curve", curve}};
}

}  // namespace

std::string report_json(const Survey& survey) {
  const Options& options = survey.options;
  const settings::Settings library = settings::load_settings(nullptr);
  Json file = json_head("boltccl ring-test", format_version, survey.hosts, survey.clock,
                        options.launch.simulation);
  file["settings"] = {{"transport", survey.transport},
                      {"duration_s", options.duration},
                      {"timeout_s", options.timeout},
                      {"checksums", library.checksums},
                      {"largest_bulk_slot_bytes", or_null(library.bulk_slot_bytes)}};
  file["sound"] = survey.is_sound();
  for (const char* list : {"stages", "links", "findings"}) file[list] = Json::array();
  for (const Stage& stage : survey.stages) {
    file["stages"].push_back(
        {{"name", stage.name}, {"links", stage.links}, {"seconds", stage.seconds}});
  }
  for (const Link& link : survey.links) file["links"].push_back(link_json(survey, link));
  for (const Finding& finding : findings(survey)) {
    file["findings"].push_back(
        {{"kind", finding.kind}, {"what", finding.what}, {"fix", finding.fix}});
  }
  file["remarks"] = remarks(survey);
  return json_file_text(file);
}

}  // namespace boltccl::command::ring_test
