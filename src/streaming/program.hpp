// Finds a command's program, and determines how to execute it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace streaming {

/// Maps each link name of -files to its absolute path.
using LinkedFiles = std::map<std::string, std::string>;

/// Properties of the first bytes of a file. A file that cannot be read has none.
struct ProgramHeader {
  /// The program and the optional argument of a `#!` line.
  std::vector<std::string> interpreter;
  bool is_elf = false;
  bool has_byte_order_mark = false;
  bool has_crlf = false;
};

ProgramHeader read_program_header(const std::filesystem::path& path);

/// The file that a command's first word names: one in `files`, or else relative to the working
/// directory. It need not exist.
std::filesystem::path get_program_path(const std::string& word, const LinkedFiles& files);

struct ResolvedCommand {
  std::vector<std::string> words;
  /// The first word is a binary without execute permission.
  bool needs_executable_copy = false;
};

/// Makes the path of a local program absolute, and leaves any other program to be found in PATH.
/// Hadoop sets a program's execute permission, but Faro does not modify the user's files: a script
/// that the kernel cannot execute is passed to the interpreter on its `#!` line.
ResolvedCommand resolve_command(std::vector<std::string> words, const LinkedFiles& files);

/// Copies a binary into `directory`, and returns the copy's path. Throws Error if the directory's
/// file system does not allow execution.
std::string make_executable_copy(const std::filesystem::path& program,
                                 const std::filesystem::path& directory);

}  // namespace streaming
