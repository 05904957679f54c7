// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.hpp"
#include "host/sysfs.hpp"
#include "mcgtool/output/console.hpp"

// Only command.cpp includes CLI11, which is slow to compile.
namespace CLI {
class App;
}  // namespace CLI

namespace mcg::cli {

// Words among an option's offers that stand for a kind of thing.
inline constexpr const char* kAnyDevice = ":device";
inline constexpr const char* kAnyFile = ":file";
inline constexpr const char* kAnyDirectory = ":directory";

// An option, or a positional argument, that a command has been given.
struct Option {
    Option& required() {
        is_required = true;
        return *this;
    }
    // For the help only. The value itself is the member's initialiser.
    Option& shows_default(const std::string& value) {
        help += " The default is " + value + ".";
        return *this;
    }
    // What the shell offers for its value.
    Option& offers(std::vector<std::string> words) {
        offered = std::move(words);
        return *this;
    }

    std::string name;
    std::string placeholder;
    std::string help;
    std::vector<std::string> offered;
    bool is_required = false;
    bool is_list = false;
    std::string letter;  // for the help, as in "-w, "
};

// Decimal, or hexadecimal after 0x. Throws bad_input, naming `alternative` if there is one.
std::uint64_t parse_integer(const std::string& name, const std::string& text, std::uint64_t min,
                            std::uint64_t max, const std::string& alternative = "");

// A command, with its options bound to the members of a struct. Parsing, help and shell
// completion all come from this one description:
//
//     Command command("plan", "find the smallest setting", "Finds ...");
//     PlanOptions& options = command.runs(plan_main);
//     command.integer("--qps", "N", options.qps, 1, 1016, "The most QPs in one group.");
//
// A name without dashes, such as "DEV", is a positional. An option that is not given leaves its
// member as it is.
class Command {
public:
    using Store = std::function<void(const std::string&)>;
    struct Example {
        std::string arguments;  // what follows "mcgtool "
        std::string purpose;
    };

    // The summary is one short line with no full stop. A newline separates paragraphs.
    Command(std::string name, std::string summary, std::string description);

    // The struct lives as long as the command does.
    template <typename Options>
    Options& runs(Outcome (*main)(const Options&, Console&)) {
        const auto options = std::make_shared<Options>();
        run = [main, options](Console& console) { return main(*options, console); };
        return *options;
    }

    Option& flag(const std::string& name, bool& member, const std::string& help);
    // For a value of any type: `store` converts it, and throws bad_input if it cannot. A name such
    // as "-w, --warn-at" gives the option a letter too.
    Option& value(const std::string& name, const std::string& placeholder, Store store,
                  const std::string& help);
    // The same for an option that may be repeated.
    Option& values(const std::string& name, const std::string& placeholder,
                   std::function<void(const std::vector<std::string>&)> store,
                   const std::string& help);
    // The last positional, which takes all remaining words.
    Option& list(const std::string& name, std::vector<std::string>& member,
                 const std::string& help);
    // The optional positional DEV.
    Option& device(std::optional<std::string>& member);

    template <typename Text>
    Option& text(const std::string& name, const std::string& placeholder, Text& member,
                 const std::string& help) {
        const auto store = [&member](const std::string& word) { member = word; };
        return value(name, placeholder, store, help);
    }

    // The member is an integer, or an optional one, that can hold `max`.
    template <typename Number>
    Option& integer(const std::string& name, const std::string& placeholder, Number& member,
                    std::uint64_t min, std::uint64_t max, const std::string& help) {
        using Plain = typename decltype(std::optional{member})::value_type;
        const auto store = [=, &member](const std::string& word) {
            member = static_cast<Plain>(parse_integer(name, word, min, max));
        };
        return value(name, placeholder, store, help);
    }

    // `store` gets the index of the word that was given.
    Option& choice(const std::string& name, const std::vector<std::string>& words,
                   const std::function<void(std::size_t)>& store, const std::string& help);

    // Fills the struct from the words after the command's name. Throws bad_input.
    void parse(const std::vector<std::string>& words);
    // The path is the command as typed, such as "mcgtool config set".
    Record help_page(const std::string& path) const;
    // What may follow these words.
    std::vector<std::string> completions(const std::vector<std::string>& words) const;

    const std::string& name() const { return name_; }
    Command* subcommand(std::string_view word);

    std::vector<Example> examples;
    // A command may both have sub-commands and run: the first word decides.
    std::vector<Command> subcommands;
    std::function<Outcome(Console&)> run;
    // For a mode that must report a failure, even one of parsing, in its own way.
    std::function<std::optional<Outcome>(const Error&, const std::vector<std::string>& words,
                                         Console&)>
        on_failure;

private:
    std::vector<std::string> subcommand_names() const {
        return transformed(subcommands, &Command::name);
    }
    Error stray_word(const std::string& word);

    std::string name_;
    std::string summary_;
    std::string description_;
    std::shared_ptr<CLI::App> parser_;
    std::deque<Option> options_;
    std::vector<std::string>* list_ = nullptr;
};

// A command line with the command found and the options common to all commands taken out.
struct Invocation {
    Command* command = nullptr;
    std::string path;  // "mcgtool config set"
    std::vector<std::string> rest;
    OutputFormat format;
    bool help = false;
    bool version = false;
};

// Never fails, so that even a usage error is reported in the format that was asked for.
Invocation find_command(Command& root, const std::vector<std::string>& words);

// What may follow these words. kAnyFile and kAnyDirectory ask the shell to offer paths.
std::vector<std::string> completions(Command root, const std::vector<std::string>& words,
                                     const Sysfs& sysfs = {});

// Runs the command that the words name and prints its report or its error.
ExitStatus dispatch(Command root, const std::vector<std::string>& words, std::FILE* out = stdout,
                    std::FILE* err = stderr);

}  // namespace mcg::cli
