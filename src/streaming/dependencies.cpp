#include "dependencies.hpp"

#include <glob.h>

#include <algorithm>

#include "util/strings.hpp"

namespace streaming {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

bool is_shell(const fs::path& program) {
  static const std::set<std::string> names = {"sh",  "ash", "bash", "dash",
                                              "ksh", "zsh", "csh",  "tcsh"};
  return names.contains(program.filename());
}

/// Splits a shell script into its simple commands, without quotes, keywords or output redirections.
/// It only approximates the shell's grammar, which is sufficient to find file names.
std::vector<Command> split_shell_script(std::string_view script) {
  std::vector<Command> commands(1);
  std::string word;
  bool is_output_path = false;
  const auto finish_word = [&] {
    static const std::set<std::string> keywords = {"if",    "then", "else", "elif", "while",
                                                   "until", "do",   "{",    "!",    "exec"};
    const bool is_keyword = commands.back().empty() && keywords.contains(word);
    if (!word.empty() && !std::exchange(is_output_path, false) && !is_keyword)
      commands.back().push_back(word);
    word.clear();
  };
  for (std::size_t i = 0; i < script.size(); ++i) {
    const char character = script[i];
    if (character == '\'' || character == '"') {
      const std::size_t quote_end = std::min(script.find(character, i + 1), script.size());
      word += script.substr(i + 1, quote_end - i - 1);
      i = quote_end;
    } else if (character == '\\' && i + 1 < script.size()) {
      word += script[++i];
    } else if (std::string_view(" \t<>").find(character) != std::string_view::npos) {
      finish_word();
      is_output_path = is_output_path || character == '>';
    } else if (std::string_view(";|&()`\n").find(character) != std::string_view::npos) {
      finish_word();
      is_output_path = false;
      commands.emplace_back();
    } else {
      word += character;
    }
  }
  finish_word();
  return commands;
}

/// Expands a leading `~`, `$NAME` or `${NAME}`, and a glob. A bare `*` is more often an operator
/// than a glob, so a word with no dot or slash is returned as it is.
std::vector<std::string> expand_path(std::string word) {
  std::vector<std::string> paths = {word};
  if (word.find_first_of("./") == std::string::npos) return paths;
  if (const std::size_t slash = word.find('/');
      word.starts_with('$') && slash != std::string::npos) {
    std::string name = word.substr(1, slash - 1);
    std::erase_if(name, [](char character) { return character == '{' || character == '}'; });
    if (const char* value = std::getenv(name.c_str())) word.replace(0, slash, value);
  }
  glob_t matches{};
  if (glob(word.c_str(), GLOB_TILDE, nullptr, &matches) == 0)
    paths.insert(paths.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return paths;
}

/// The first match in PATH, or an empty path. System programs are excluded, because their
/// modification times differ between nodes.
fs::path find_user_program(const std::string& name) {
  const char* search_path = std::getenv("PATH");
  if (search_path == nullptr || name.find('/') != std::string::npos) return {};
  for (const std::string_view directory : faro::split_at(search_path, ':')) {
    fs::path path = fs::path(directory) / name;
    if (std::error_code error; !fs::is_regular_file(path, error)) continue;
    const bool is_system =
        directory.starts_with("/usr/") || directory == "/bin" || directory == "/sbin";
    return is_system ? fs::path() : path;
  }
  return {};
}

void check_line_ends(const fs::path& path, bool is_shell_input) {
  const ProgramHeader header = read_program_header(path);
  const bool is_shell_script =
      std::any_of(header.interpreter.begin(), header.interpreter.end(), is_shell);
  if (header.has_crlf && (is_shell_input || is_shell_script)) {
    throw faro::Error("the script " + path.string() +
                      " has CRLF (Windows) line ends, which a shell does not accept; convert them "
                      "to LF, for example with dos2unix");
  }
}

class DependencyFinder {
 public:
  explicit DependencyFinder(const LinkedFiles& files) : files_(files) {}

  std::set<std::string> paths;

  void add_tree(const fs::path& root) {
    if (!fs::is_directory(root)) {
      paths.insert(root);
      return;
    }
    for (fs::recursive_directory_iterator
             entry(root, fs::directory_options::skip_permission_denied),
         end;
         entry != end; ++entry) {
      const std::string name = entry->path().filename();
      // The job itself writes to these directories.
      if (name == "__pycache__" || name.starts_with("_faro-") || name.ends_with(".faro-staging")) {
        entry.disable_recursion_pending();
      } else if (std::error_code error; entry->is_regular_file(error)) {
        paths.insert(entry->path());
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): each nested script is shorter than the one around it.
  void add_command(const Command& command, bool is_run_by_shell) {
    if (!command.empty() && (command.front() == "tee" || command.front() == "touch")) return;
    // The first operand of a shell is its script: a file, or after -c, the text itself.
    bool expects_script = false;
    bool is_inline_script = false;
    for (std::size_t i = 0; i < command.size(); ++i) {
      const std::string& word = command[i];
      const std::string_view previous = i == 0 ? std::string_view() : command[i - 1];
      if (expects_script &&
          (word.starts_with('-') || (previous.starts_with('-') && previous.ends_with('o')))) {
        is_inline_script =
            is_inline_script || (word.find('c') != std::string::npos && word.rfind('-') == 0);
      } else if (expects_script && is_inline_script) {
        for (const Command& nested : split_shell_script(word)) add_command(nested, true);
        expects_script = false;
      } else {
        add_word(word, expects_script || (i == 0 && is_run_by_shell));
        expects_script = is_shell(word) || (i == 0 && (word == "." || word == "source"));
        if (previous == "cd") directories_.emplace_back(word);
      }
    }
  }

 private:
  void add_word(const std::string& word, bool is_shell_input) {
    add_name(word, is_shell_input);
    add_file(find_user_program(word), is_shell_input);
    if (word.starts_with('-') && word.size() > 2) add_name(word.substr(2), false);
    add_fields(word, "=,:@\"'", false);
    // Most bare words in inline code are identifiers, such as `log`, and not files.
    add_fields(word, "=,:@\"' \t\n<;|()", true);
  }

  /// Adds each field of `word` that does not follow a `>`.
  void add_fields(std::string_view word, std::string_view separators, bool requires_dot_or_slash) {
    for (std::size_t start = 0, end = 0; start < word.size(); start = end + 1) {
      end = std::min(word.find_first_of(separators, start), word.size());
      const std::string field(word.substr(start, end - start));
      const std::size_t previous = word.substr(0, start).find_last_not_of(" \"'");
      const bool is_output_path = previous != std::string_view::npos && word[previous] == '>';
      if (!is_output_path &&
          (!requires_dot_or_slash || field.find_first_of("./") != std::string::npos))
        add_name(field, false);
    }
  }

  void add_name(const std::string& name, bool is_shell_input) {
    for (const fs::path& directory : directories_) {
      for (const std::string& path : expand_path(directory / name))
        add_file(get_program_path(path, files_), is_shell_input);
    }
  }

  void add_file(const fs::path& path, bool is_shell_input) {
    // These differ between processes, and are regular files or links to them.
    if (path.native().starts_with("/proc/") || path.native().starts_with("/sys/") ||
        path.native().starts_with("/dev/std") || path.native().starts_with("/dev/fd/"))
      return;
    if (std::error_code error; !fs::is_regular_file(path, error)) return;
    check_line_ends(path, is_shell_input);
    paths.insert(path);
  }

  const LinkedFiles& files_;
  std::vector<fs::path> directories_ = {""};  // The working directory, and the operands of `cd`.
};

}  // namespace

std::set<std::string> find_dependencies(const Settings& settings) {
  DependencyFinder finder(settings.files);
  for (const auto& [name, path] : settings.files) finder.add_tree(path);
  for (const Command* command : {&settings.mapper, &settings.combiner, &settings.reducer})
    finder.add_command(*command, false);
  return std::move(finder.paths);
}

}  // namespace streaming
