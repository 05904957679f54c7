// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/read/log_message.hpp"

#include "base/strings.hpp"

namespace mcg {
namespace {

// rsyslog folds repeats itself: "message repeated 5 times: [ ... ]".
std::uint64_t occurrences_in(std::string_view line) {
    constexpr std::string_view kFolded = "message repeated ";
    const std::size_t at = line.find(kFolded);
    const std::string_view rest =
        at == std::string_view::npos ? "" : line.substr(at + kFolded.size(), 9);
    return parse_unsigned(rest.substr(0, rest.find(' '))).value_or(1);
}

}  // namespace

std::vector<Evidence> LogMessage::evidence() const {
    std::vector<Evidence> pieces;
    for (const PastedLine& line : lines.subspan(std::min(first_quoted, lines.size() - 1))) {
        const std::size_t at = pieces.empty() && !match.empty() ? line.plain.find(match[0]) : 0;
        pieces.push_back({source, line.number, line.quote(at != line.plain.npos ? at : 0)});
    }
    return pieces;
}

void LogMessage::add_to(Sightings& sightings, bool is_counted) const {
    const std::uint64_t times = is_counted ? occurrences_in(text) : 0;
    if (!counts()) {
        sightings.earlier += times;
        return;
    }
    sightings.count += times;
    sightings.place = place;
    sightings.time = origin.boot_time ? time : std::nullopt;
    if (sightings.evidence.size() < kMostEvidence) {
        sightings.evidence = together(std::move(sightings.evidence), evidence());
    }
}

Sightings& LogMessage::complaints(Trouble trouble, Blanks blanks) {
    return budget.find(card().complaints, Complaint{trouble, interface(), std::move(blanks)},
                       Complaint{trouble});
}

// Whatever fails while the card is being reset fails because of that.
void LogMessage::complain(Trouble trouble, Blanks blanks) {
    if (Resets* reset = entry_of(trouble).course == Course::passing ? reset_under_way() : nullptr) {
        add_to(reset->sightings, false);
    } else {
        add_to(complaints(trouble, std::move(blanks)));
    }
}

Resets* LogMessage::reset_under_way() {
    for (const std::string& address : story.resetting) {
        if (speaker && (card_address.empty() || card_address == address)) {
            return &budget.find(host.cards, address, std::string()).resets;
        }
    }
    return nullptr;
}

void LogMessage::add_error() {
    if (!interface().empty() || card_address.empty() || reset_under_way() != nullptr) {
        complain(Trouble::driver_error);
    } else {
        add_to(card().errors);
    }
}

}  // namespace mcg
