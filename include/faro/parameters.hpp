#pragma once

#include <faro/text.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace faro {

/// A parameter that names a file, which is read once and sent to every rank.
struct SideFile {
  std::string path;
  std::shared_ptr<const std::string> contents = std::make_shared<std::string>();

  /// The file's lines, parsed as text input. They remain valid while a copy of this object exists.
  std::vector<std::string_view> lines() const;
};

/// Binds a job's members to the command line, in its `void parameters(faro::Parameters&)`.
///
/// A name such as "k" is set by `-D k=21`. A name such as "-r,--reverse" is a separate option,
/// which --help omits if `help` is empty.
/// A member may be a bool or an optional one, a number, a string, a vector of strings (one per use)
/// or a SideFile.
class Parameters {
 public:
  struct Declaration {
    std::string name;
    std::string help;
    std::string type{};          ///< As --help shows it.
    std::string default_text{};  ///< The default, as text.
    bool is_required = false;
    bool is_flag = false;  ///< Whether, as an option, it takes no value.
    SideFile* side_file = nullptr;
    std::function<void(std::string_view)> set{};  ///< Throws Error if the text is invalid.
  };

  /// The member's current value is the default.
  template <class T>
  void add(std::string name, T& member, std::string help) {
    bind(declarations_.emplace_back(Declaration{std::move(name), std::move(help)}), member);
  }

  template <class T>
  void require(std::string name, T& member, std::string help) {
    add(std::move(name), member, std::move(help));
    declarations_.back().is_required = true;
  }

  const std::vector<Declaration>& get_declarations() const { return declarations_; }

 private:
  template <class T>
  requires std::is_arithmetic_v<T>
  static void bind(Declaration& declaration, T& member) {
    declaration.type = std::integral<T> ? "INT" : "NUMBER";
    declaration.default_text =
        std::integral<T> ? std::to_string(member) : format_number(static_cast<double>(member));
    declaration.set = [&member](std::string_view text) { member = parse<T>(text); };
  }
  static void bind(Declaration& declaration, bool& member);
  static void bind(Declaration& declaration, std::optional<bool>& member);
  static void bind(Declaration& declaration, std::optional<char>& member);
  static void bind(Declaration& declaration, std::string& member);
  static void bind(Declaration& declaration, std::vector<std::string>& member);
  static void bind(Declaration& declaration, SideFile& member);
  static std::string format_number(double number);

  std::vector<Declaration> declarations_;
};

}  // namespace faro
