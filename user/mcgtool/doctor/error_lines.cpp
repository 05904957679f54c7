// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/error_lines.hpp"

#include "base/phrase_scanner.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

// ib0, ibp33s0 and their partitions
constexpr const char* kIpoibName = R"(\bi~?b~?(?:\d+|[ops]\d\w*)(?:\.[[:xdigit:]]+)?~?:)";

// selftests/host/doctor_messages.py holds the next two against every tested kernel's drivers.
// A message is matched without its blanks, since a wrapped line may have lost or gained one.
constexpr const char* kTrouble =
    "fail|error|err[-=:,0-9]|cannot|unable|invalid|illegal|timed?out|timingout|abort|exceed|"
    "unknown|"
    "unexpected|unhandled|unsupported|mismatch|overrun|reject|corrupt|denying|offline|bogus|"
    "warning:|driverbug|return(?:ed|s)|outofsync|toobusy|toomany|toolong|toosmall|toolarge|"
    "(?:ca|could|did|does|is|was|wo)n.?t|nomemory|ignoringmcg|packetdrop|"
    // Errors that have no such word
    "routingproblem|modediffer|zeromgid|increasefirmware|higherthan|needmorethan|morevf|"
    "temperaturethreshold|supports(?:neither|only)|isenforced|forcemac|isnull|missing|"
    "unprivileged|portrestart|relatedwqe|whenxdp|installedfw|isro$|tryingtoset|withwrid|"
    "queuestopped|differentthan|passedproducer|alreadyattached|in-flight|disallowed";
// Too short to be looked for inside other words
constexpr const char* kTroubleWord = R"(\b(?:not?|bad|wrong|too)\b)";
// What a healthy host logs in such words
constexpr const char* kHarmless =
    "timestampingisnotsupportedinslave|verificationfailed:signature|supporthealthbuffer|"
    "bythedevicebutnotenabled|udprssisnot|highratesteermodeis|granularqos|norsshash|"
    "willcausemulticast|hamode|unavailableforibport|disableaspm|linkisnotready|nogsi|"
    "deriverouting|deferringprobe|(?:suspend|resume)wascalled|vfresetisnotneeded|"
    "restart_onewasended,ret=0|lsonotsupported";

// Its groups are the PCI address, and the bracket that follows a module in a call trace.
const Regex& speaker_name() {
    static const Regex name(wrappable(
        std::string(R"(^(?:m~?l~?x~?4~?_~?(?:c~?o~?r~?e|e~?n|i~?b)~?)"
                    R"((?:>|\)?~?:|[\s>|]+((?:[\da-fx:.]~?){12})(?:[\s>|]+[\w.]+)?~?:|(\]))|)") +
        kIpoibName + ")"));
    return name;
}

// Whether the kernel's level is "error" or graver, where the line has kept it.
std::optional<bool> is_grave(std::string_view lead) {
    static const Regex level(
        R"(^[\s>|#]*(?:<([0-7])>|([0-7]),\d+,\d+,|kern *:(?:(emerg|alert|crit|err)|info|debug)))");
    const auto found = level.find(lead);
    if (!found) {
        return std::nullopt;
    }
    const std::string_view digit = found->at(1).empty() ? found->at(2) : found->at(1);
    // The drivers log errors and mere progress as warnings.
    if (digit == "4") {
        return std::nullopt;
    }
    return digit.empty() ? !found->at(3).empty() : digit < "4";
}

// The message that starts the text: its line, and those that look like its wrapped end.
std::string_view first_message(std::string_view text) {
    // An empty line, a time stamp, a prompt or the next item of a list
    static const Regex starts_anew(R"(^[\s>|#]*(?:$|[\[<$`{"]|\d+,\d+,\d+,|\d{4}-\d\d-\d\d))");
    // A speaker or a sentence is new too, unless the message has not got past its own speakers.
    static const Regex starts_to_speak(R"(^[\s>|#]*(?:[\w.-]+(?: [\w:.-]+){0,2}: |[A-Z][a-z]* ))");
    static const Regex only_speakers(R"(^[\s>|#]*(?:[\w.:-]*:[\s>|#]*)*[\w.:-]*\s*$)");
    constexpr int kMostLines = 8;
    // The start is wrapped away from the driver's name, or else the first line goes on to its end.
    std::size_t end = text.find('\n', text.find_first_not_of(" \t\n>|"));
    for (int lines = 1; lines < kMostLines && end != text.npos; ++lines) {
        const std::size_t next = text.find('\n', end + 1);
        const std::string_view line = text.substr(end + 1, next - end - 1);
        if (starts_anew.occurs_in(line) ||
            (starts_to_speak.occurs_in(line) && !only_speakers.occurs_in(text.substr(0, end)))) {
            break;
        }
        end = next;
    }
    return text.substr(0, end);
}

}  // namespace

std::string driver_name_pattern() {
    return literal_pattern("mlx4_") + "|" + wrappable(kIpoibName);
}

bool starts_with_speaker(std::string_view text) {
    return speaker_name().occurs_in(text);
}

std::optional<ErrorLine> error_line_in(std::string_view lead, std::string_view text) {
    static const Regex crash("WARNING:|RIP:");
    static const Regex trouble(std::string("(?i)") + kTrouble);
    static const Regex trouble_word(std::string("(?i)") + kTroubleWord);
    static const Regex harmless(std::string("(?i)") + kHarmless);
    static const Regex blanks(R"(\s[\s>|]*)");
    static const Regex numbers(R"([[:xdigit:]x]*\d[[:xdigit:]]*)");
    const auto found = speaker_name().find(text);
    if (!found) {
        return std::nullopt;
    }
    const std::size_t start = found->front().size();
    // A call trace names a module in brackets, and only two of its lines say that it was at fault.
    if (!found->at(2).empty()) {
        return crash.occurs_in(lead) ? std::optional(ErrorLine{"", "crash", start}) : std::nullopt;
    }
    const std::string_view message = first_message(text.substr(start));
    const std::string letters = blanks.replace(std::string(message), "");
    const bool sounds_wrong = trouble.occurs_in(letters) || trouble_word.occurs_in(message);
    if (!is_grave(lead).value_or(sounds_wrong) || harmless.occurs_in(letters)) {
        return std::nullopt;
    }
    return ErrorLine{blanks.replace(std::string(found->at(1)), ""), numbers.replace(letters, ""),
                     start + message.size()};
}

}  // namespace mcg
