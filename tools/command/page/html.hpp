// Pieces of a page that needs no other file. Parameters named `html` are markup; all others are
// text, and are escaped here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl::command::page {

enum class Tone : std::uint8_t { plain, good, warning, bad };

// Its class in the style sheet.
std::string_view class_of(Tone tone);
std::string escaped(std::string_view text);

std::string heading(std::string_view text);
std::string paragraph(std::string_view text);
std::string notice(Tone tone, std::string_view title, std::string_view text);
// The first row is the head.
std::string table(const std::vector<std::vector<std::string>>& rows);
std::string figure(std::string_view title, std::string_view html, std::string_view caption);
std::string side_by_side(std::string_view html);
std::string document(std::string_view title, std::string_view subtitle, std::string_view html);

}  // namespace boltccl::command::page
