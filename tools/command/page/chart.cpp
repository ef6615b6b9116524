#include "command/page/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

namespace boltccl::command::page {
namespace {

constexpr double plot_left = 44;
constexpr double plot_right = 344;
constexpr double plot_top = 14;
constexpr double plot_bottom = 240;
constexpr std::size_t most_dots = 40;

// A range of whole steps that holds every value it was shown.
struct Axis {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();
  double step = 1;

  void hold(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  void round_to(double new_step) {
    step = new_step;
    low = std::floor(low / step) * step;
    high = std::max(low + step, std::ceil(high / step) * step);
  }
  [[nodiscard]] long steps() const { return std::lround((high - low) / step); }
  [[nodiscard]] double tick(long index) const { return low + static_cast<double>(index) * step; }
  [[nodiscard]] double place(double value, double from, double to) const {
    return from + (value - low) / (high - low) * (to - from);
  }
};

// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

// Sizes and times are drawn by their logarithms, and rates as they are.
class Plot {
 public:
  Plot(const std::vector<Curve>& curves, bool of_rate) : curves_(curves), of_rate_(of_rate) {
    for (const Curve& curve : curves) {
      for (const Timing& timing : curve.timings) {
        across_.hold(std::log2(timing.bytes));
        up_.hold(height_of(timing));
      }
    }
    across_.round_to(across_.high - across_.low > 14 ? 5 : 2);
    if (of_rate) up_.hold(0);
    up_.round_to(of_rate ? round_step(up_.high / 6) : 1);
  }

  [[nodiscard]] std::string html() const {
    std::string lines;
    std::string keys;
    std::vector<std::string> names;
    for (const Curve& curve : curves_) {
      const auto index = std::ranges::find(names, curve.name) - names.begin();
      const auto look = [&](std::string_view kind) { return look_of(kind, curve, index); };
      lines += fmt::format("<g {}>{}</g>\n", look("series"), line(curve));
      if (index < std::ssize(names)) continue;
      names.push_back(curve.name);
      keys += fmt::format("<span {}>{}</span>", look("key"), escaped(curve.name));
    }
    return fmt::format(
        "<svg viewBox='0 0 360 276' role='img' aria-label='A chart'>\n{}{}</svg><div>{}</div>\n",
        grid(), lines, keys);
  }

 private:
  static std::string look_of(std::string_view kind, const Curve& curve, std::size_t index) {
    constexpr std::array colours = {"#2f6fed", "#c2509e", "#0f9bab",
                                    "#d97a1e", "#7d5be0", "#6b9a1f"};
    const bool own_colour = curve.tone == Tone::plain && !curve.dashed;
    return fmt::format(
        "class='{} {}{}'{}", kind, class_of(curve.tone), curve.dashed ? " dashed" : "",
        own_colour ? fmt::format(" style='--tone:{}'", colours[index % colours.size()]) : "");
  }

  [[nodiscard]] double height_of(const Timing& timing) const {
    return of_rate_ ? timing.bytes / timing.microseconds / 1e3 : std::log10(timing.microseconds);
  }

  [[nodiscard]] std::string grid() const {
    std::string svg = "<text x='194' y='269'>bytes</text>\n";
    for (long index = 0; index <= across_.steps(); ++index) {
      const double power = across_.tick(index);
      svg += fmt::format("<text x='{:.1f}' y='{}'>{}</text>\n",
                         across_.place(power, plot_left, plot_right), plot_bottom + 13,
                         size_text(static_cast<std::uint64_t>(std::exp2(power))));
    }
    for (long index = 0; index <= up_.steps(); ++index) {
      const double value = up_.tick(index);
      svg += fmt::format(
          "<path class='grid' d='M{0} {2:.1f}H{1}'/>"
          "<text class='scale' x='{3}' y='{2:.1f}'>{4:g}</text>\n",
          plot_left, plot_right, up_.place(value, plot_bottom, plot_top), plot_left - 6,
          of_rate_ ? value : std::pow(10, value));
    }
    return svg;
  }

  [[nodiscard]] std::string line(const Curve& curve) const {
    std::string points;
    std::string dots;
    for (const Timing& timing : curve.timings) {
      const double x = across_.place(std::log2(timing.bytes), plot_left, plot_right);
      const double y = up_.place(height_of(timing), plot_bottom, plot_top);
      points += fmt::format("{:.1f},{:.1f} ", x, y);
      if (curve.timings.size() > (curve.dashed ? 1 : most_dots)) continue;
      dots += fmt::format(
          "<circle class='dot' cx='{:.1f}' cy='{:.1f}' r='2.5'><title>{}: {:.0f} bytes in {:.2f} "
          "µs</title></circle>",
          x, y, escaped(curve.name), timing.bytes, timing.microseconds);
    }
    return fmt::format("<polyline class='curve' points='{}'/>{}", points, dots);
  }

  const std::vector<Curve>& curves_;
  bool of_rate_;
  Axis across_;
  Axis up_;
};

}  // namespace

Curve wire_limit(const std::vector<Curve>& curves, double latency_us, double gigabytes_per_second) {
  std::set<double> sizes;
  for (const Curve& curve : curves) {
    for (const Timing& timing : curve.timings) sizes.insert(timing.bytes);
  }
  Curve limit = {"the wire's limit", {}, Tone::plain, true};
  for (const double bytes : sizes) {
    limit.timings.push_back({bytes, latency_us + bytes / gigabytes_per_second / 1e3});
  }
  return limit;
}

std::string charts(std::vector<Curve> curves, std::string_view time_caption,
                   std::string_view rate_caption) {
  for (Curve& curve : curves) {
    std::erase_if(curve.timings,
                  [](const Timing& each) { return each.bytes <= 0 || each.microseconds <= 0; });
    std::ranges::sort(curve.timings, {}, &Timing::bytes);
  }
  std::erase_if(curves, [](const Curve& each) { return each.timings.empty(); });
  if (curves.empty()) return {};
  return figure("Latency, µs", Plot(curves, false).html(), time_caption) +
         figure("Bandwidth, GB/s", Plot(curves, true).html(), rate_caption);
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array units = {"", "K", "M", "G", "T"};
  std::size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, units[unit]);
}

}  // namespace boltccl::command::page
