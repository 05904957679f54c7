// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/cli/command.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <new>

#include "host/devices.hpp"

namespace mcg::cli {
namespace {

bool looks_like_option(const std::string& word) {
    return word.size() > 1 && word[0] == '-';
}

bool take_common_option(const std::string& word, Invocation& invocation) {
    const bool letters =
        word.size() > 1 && word[0] == '-' && word.find_first_not_of("jpVh", 1) == std::string::npos;
    bool taken = false;
    const auto take = [&](const char* letter, const char* name, bool& setting) {
        if (word == name || (letters && contains(word, letter))) {
            setting = taken = true;
        }
    };
    take("j", "--json", invocation.format.json);
    take("p", "--pretty", invocation.format.pretty);
    take("V", "--version", invocation.version);
    take("h", "--help", invocation.help);
    return taken;
}

Outcome carry_out(const Invocation& invocation, Console& console) {
    if (invocation.version) {
        return {
            ExitStatus::holds,
            Record().add(
                "version", "",
                Value(MLX4_MCG_VERSION).shown_as("mcgtool utility, mlx4-mcg-" MLX4_MCG_VERSION))};
    }
    if (invocation.help) {
        return {ExitStatus::holds, invocation.command->help_page(invocation.path)};
    }
    try {
        invocation.command->parse(invocation.rest);
    } catch (const Error& error) {
        throw Error(error.kind(), fmt::format("{} See '{} -h'.", error.what(), invocation.path));
    }
    return invocation.command->run(console);
}

}  // namespace

std::uint64_t parse_integer(const std::string& name, const std::string& text, std::uint64_t min,
                            std::uint64_t max, const std::string& alternative) {
    // Not CLI11's conversion, which reads 010 as eight.
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    const auto number = hexadecimal ? parse_unsigned(text.substr(2), 16) : parse_unsigned(text);
    if (!number || *number < min || *number > max) {
        throw Error::bad_input("{} takes a whole number from {} to {}{}, not '{}'.", name, min, max,
                               alternative.empty() ? "" : " or " + alternative, text);
    }
    return *number;
}

Command::Command(std::string name, std::string summary, std::string description)
    : name_(std::move(name)),
      summary_(std::move(summary)),
      description_(std::move(description)),
      parser_(std::make_shared<CLI::App>()) {
    parser_->set_help_flag();
    parser_->allow_extras();
}

Option& Command::flag(const std::string& name, bool& member, const std::string& help) {
    parser_->add_flag(name, member)->disable_flag_override();
    return options_.emplace_back(Option{name, "", help});
}

Option& Command::value(const std::string& name, const std::string& placeholder, Store store,
                       const std::string& help) {
    const auto once = [name, store = std::move(store)](const std::vector<std::string>& words) {
        if (words.size() > 1) {
            throw Error(ErrorKind::bad_input, name + " is given more than once.");
        }
        store(words.front());
    };
    return values(name, placeholder, once, help);
}

Option& Command::values(const std::string& name, const std::string& placeholder,
                        std::function<void(const std::vector<std::string>&)> store,
                        const std::string& help) {
    const auto convert = [store = std::move(store)](const CLI::results_t& words) {
        store(words);
        return true;
    };
    parser_->add_option(name, convert)->type_name("value")->take_all();
    const std::size_t long_name = name.find(' ') + 1;
    return options_.emplace_back(Option{.name = name.substr(long_name),
                                        .placeholder = looks_like_option(name) ? placeholder : "",
                                        .help = help,
                                        .letter = name.substr(0, long_name)});
}

Option& Command::choice(const std::string& name, const std::vector<std::string>& words,
                        const std::function<void(std::size_t)>& store, const std::string& help) {
    const auto find = [=](const std::string& word) {
        const auto found = std::ranges::find(words, word);
        if (found == words.end()) {
            throw Error::bad_input("{} takes one of {}, not '{}'.", name, join(words, ", "), word);
        }
        store(found - words.begin());
    };
    return value(name, join(words, "|"), find, help).offers(words);
}

// These words are what CLI11 leaves over. As a positional's, it would split a file named "[a,b]".
Option& Command::list(const std::string& name, std::vector<std::string>& member,
                      const std::string& help) {
    list_ = &member;
    return options_.emplace_back(Option{.name = name, .help = help, .is_list = true});
}

Option& Command::device(std::optional<std::string>& member) {
    return text("DEV", "", member, "mlx4_0, mlx4_0/1, pci/0000:01:00.0 or a netdev's name.")
        .offers({kAnyDevice});
}

Command* Command::subcommand(std::string_view word) {
    const auto found = std::ranges::find(subcommands, word, &Command::name_);
    return found == subcommands.end() ? nullptr : &*found;
}

Error Command::stray_word(const std::string& word) {
    if (subcommand(word) != nullptr) {
        return {ErrorKind::bad_input, fmt::format("'{}' must come before the options.", word)};
    }
    std::vector<std::string> known = subcommand_names();
    for (const Option& option : options_) {
        if (looks_like_option(option.name)) {
            known.push_back(option.name);
        }
    }
    const char* what = looks_like_option(word) ? "unknown option"
                       : !subcommands.empty()  ? "unknown command"
                                               : "unexpected argument";
    const auto meant = nearest_word(word.substr(0, word.find('=')), known);
    return {ErrorKind::bad_input,
            fmt::format("{} '{}'.{}", what, word, meant ? " Did you mean '" + *meant + "'?" : "")};
}

void Command::parse(const std::vector<std::string>& words) {
    try {
        parser_->parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::Error& error) {
        throw Error::bad_input("{}.", error.what());
    }
    bool literal = false;
    for (const std::string& word : parser_->remaining()) {
        if (word == "--" && !literal) {
            literal = true;
        } else if (list_ == nullptr || (looks_like_option(word) && !literal)) {
            throw stray_word(word);
        } else {
            list_->push_back(word);
        }
    }
    for (const Option& option : options_) {
        if (option.is_required &&
            (option.is_list ? list_->size() : parser_->count(option.name)) == 0) {
            throw Error(ErrorKind::bad_input, option.name + " is required.");
        }
    }
    if (!run) {
        throw Error(ErrorKind::bad_input,
                    "name a command: " + join(subcommand_names(), ", ") + ".");
    }
}

Record Command::help_page(const std::string& path) const {
    std::string usage = path;
    Record options;
    const auto list = [](Record& record, const std::string& name, const std::string& help) {
        record.add(name, name, help);
    };
    for (const Option& option : options_) {
        const std::string synopsis = option.name + (option.placeholder.empty() ? "" : " ") +
                                     option.placeholder + (option.is_list ? "..." : "");
        list(options, option.letter + synopsis, option.help);
        if (option.is_required || !looks_like_option(option.name)) {
            usage += option.is_required ? " " + synopsis : " [" + synopsis + "]";
        }
    }
    list(options, "-j, --json", "Print JSON.");
    list(options, "-p, --pretty", "Indent the JSON.");
    list(options, "-V, --version", "Print the version.");
    list(options, "-h, --help", "Print this help.");

    Record page;
    page.add("usage",
             "Usage:", subcommands.empty() ? usage + " [OPTIONS]" : path + " COMMAND [ARGUMENTS]")
        .add_json("summary", summary_);
    for (const std::string_view paragraph : split(description_, "\n")) {
        page.note(std::string(paragraph));
    }
    if (!subcommands.empty()) {
        Record commands;
        for (const Command& each : subcommands) {
            list(commands, each.name_, each.summary_);
        }
        page.add("commands", "Commands:", std::move(commands));
    }
    std::vector<Record> shown;
    for (const auto& [arguments, purpose] : examples) {
        const std::string line = "mcgtool " + arguments;
        shown.push_back(Record(line).add_json("command", line).add("purpose", "", purpose));
    }
    return page.add("options", "Options:", std::move(options))
        .add("examples", "Examples:", Value::sections(shown));
}

std::vector<std::string> Command::completions(const std::vector<std::string>& words) const {
    const Option* awaited = nullptr;
    std::size_t positionals = 0;
    for (const std::string& word : words) {
        positionals += awaited == nullptr && !word.starts_with("--") ? 1 : 0;
        const auto named = std::ranges::find_if(options_, [&](const Option& each) {
            return each.name == word && !each.placeholder.empty();
        });
        awaited = awaited == nullptr && named != options_.end() ? &*named : nullptr;
    }
    if (awaited != nullptr) {
        return awaited->offered;
    }
    auto offers = words.empty() ? subcommand_names() : std::vector<std::string>();
    std::size_t position = 0;
    for (const Option& option : options_) {
        if (looks_like_option(option.name)) {
            if (!includes(words, option.name)) {
                offers.push_back(option.name);
            }
        } else if (position++ == positionals || (option.is_list && position <= positionals)) {
            offers.insert(offers.end(), option.offered.begin(), option.offered.end());
        }
    }
    offers.insert(offers.end(), {"--json", "--pretty", "--version", "--help"});
    return offers;
}

Invocation find_command(Command& root, const std::vector<std::string>& words) {
    Invocation invocation{&root, root.name()};
    bool literal = false;
    for (const std::string& word : words) {
        literal |= word == "--";
        if (!literal && take_common_option(word, invocation)) {
            continue;
        }
        const bool first = invocation.rest.empty();
        if (Command* subcommand = first ? invocation.command->subcommand(word) : nullptr) {
            invocation.command = subcommand;
            invocation.path += " " + word;
        } else if (first && word == "help") {
            invocation.help = true;
        } else {
            invocation.rest.push_back(word);
        }
    }
    // "mcgtool help plna" is a mistyped command, not a request for the general help.
    if (invocation.command->run == nullptr && !invocation.rest.empty()) {
        invocation.help = false;
    }
    return invocation;
}

std::vector<std::string> completions(Command root, const std::vector<std::string>& words,
                                     const Sysfs& sysfs) {
    const Invocation invocation = find_command(root, words);
    std::vector<std::string> offers;
    for (const std::string& offer : invocation.command->completions(invocation.rest)) {
        if (offer != kAnyDevice) {
            offers.push_back(offer);
            continue;
        }
        for (const HostDevice& device : list_devices(sysfs)) {
            offers.push_back(device.name());
        }
    }
    return offers;
}

ExitStatus dispatch(Command root, const std::vector<std::string>& words, std::FILE* out,
                    std::FILE* err) {
    const Invocation invocation = find_command(root, words);
    Console console(invocation.format, out, err);
    const auto failed = [&](const Error& error) {
        const auto& own_way = invocation.command->on_failure;
        if (const auto outcome =
                own_way ? own_way(error, invocation.rest, console) : std::nullopt) {
            return outcome->status;
        }
        console.fail(error);
        return exit_status_of(error.kind());
    };
    try {
        // The bash completion asks the program, so that it cannot go stale.
        if (!words.empty() && words.front() == "--complete") {
            console.write(join(completions(root, {words.begin() + 1, words.end()}), "\n") + "\n");
            return ExitStatus::holds;
        }
        const Outcome outcome = carry_out(invocation, console);
        if (outcome.report) {
            console.print(*outcome.report);
        }
        return outcome.status;
    } catch (const Error& error) {
        return failed(error);
    } catch (const std::bad_alloc&) {
        return failed({ErrorKind::unavailable, "out of memory."});
    } catch (const std::exception& error) {
        // Not cannot_run: a test harness would take that for a skip.
        return failed({ErrorKind::failed, std::string("internal error: ") + error.what()});
    }
}

}  // namespace mcg::cli
