#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <random>
#include <utility>

#include "command/doctor/capture.hpp"
#include "command/doctor/network.hpp"

namespace boltccl::command::doctor {
namespace {

// `form` has an x for each hexadecimal digit.
bool has_form(std::string_view word, std::string_view form) {
  return std::ranges::equal(word, form, [](unsigned char letter, unsigned char wanted) {
    return wanted == 'x' ? std::isxdigit(letter) != 0 : letter == wanted;
  });
}

// A pasted prompt names the user and the Mac.
bool is_prompt(const std::string& line, const Probe& one) {
  if (contains(line, "\" :") || contains(line, "\":")) return false;
  const std::string text = trimmed(line);
  return has(words_of(text), words_of(one.command).front()) || contains(text, "@") ||
         text.ends_with('%') || text.ends_with('$') || text.ends_with('#');
}

// The same identifier gets the same stand-in in every file, so that cables still join.
class Redactor {
 public:
  std::string file(const std::string& text, const Probe& one) {
    std::string result;
    for (const std::string& line : split(normalised(text), "\n")) {
      if (is_prompt(line, one)) continue;
      std::string word;
      for (const char letter : line + '\n') {
        if (std::isalnum(static_cast<unsigned char>(letter)) || contains(":.-", {&letter, 1})) {
          word += letter;
        } else {
          result += stand_in(std::exchange(word, "")) + letter;
        }
      }
    }
    return result;
  }

 private:
  std::string stand_in(const std::string& word) {
    const std::string mapped = word.starts_with("::ffff:") ? "::ffff:" : "";
    if (const auto address = Network::parse(word.substr(mapped.size()))) {
      return mapped + dotted(scrambled(*address));
    }
    const std::string base = word.starts_with("0x") ? "0x" : "";
    if (has_form(word.substr(base.size()), "xxxxxxxxxxxxxxxx")) {
      return fmt::format("{}{:016x}", base, serial(word));
    }
    if (has_form(word, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")) {
      return fmt::format("00000000-0000-4000-8000-{:012X}", serial(word));
    }
    if (has_form(word, "xxxx:xxxx:xxxx:xxxx")) {
      return fmt::format("0000:0000:0000:{:04x}", serial(word));
    }
    if (split(word, ":").size() == 6 && word.size() <= 17 && !contains(word, "::")) {
      return fmt::format("02:00:00:00:{:02x}:{:02x}", serial(word) / 256, serial(word) % 256);
    }
    in6_addr ignored{};
    if (word.size() > 3 && ::inet_pton(AF_INET6, word.c_str(), &ignored) == 1) {
      return fmt::format("{}::{:x}", word.starts_with("fe80") ? "fe80" : "2001:db8", serial(word));
    }
    return word;
  }

  std::size_t serial(const std::string& word) {
    return serials_.emplace(lower_case(word), serials_.size() + 1).first->second;
  }

  // Whether a bit flips depends only on the bits before it, so addresses share a subnet afterwards
  // exactly if they did before. The bits that tell the kind of address stay, as does the last byte.
  std::uint32_t scrambled(const Network& original) {
    const std::uint32_t top = original.address >> 24;
    if (original.is_loopback() || top == 0 || top >= 224) return original.address;  // and masks
    const int kept = original.is_self_assigned() || original.address >> 16 == 0xc0a8 ? 16 : 8;
    std::uint32_t result = original.address ^ (1U << (31 - kept));
    for (int length = kept + 1; length < 24; ++length) {
      const std::uint32_t before = Network{original.address, length}.first();
      const std::uint32_t flip = flips_.emplace(std::pair(before, length), random_()).first->second;
      result ^= (flip & 1) << (31 - length);
    }
    return result;
  }

  std::map<std::string, std::size_t> serials_;
  std::map<std::pair<std::uint32_t, int>, std::uint32_t> flips_;
  std::random_device random_;
};

}  // namespace

Capture redacted(const Capture& capture) {
  Redactor redactor;
  Capture result;
  for (const HostCapture& host : capture) {
    HostCapture copy{fmt::format("host{}", result.size())};
    for (const Probe& one : probe::all) {
      const auto file = host.files.find(one.file);
      if (file == host.files.end() || file->first == probe::routes.file) continue;
      copy.files[one.file] = redactor.file(file->second, one);
    }
    for (const auto& [file, cause] : host.failures) {
      const bool harmless = cause == HostCapture::hung || cause == HostCapture::absent;
      copy.failures[file] = harmless ? cause : "failed";
    }
    result.push_back(std::move(copy));
  }
  return result;
}

}  // namespace boltccl::command::doctor
