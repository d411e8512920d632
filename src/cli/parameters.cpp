#include <faro/parameters.hpp>

#include <fmt/format.h>

#include "util/parsing.hpp"
#include "util/strings.hpp"

namespace faro {
std::vector<std::string_view> SideFile::lines() const { return split_lines(*contents); }

void Parameters::bind(Declaration& declaration, bool& member) {
  declaration.type = "BOOL";
  declaration.is_flag = true;
  declaration.default_text = member ? "true" : "false";
  declaration.set = [&member](std::string_view text) { member = parse_boolean(text); };
}

void Parameters::bind(Declaration& declaration, std::optional<bool>& member) {
  declaration.type = "yes|no";
  if (member) declaration.default_text = *member ? "yes" : "no";
  declaration.set = [&member](std::string_view text) { member = parse_boolean(text); };
}

void Parameters::bind(Declaration& declaration, std::optional<char>& member) {
  declaration.type = "CHAR";
  if (member) declaration.default_text = *member;
  declaration.set = [&member](std::string_view text) { member = parse_character(text); };
}

void Parameters::bind(Declaration& declaration, std::string& member) {
  declaration.type = "TEXT";
  declaration.default_text = member;
  declaration.set = [&member](std::string_view text) { member = text; };
}

void Parameters::bind(Declaration& declaration, std::vector<std::string>& member) {
  declaration.type = "TEXT";
  declaration.set = [&member](std::string_view text) { member.emplace_back(text); };
}

void Parameters::bind(Declaration& declaration, SideFile& member) {
  bind(declaration, member.path);
  declaration.type = "FILE";
  declaration.side_file = &member;
}

std::string Parameters::format_number(double number) { return fmt::format("{}", number); }

}  // namespace faro
