#include "command/page/mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <complex>
#include <numbers>

namespace boltccl::command::page {
namespace {

using Spot = std::complex<double>;

constexpr std::size_t most_named_hosts = 6;
constexpr std::size_t most_labels = 15;
constexpr std::size_t longest_name = 14;

Spot seat(int host, std::size_t hosts) {
  const auto count = static_cast<double>(hosts);
  // An even number of hosts has two at the top.
  const double turn = (host - (hosts % 2 == 0 ? 0.5 : 0)) / count - 0.25;
  const Spot unit = std::polar(hosts > 1 ? 1.0 : 0.0, 2 * std::numbers::pi * turn);
  const double stretch = hosts == 4 ? 1.25 : 1;
  return {180 + 130 * stretch * unit.real(), 150 + 125 * stretch * unit.imag()};
}

std::string host_box(const std::vector<std::string>& hosts, int host) {
  const Spot at = seat(host, hosts.size());
  const bool named = hosts.size() <= most_named_hosts;
  const std::string& name = hosts[host];
  std::string shown = named ? name : std::to_string(host);
  if (shown.size() > longest_name) shown = fmt::format("{:.{}}…", name, longest_name - 1);
  const double width = named ? 96 : 22;
  return fmt::format(
      "<g><title>rank {} on {}</title><rect class='host' x='{:.1f}' y='{:.1f}' width='{}' "
      "height='26' rx='7'/><text class='name' x='{:.1f}' y='{:.1f}'>{}</text></g>\n",
      host, escaped(name), at.real() - width / 2, at.imag() - 13, width, at.real(), at.imag(),
      escaped(shown));
}

}  // namespace

std::string mesh(const std::vector<std::string>& hosts, const std::vector<Edge>& edges) {
  std::string lines;
  std::string labels;
  for (auto edge = edges.begin(); edge != edges.end(); ++edge) {
    const Spot from = seat(edge->from, hosts.size());
    const Spot span = seat(edge->to, hosts.size()) - from;
    // The cables of one pair bow apart.
    const auto is_twin = [&](const Edge& each) {
      return each.from == edge->from && each.to == edge->to;
    };
    const double place = static_cast<double>(std::count_if(edges.begin(), edge, is_twin)) -
                         static_cast<double>(std::ranges::count_if(edges, is_twin) - 1) / 2;
    const Spot bow = span / std::abs(span) * Spot(0, 44 * place);
    const Spot control = from + span / 2.0 + bow;
    lines += fmt::format(
        "<path class='curve edge {}{}' d='M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}'>"
        "<title>{}</title></path>\n",
        class_of(edge->tone), edge->tone == Tone::bad ? " dashed" : "", from.real(), from.imag(),
        control.real(), control.imag(), (from + span).real(), (from + span).imag(),
        escaped(edge->detail));

    if (edges.size() > most_labels && edge->tone <= Tone::good) continue;
    // Links through the centre would have their labels in one place.
    const bool central = hosts.size() > 2 && 2 * (edge->to - edge->from) == std::ssize(hosts);
    const double along = (central ? 0.3 : 0.5) + (hosts.size() > 2 ? 0.12 * place : 0);
    const Spot at = from + span * along + bow * (2 * along * (1 - along));
    labels += fmt::format("<text class='label {}' x='{:.1f}' y='{:.1f}'>{}</text>\n",
                          class_of(edge->tone), at.real(), at.imag(), escaped(edge->label));
  }
  for (int host = 0; host < std::ssize(hosts); ++host) labels += host_box(hosts, host);
  return fmt::format("<svg viewBox='0 0 360 300' role='img' aria-label='The mesh'>\n{}{}</svg>\n",
                     lines, labels);
}

}  // namespace boltccl::command::page
