#include "command/doctor/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "platform/text.hpp"

namespace boltccl::command::doctor {
namespace {

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

}  // namespace

std::string normalised(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  return replaced(replaced(text, "\ufeff", ""), "\u00a0", " ");
}

std::string trimmed(std::string_view text) { return std::string(platform::trimmed(text)); }

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return std::iscntrl(letter); }, ' ');
  return text;
}

Words split(std::string_view text, std::string_view separators) {
  Words parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string joined(const Words& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    text.append(&part == parts.data() ? "" : separator).append(part);
  }
  return text;
}

std::string listing(Words parts) {
  if (parts.size() < 2) return joined(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return joined(parts, ", ") + " and " + last;
}

bool has(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<unsigned> number_in(std::string_view text, int base) {
  unsigned value = 0;
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [rest, error] = std::from_chars(begin, end, value, base);
  if (error != std::errc{} || rest != end) return std::nullopt;
  return value;
}

bool is_hexadecimal(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return std::isxdigit(letter); });
}

}  // namespace boltccl::command::doctor
