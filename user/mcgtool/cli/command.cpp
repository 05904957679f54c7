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

// CLI11 would split a file named "[a,b]", and takes "++" and "--" as the end of a sub-command. So
// such words get a first character that no argument can have.
constexpr char kShield = '\0';

std::vector<std::string> shielded(const std::vector<std::string>& words) {
    std::vector<std::string> safe;
    bool literal = false;
    for (const std::string& word : words) {
        if (word == "--" && !literal) {
            literal = true;
        } else {
            safe.push_back(literal || word.starts_with('[') || word == "++" ? kShield + word
                                                                            : word);
        }
    }
    return safe;
}

std::string unshielded(const std::string& word) {
    return word.starts_with(kShield) ? word.substr(1) : word;
}

// As it is typed, such as "mcgtool config set".
std::string path_of(const CLI::App* parser) {
    std::string path = parser->get_name();
    while ((parser = parser->get_parent()) != nullptr) {
        path.insert(0, parser->get_name() + " ");
    }
    return path;
}

Outcome carry_out(Command& root, const Invocation& invocation, Console& console) {
    try {
        root.parse(invocation.rest);
    } catch (const Error&) {
        // "mcgtool help plna" is a mistyped command, not a request for the general help.
        const bool is_mistyped = !root.chosen().run && !invocation.rest.empty();
        if (!invocation.version && (!invocation.help || is_mistyped)) {
            throw;
        }
    }
    if (invocation.version) {
        return {
            ExitStatus::holds,
            Record().add(
                "version", "",
                Value(MLX4_MCG_VERSION).shown_as("mcgtool utility, mlx4-mcg-" MLX4_MCG_VERSION))};
    }
    if (invocation.help) {
        const std::string help = root.chosen().help();
        if (invocation.format.json) {
            return {ExitStatus::holds, Record().add_json("help", help)};
        }
        console.write(help);
        return {};
    }
    return root.chosen().run(console);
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

Option& Option::required() {
    parsed.get().required();
    return *this;
}

Option& Option::shows_default(const std::string& value) {
    parsed.get().description(parsed.get().get_description() + " The default is " + value + ".");
    return *this;
}

Command::Command(const std::string& name, const std::string& summary, std::string description)
    : description_(std::move(description)), parser_(std::make_shared<CLI::App>(summary, name)) {
    parser_->set_help_flag();
    parser_->allow_extras()->group("Commands");
}

const std::string& Command::name() const {
    return parser_->get_name();
}

Option& Command::flag(const std::string& name, bool& member, const std::string& help) {
    return options_.emplace_back(
        Option{*parser_->add_flag(name, member, help)->disable_flag_override()});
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
        store(transformed(words, unshielded));
        return true;
    };
    CLI::Option& option = *parser_->add_option(name, convert, help)->take_all();
    return options_.emplace_back(
        Option{*option.type_name(looks_like_option(name) ? placeholder : "")});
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

Option& Command::list(const std::string& name, std::vector<std::string>& member,
                      const std::string& help) {
    Option& option = values(
        name, "", [&member](const auto& words) { member = words; }, help);
    option.parsed.get().expected(1, -1)->allow_extra_args();
    return option;
}

Option& Command::device(std::optional<std::string>& member) {
    return text("DEV", "", member, "mlx4_0, mlx4_0/1, pci/0000:01:00.0 or a netdev's name.")
        .offers({kAnyDevice});
}

void Command::add_subcommands(std::vector<Command> commands) {
    subcommands_ = std::move(commands);
    parser_->require_subcommand(0, 1);
    for (const Command& each : subcommands_) {
        // The options of this command are not for the sub-command, which would ignore them.
        const auto check_order = [&own = *parser_, name = each.name()](std::size_t) {
            if (!own.parse_order().empty()) {
                throw CLI::ValidationError("'" + name + "' must come before the options");
            }
        };
        parser_->add_subcommand(each.parser_)->preparse_callback(check_order);
    }
}

Command& Command::chosen() {
    Command* command = this;
    while (!command->parser_->get_subcommands().empty()) {
        command = &*std::ranges::find(command->subcommands_,
                                      command->parser_->get_subcommands().front()->get_name(),
                                      &Command::name);
    }
    return *command;
}

std::optional<std::string> Command::stray_word() {
    const std::vector<std::string> strays = parser_->remaining(true);
    if (strays.empty()) {
        return std::nullopt;
    }
    const Command& command = chosen();
    std::vector<std::string> known = command.subcommand_names();
    for (const Option& option : command.options_) {
        if (option.parsed.get().nonpositional()) {
            known.push_back(option.parsed.get().get_name());
        }
    }
    const std::string word = unshielded(strays.front());
    if (includes(known, word) && word == strays.front()) {
        return fmt::format("'{}' must come after '{}'.", word, command.name());
    }
    const char* what = looks_like_option(strays.front()) ? "unknown option"
                       : !command.subcommands_.empty()   ? "unknown command"
                                                         : "unexpected argument";
    const auto meant = nearest_word(word.substr(0, word.find('=')), known);
    return fmt::format("{} '{}'.{}", what, word, meant ? " Did you mean '" + *meant + "'?" : "");
}

void Command::parse(const std::vector<std::string>& words) {
    std::optional<std::string> mistake;
    try {
        std::vector<std::string> stack = shielded(words);
        std::ranges::reverse(stack);
        parser_->parse(stack);
    } catch (const CLI::Error& error) {
        mistake = error.what() + std::string(".");
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_input) {
            throw;
        }
        mistake = error.what();
    }
    // A mistyped option goes first, since it makes others seem missing or wrong.
    if (auto stray = stray_word()) {
        mistake = std::move(stray);
    } else if (!mistake && !chosen().run) {
        mistake = "name a command: " + join(chosen().subcommand_names(), ", ") + ".";
    }
    if (mistake) {
        throw Error::bad_input("{} See '{} -h'.", *mistake, path_of(chosen().parser_.get()));
    }
}

