"""A misspelt job member is a compile error, and a helper with a similar name is not."""

import os
import re
import subprocess

from harness import ROOT, write_file

MISSPELT_MEMBERS = {
    "void Map(faro::Line, auto&) {}": "map",
    "static void mapper(std::string_view, long, auto&) {}": "map",
    "void Reduce(std::string_view, auto, auto&) const {}": "reduce",
    "void reducer(const auto&, auto, auto, auto&) {}": "reduce",
    "using Value = long; void Combine(long&, long) {}": "combine",
    "void combiner(std::string_view, auto, auto&) {}": "combine",
    "int partitioner(std::string_view, auto, int) { return 0; }": "partition",
    "bool Less(std::string_view, std::string_view) const { return true; }": "less",
    "bool sameGroup(const auto&, const auto&) const { return true; }": "same_group",
    "void Setup(auto&) {}": "map_setup",
    "void reduceCleanup(auto&) {}": "reduce_cleanup",
    "void Drive(faro::Flow&) {}": "drive",
    "int num_reducers = 3;": "reducers",
    "int numReducers() const { return 3; }": "reducers",
    "static constexpr bool mapOnly = true;": "map_only",
    "static constexpr int groupFields = 1;": "group_fields",
    "faro::Lines reader;": "input",
    "using key = long;": "Key",
    "using value = long;": "Value",
    "using output_value = double;": "OutputValue",
}
VALID_MEMBERS = [
    "using Map = std::map<int, int>; struct Reduce {}; struct Mapper {};",
    "template <class T> using Map = std::map<T, T>;",
    "std::string key, value, reader; int partitioner = 0;",
    "private: using Map = int; int reducer = 0;",
    "static constexpr auto mapper = [](auto line, auto& out) { out.write(line.text); };",
    "auto Map(auto line, auto& out) { out.write(line.text); } void map(auto line, auto& out) { Map(line, out); }",
    "int num_reducers = 3; int reducers = num_reducers;",
    "void setup(faro::Flow&) {} void cleanup() {}",
    "using key = std::string; struct value {}; using OutputValue = value;",
]


def check_jobs(members):
    """Checks one job for each string of `members`, and returns the compiler's result."""
    source = "#include <faro/faro.hpp>\n" + "".join(
        f"struct Job{index} {{ {text} }};\ntemplate void faro::detail::check_members<Job{index}>();\n"
        for index, text in enumerate(members)
    )
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include"]
    is_clang = b"clang" in subprocess.check_output([compiler[0], "--version"])
    arguments = [*compiler, *(["-ferror-limit=0"] if is_clang else []), write_file("jobs.cpp", source)]
    return subprocess.run(arguments, capture_output=True, text=True, check=False)


def test_a_misspelt_member_is_an_error_that_gives_the_correct_name():
    messages = check_jobs(MISSPELT_MEMBERS).stderr
    names = re.findall(r"error.*faro: a misspelt member would be ignored; name it `(\w+)`", messages)
    assert sorted(names) == sorted(MISSPELT_MEMBERS.values()), messages


def test_a_helper_with_a_similar_name_compiles():
    process = check_jobs(VALID_MEMBERS)
    assert process.returncode == 0, process.stderr
