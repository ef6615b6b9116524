#include "settings/settings.hpp"

#include <algorithm>
#include <cstring>

#include "platform/compression.hpp"
#include "platform/fail.hpp"
#include "settings/variables.hpp"

namespace boltccl::settings {
namespace {

constexpr auto hostfile_variables = {"BOLTCCL_HOSTFILE", "JACCL_IBV_DEVICES", "MLX_IBV_DEVICES"};
constexpr double shortest_timeout = 0.1;
constexpr double longest_timeout = 1e8;

// A caller built against another version passes a struct of another size.
boltccl_config_t widen(const boltccl_config_t* config) {
  boltccl_config_t whole{};
  if (config == nullptr) return whole;
  if (config->size < sizeof whole) {
    fail(BOLTCCL_INVALID_SETTING, "config.size is {}; start from BOLTCCL_CONFIG_INIT",
         config->size);
  }
  std::memcpy(&whole, config, sizeof whole);
  return whole;
}

std::optional<Variable> choose(const char* field, const char* given,
                               std::initializer_list<const char*> variables) {
  if (given != nullptr && *given != '\0') return Variable{field, given};
  return find_variable(variables);
}

std::optional<Seconds> choose_timeout(const char* field, double given, const char* variable) {
  const auto chosen =
      given != 0 ? Variable{field, fmt::format("{}", given)} : find_variable({variable});
  if (!chosen) return std::nullopt;
  const double seconds = chosen->as_number();
  if (seconds < shortest_timeout || seconds > longest_timeout) {
    chosen->refuse(fmt::format("from {:g} to {:g} seconds", shortest_timeout, longest_timeout));
  }
  return Seconds(seconds);
}

std::string text_of(const std::optional<Variable>& variable) {
  return variable ? variable->value : "";
}

bool switch_of(const char* name, bool otherwise) {
  const auto variable = find_variable({name});
  return variable ? variable->as_switch() : otherwise;
}

std::filesystem::path default_key_file() {
  const auto home = find_variable({"HOME"});
  return home ? std::filesystem::path(home->value) / ".config/boltccl/key" : "";
}

}  // namespace

bool has_hostfile_variable() { return find_variable(hostfile_variables).has_value(); }

Settings load_settings(const boltccl_config_t* config) {
  Settings settings;
  load_settings(config, settings);
  return settings;
}

void load_settings(const boltccl_config_t* config, Settings& settings) {
  if (const auto key = find_variable({"BOLTCCL_KEY"})) settings.key = key->value;
  settings.key_file = default_key_file();
  settings.host = text_of(find_variable({"BOLTCCL_HOST"}));
  const boltccl_config_t given = widen(config);
  if (const auto file = choose("config.hostfile", given.hostfile, hostfile_variables)) {
    settings.cabling = Cabling::load(file->value);
    if (const auto row = find_variable({"BOLTCCL_RANK", "JACCL_RANK", "MLX_RANK"})) {
      settings.cabling_row = row->as_integer(0, settings.cabling->size() - 1);
    }
  }

  if (const auto transport = choose("config.transport", given.transport, {"BOLTCCL_TRANSPORT"})) {
    settings.transport = transport->value;
  }
  settings.algorithm = text_of(choose("config.algorithm", given.algorithm, {"BOLTCCL_ALGORITHM"}));
  settings.rank_order = switch_of("BOLTCCL_RANK_ORDER", false);
  if (const auto compression = find_variable({"BOLTCCL_COMPRESSION"})) {
    settings.compression = static_cast<boltccl_compression_t>(
        std::ranges::find(compression_names, compression->value) - compression_names.begin());
    if (!is_compression(settings.compression)) compression->refuse("none, bf16 or int8");
  }

  const auto timeout = choose_timeout("config.timeout", given.timeout, "BOLTCCL_TIMEOUT");
  settings.timeout = timeout.value_or(settings.timeout);
  settings.startup_timeout =
      choose_timeout("config.startup_timeout", given.startup_timeout, "BOLTCCL_STARTUP_TIMEOUT")
          .value_or(timeout.value_or(settings.startup_timeout));

  settings.interfaces = text_of(find_variable({"BOLTCCL_INTERFACE"}));
  settings.launcher = text_of(find_variable({"BOLTCCL_LAUNCHER"}));
  settings.log = switch_of("BOLTCCL_LOG", false);

  settings.verbs_library = text_of(find_variable({"BOLTCCL_VERBS_LIBRARY"}));
  settings.checksums = switch_of("BOLTCCL_CHECKSUMS", true);
  if (const auto slot = find_variable({"BOLTCCL_BULK_SLOT_KIB"})) {
    const int kib = slot->as_integer(0, 64);
    if (kib % 16 != 0 || kib == 48) slot->refuse("64, 32, 16 or 0");
    settings.bulk_slot_bytes = static_cast<std::size_t>(kib) << 10;
  }
}

}  // namespace boltccl::settings