std::string Command::help() {
    const std::size_t columns = options_.empty() ? 16 : 24;
    parser_->add_flag("-j,--json")->description("Print JSON.");
    parser_->add_flag("-p,--pretty")->description("Indent the JSON.");
    parser_->add_flag("-V,--version")->description("Print the version.");
    parser_->add_flag("-h,--help")->description("Print this help.");
    // CLI11 wraps no text before its version 2.5.
    const auto wrap = [columns](auto* each) {
        const std::string lines =
            to_text(Record().note(each->get_description()), {TextStyle().width - columns});
        each->description(lines.substr(0, lines.size() - 1));
    };
    std::ranges::for_each(parser_->get_options(), wrap);
    std::ranges::for_each(parser_->get_subcommands({}), wrap);
    parser_->description("");
    parser_->get_formatter()->column_width(columns);
    parser_->get_formatter()->label("SUBCOMMAND", "COMMAND");

    Record about;
    for (const std::string_view paragraph : split(description_, "\n")) {
        about.note(std::string(paragraph));
    }
    const auto shown = transformed(examples, [](const Example& example) {
        return Record("mcgtool " + example.arguments).add_text("", example.purpose);
    });
    const CLI::App* parent = parser_->get_parent();
    return to_text(about) + "\n" + parser_->help(parent != nullptr ? path_of(parent) : "") +
           to_text(Record().add_text("Examples:", Value::sections(shown)));
}

std::vector<std::string> Command::completions(const std::vector<std::string>& words) const {
    const Command* command = this;
    const Option* awaited = nullptr;
    std::size_t positionals = 0;
    bool is_first = true;
    for (const std::string& word : words) {
        const auto below = std::ranges::find(command->subcommands_, word, &Command::name);
        if (is_first && below != command->subcommands_.end()) {
            command = &*below;
            continue;
        }
        is_first = false;
        positionals += awaited == nullptr && !looks_like_option(word) ? 1 : 0;
        const auto named = std::ranges::find_if(command->options_, [&word](const Option& each) {
            return looks_like_option(word) && each.parsed.get().check_name(word) &&
                   each.parsed.get().get_items_expected_min() != 0;
        });
        awaited = awaited == nullptr && named != command->options_.end() ? &*named : nullptr;
    }
    if (awaited != nullptr) {
        return awaited->offered;
    }
    auto offers = is_first ? command->subcommand_names() : std::vector<std::string>();
    std::size_t position = 0;
    for (const Option& option : command->options_) {
        const CLI::Option& parsed = option.parsed;
        if (parsed.nonpositional()) {
            if (!includes(words, parsed.get_name())) {
                offers.push_back(parsed.get_name());
            }
        } else if (position++ == positionals ||
                   (parsed.get_allow_extra_args() && position <= positionals)) {
            offers.insert(offers.end(), option.offered.begin(), option.offered.end());
        }
    }
    offers.insert(offers.end(), {"--json", "--pretty", "--version", "--help"});
    return offers;
}

Invocation::Invocation(const std::vector<std::string>& words) {
    bool literal = false;
    for (const std::string& word : words) {
        literal |= word == "--";
        if (literal || !take_common_option(word, *this)) {
            rest.push_back(word);
        }
    }
    // As in "mcgtool help plan" and "mcgtool plan help".
    if (const auto word = std::ranges::find(rest, "help");
        word != rest.end() && word - rest.begin() < 2) {
        help = true;
        rest.erase(word);
    }
}

std::vector<std::string> completions(const Command& root, const std::vector<std::string>& words,
                                     const Sysfs& sysfs) {
    std::vector<std::string> offers;
    for (const std::string& offer : root.completions(Invocation(words).rest)) {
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
    const Invocation invocation(words);
    Console console(invocation.format, out, err);
    const auto failed = [&](const Error& error) {
        const auto& own_way = root.chosen().on_failure;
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
        const Outcome outcome = carry_out(root, invocation, console);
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
