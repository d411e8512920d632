#include "program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "util/strings.hpp"

namespace streaming {

namespace fs = std::filesystem;

ProgramHeader read_program_header(const fs::path& path) {
  std::string bytes(4096, '\0');
  std::ifstream file(path);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  std::string_view text(bytes.data(), static_cast<std::size_t>(file.gcount()));

  ProgramHeader header;
  header.is_elf = text.starts_with("\177ELF");
  header.has_byte_order_mark = text.starts_with(faro::utf8_bom);
  header.has_crlf = text.substr(0, text.find('\0')).find("\r\n") != std::string_view::npos;
  if (header.has_byte_order_mark) text.remove_prefix(faro::utf8_bom.size());
  if (!text.starts_with("#!")) return header;

  // As in Linux, all the text after the program is one argument.
  const std::string_view line = faro::trim(faro::split_lines(text).front().substr(2));
  const std::size_t program_size = std::min(line.find_first_of(" \t"), line.size());
  for (const std::string_view word : {line.substr(0, program_size), line.substr(program_size)}) {
    if (!word.empty()) header.interpreter.emplace_back(faro::trim(word));
  }
  return header;
}

fs::path get_program_path(const std::string& word, const LinkedFiles& files) {
  const fs::path path = fs::path(word).lexically_normal();
  const auto linked_file = path.empty() ? files.end() : files.find(*path.begin());
  if (linked_file == files.end()) return word;
  if (!path.has_parent_path()) return linked_file->second;
  return linked_file->second / path.lexically_relative(linked_file->first);
}

ResolvedCommand resolve_command(std::vector<std::string> words, const LinkedFiles& files) {
  const fs::path path = get_program_path(words.front(), files);
  if (std::error_code error; !fs::is_regular_file(path, error)) return {std::move(words)};
  const bool is_executable = access(path.c_str(), X_OK) == 0;
  const ProgramHeader header = read_program_header(path);
  // A data file may have the name of a command, such as `sort`.
  if (!is_executable && !header.is_elf && header.interpreter.empty()) return {std::move(words)};

  words.front() = fs::absolute(path);
  if (!is_executable || header.has_crlf || header.has_byte_order_mark)
    words.insert(words.begin(), header.interpreter.begin(), header.interpreter.end());
  return {std::move(words), header.is_elf && !is_executable};
}

std::string make_executable_copy(const fs::path& program, const fs::path& directory) {
  const fs::path copy = directory / ".program" / program.filename();
  fs::create_directory(copy.parent_path());
  fs::copy_file(program, copy);
  fs::permissions(copy, fs::perms::owner_exec, fs::perm_options::add);
  if (access(copy.c_str(), X_OK) != 0) {
    throw faro::Error(fmt::format(
        "cannot execute {} or a copy of it, because {} is mounted noexec; run chmod +x on the "
        "program, or set TMPDIR to a directory that allows execution",
        program.native(), directory.parent_path().native()));
  }
  return copy;
}

}  // namespace streaming
