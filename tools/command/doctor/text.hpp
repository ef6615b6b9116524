// Small tools for reading commands' output and for writing sentences.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl::command::doctor {

using Words = std::vector<std::string>;

// Undoes what editors and web pages do: byte-order marks, other line ends, no-break spaces.
std::string normalised(std::string text);
std::string trimmed(std::string_view text);
std::string lower_case(std::string text);
// Without control characters, which a terminal or a shell would act on.
std::string printable(std::string text);

// Both leave out empty parts.
Words split(std::string_view text, std::string_view separators);
inline Words words_of(std::string_view line) { return split(line, " \t"); }

std::string joined(const Words& parts, std::string_view separator);
// "a, b and c"
std::string listing(Words parts);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
bool has(const Words& words, std::string_view word);

// None unless all of `text` is a number.
std::optional<unsigned> number_in(std::string_view text, int base = 10);
bool is_hexadecimal(std::string_view text);

}  // namespace boltccl::command::doctor
