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
class Option;
}  // namespace CLI

namespace mcg::cli {

// Words among an option's offers that stand for a kind of thing.
inline constexpr const char* kAnyDevice = ":device";
inline constexpr const char* kAnyFile = ":file";
inline constexpr const char* kAnyDirectory = ":directory";

// An option, or a positional argument, that a command has been given.
struct Option {
    Option& required();
    // For the help only. The value itself is the member's initialiser.
    Option& shows_default(const std::string& value);
    // What the shell offers for its value.
    Option& offers(std::vector<std::string> words) {
        offered = std::move(words);
        return *this;
    }

    std::reference_wrapper<CLI::Option> parsed;
    std::vector<std::string> offered;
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
    Command(const std::string& name, const std::string& summary, std::string description);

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

    // A command may both have sub-commands and run: the first word decides.
    void add_subcommands(std::vector<Command> commands);
    const std::vector<Command>& subcommands() const { return subcommands_; }
    const std::string& name() const;

    // Fills the struct of the command that the words name. Throws bad_input.
    void parse(const std::vector<std::string>& words);
    // That command, or the last that parse() got to.
    Command& chosen();
    std::string help();
    // What may follow these words.
    std::vector<std::string> completions(const std::vector<std::string>& words) const;

    std::vector<Example> examples;
    std::function<Outcome(Console&)> run;
    // For a mode that must report a failure, even one of parsing, in its own way.
    std::function<std::optional<Outcome>(const Error&, const std::vector<std::string>& words,
                                         Console&)>
        on_failure;

private:
    std::vector<std::string> subcommand_names() const {
        return transformed(subcommands_, &Command::name);
    }
    std::optional<std::string> stray_word();

    std::string description_;
    std::shared_ptr<CLI::App> parser_;
    std::deque<Option> options_;
    std::vector<Command> subcommands_;
};

// A command line with the options that are common to all commands taken out.
struct Invocation {
    // Never fails, so that even a usage error is reported in the format that was asked for.
    explicit Invocation(const std::vector<std::string>& words);

    std::vector<std::string> rest;
    OutputFormat format;
    bool help = false;
    bool version = false;
};

// What may follow these words. kAnyFile and kAnyDirectory ask the shell to offer paths.
std::vector<std::string> completions(const Command& root, const std::vector<std::string>& words,
                                     const Sysfs& sysfs = {});

// Runs the command that the words name and prints its report or its error.
ExitStatus dispatch(Command root, const std::vector<std::string>& words, std::FILE* out = stdout,
                    std::FILE* err = stderr);

}  // namespace mcg::cli
