// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/verdict/trace_record.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "mcgtool/verdict/verdict.hpp"

namespace mcg {
namespace {

Tone tone_of(Fate fate) {
    constexpr Tone kTones[] = {Tone::bad, Tone::good, Tone::warning, Tone::warning};
    return kTones[static_cast<int>(fate)];
}

Value cause_of(const ListenerTrace& listener) {
    return listener.cause ? Value(listener.cause->id) : Value::absent();
}

// Cut in the middle, since both ends tell names apart.
std::string fitted(const std::string& text) {
    constexpr std::size_t kHalf = 13;
    return text.size() <= 2 * kHalf + 2
               ? text
               : text.substr(0, kHalf) + ".." + text.substr(text.size() - kHalf);
}

Value ladder_of(const ListenerTrace& listener) {
    return Value::table(transformed(listener.steps, [](const Step& step) {
        const Tone tone = step.loses ? Tone::bad : Tone::plain;
        Record row;
        row.add("layer", "LAYER", Value(step.layer).toned(tone))
            .add("place", "AT", Value(step.place).shown_as(fitted(step.place)).toned(tone))
            .add("packets", "PACKETS",
                 step.packets ? Value(step.packets).toned(tone) : Value::null("-"))
            .add("state", "STATE",
                 Value(step.state).shown_as(step.loses ? "<-- LOST HERE" : step.state).toned(tone))
            .add_json("loses", step.loses);
        return row;
    }));
}

Record listener_row(const ListenerTrace& listener) {
    const std::optional<net::Process>& process = listener.process;
    const std::string place =
        listener.interface.value_or("verbs") + (listener.netns ? " in " + *listener.netns : "");
    Record row;
    row.add_text("ALSO", process ? process->text() : "unknown")
        .add_text("ON", fitted(place))
        .add_text("VERDICT", Value(listener.cause ? listener.cause->id : to_string(listener.fate))
                                 .toned(tone_of(listener.fate)))
        .add_json("pid", process ? process->pid : Value::null())
        .add_json("process", process ? process->name : Value::null())
        .add_json("port", listener.port)
        .add_json("interface", listener.interface)
        .add_json("netns", listener.netns)
        .add_json("verdict", to_string(listener.fate))
        .add_json("cause", cause_of(listener));
    return row;
}

std::string headline(const net::Ip& group, const ListenerTrace& listener) {
    const std::string whom = listener.process ? listener.process->text() : "its listener";
    switch (listener.fate) {
    case Fate::received:
        return fmt::format("{} reaches {}", group.text(), whom);
    case Fate::unknown:
        return fmt::format("{} has a clear way to {}, but its packets could not be counted",
                           group.text(), whom);
    case Fate::lost:
        return fmt::format("{} is lost{}", group.text(),
                           listener.process ? " on its way to " + whom : "");
    default:
        return fmt::format("{} has no traffic for {}", group.text(), whom);
    }
}

}  // namespace

Record describe(const net::Ip& group, const Trace& trace) {
    constexpr std::size_t kMostShown = 8;
    const ListenerTrace& deciding = trace.deciding();
    const auto rows =
        trace.has_listeners ? transformed(trace.listeners, listener_row) : std::vector<Record>();
    Record record;
    record.note(headline(group, deciding), tone_of(deciding.fate))
        .add_json("group", group.text())
        .add_json("verdict", to_string(deciding.fate))
        .add_json("cause", cause_of(deciding))
        .add("steps", "", ladder_of(deciding))
        .add_json("listeners", Value::table(rows));
    if (deciding.cause) {
        record.add("finding", "", finding_record(*deciding.cause));
    } else {
        record.add_json("finding", Value::null());
    }
    std::vector<std::string> notes = deciding.notes;
    if (rows.size() > 1) {
        const auto shown = static_cast<std::ptrdiff_t>(std::min(rows.size(), kMostShown + 1));
        record.add_text("", Value::table({rows.begin() + 1, rows.begin() + shown}));
    }
    if (rows.size() > kMostShown + 1) {
        record.note(fmt::format("{} more, which -j lists.", rows.size() - kMostShown - 1));
    }
    notes.insert(notes.end(), trace.unseen.begin(), trace.unseen.end());
    return record.notes(notes);
}

}  // namespace mcg
