// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/read/log_reader.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/read/message_levels.hpp"
#include "diagnose/times.hpp"

namespace mcg {
namespace {

constexpr std::size_t kMostWrappedLines = 6;
// Of a very long line, only so much around its first point of interest is read.
constexpr std::size_t kLookBehind = 256;
constexpr std::size_t kLongestMessage = 1024;

struct Rules {
    std::vector<LogRule> all;
    std::vector<Regex> patterns;
    RegexSet any;
    Regex cue;
};

const Rules& rules() {
    static const Rules compiled = [] {
        std::vector<LogRule> all;
        for (const auto some :
             {rules_for_joins(), rules_for_cards(), rules_for_loading(), rules_for_listings()}) {
            all.insert(all.end(), some.begin(), some.end());
        }
        const auto texts =
            transformed(all, [](const LogRule& rule) { return std::string(rule.pattern); });
        std::string cue = kSpeakerCue;
        for (const LogRule& rule : all) {
            const std::string_view pattern = rule.pattern;
            if (rule.from != LogRule::From::mlx4) {
                cue.append("|").append(
                    pattern.substr(0, std::min(pattern.find(' '), pattern.find("(.*"))));
            }
        }
        return Rules{all, transformed(texts, [](const std::string& text) { return Regex(text); }),
                     RegexSet(texts), Regex(Regex(R"(\((\?:)?)").replace(cue, "(?:"))};
    }();
    return compiled;
}

std::string_view without_margin(std::string_view line) {
    return line.substr(std::min(line.find_first_not_of(" \t>|#"), line.size()));
}

// Each run of blanks becomes one, and one ends the text.
void append_words(std::string& text, std::string_view line) {
    if (!contains(line, "  ") && !contains(line, "\t") && !line.ends_with(' ')) {
        text.append(line).append(1, ' ');
        return;
    }
    // dmesg pads its stamps and syslog its days, so this is common, and split() is too slow for it.
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    const char* word = std::find_if_not(line.begin(), line.end(), is_blank);
    while (word != line.end()) {
        const char* end = std::find_if(word, line.end(), is_blank);
        text.append(word, end - word).push_back(' ');
        word = std::find_if_not(end, line.end(), is_blank);
    }
}

bool may_go_on(std::string_view line) {
    static const Regex speaks(R"(^(?:mlx4_(?:core|en|ib)(?:: |:$| \w{4,8}:| *$)|<mlx4_ib>))");
    const std::string_view text = without_margin(line);
    return !text.empty() && !starts_with_stamp(line) && !speaks.occurs_in(text);
}

// A mailer may have wrapped the kernel's line before anything of interest.
bool goes_on_with(std::string_view before, std::string_view line) {
    if (before.empty() || starts_with_stamp(line) || !starts_with_stamp(before)) {
        return false;
    }
    return is_only_stamp(before) ||
           (may_go_on(line) && (contains(before, " kernel: ") || !host_in(before)));
}

}  // namespace

void LogReader::HeldLine::assign(const PastedLine& line) {
    plain = line.plain;
    raw = line.raw.data() != line.plain.data() ? line.raw : "";
    number = line.number;
}

void LogReader::begin_input(const std::string& source) {
    source_ = source;
    host_.clear();
    date_.reset();
    before_.plain.clear();
}

void LogReader::add_line(const PastedLine& line) {
    static const Regex next_stamp(
        R"( (?:\[ *\d+\.\d{6}\] |[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+ kernel: ))");
    constexpr std::size_t kShortestOfTwo = 100;
    if (origin_.since && !date_ && !origin_.boot_time) {
        date_ = date_of_line(line.plain, origin_.now);
    }
    if (!held_.empty() && !may_go_on(line.plain)) {
        read_held_lines(0);
    }
    if (held_.empty() && !rules().cue.occurs_in(line.plain)) {
        before_.plain = line.plain.size() < kLookBehind ? line.plain : "";
        return;
    }
    // A paste may have made one line of many, and a long one may have its message anywhere.
    std::string_view rest = line.plain;
    const auto add_piece = [&](std::string_view piece) {
        add_message_line(
            {piece, line.raw.data() == line.plain.data() ? piece : line.raw, line.number});
    };
    while (rest.size() > kShortestOfTwo) {
        const bool is_long = rest.size() > kLongestMessage;
        if (!is_long && !next_stamp.occurs_in(rest.substr(kShortestOfTwo / 2))) {
            break;
        }
        const auto cue = rules().cue.find(rest);
        const std::size_t at = cue ? cue->front().data() - rest.data() : rest.size();
        const std::size_t start = at - std::min(at, kLookBehind);
        const std::string_view near = rest.substr(start, kLongestMessage);
        const auto stamp = next_stamp.find(near, at - start);
        const std::size_t end = start + (stamp ? stamp->front().data() - near.data() : near.size());
        if (end == rest.size()) {
            rest.remove_prefix(start);
            break;
        }
        add_piece(rest.substr(start, end - start));
        read_held_lines(0);
        rest.remove_prefix(end);
    }
    add_piece(rest);
}

void LogReader::add_message_line(const PastedLine& line) {
    if (held_.empty() && goes_on_with(before_.plain, line.plain)) {
        before_.is_lead_in = true;
        held_.push_back(before_);
    }
    before_.plain.clear();
    held_.emplace_back().assign(line);
    read_held_lines(kMostWrappedLines);
}

bool LogReader::end_input() {
    read_held_lines(0);
    if (budget_.is_spent()) {
        facts_.note(
            "The input has too many hosts, cards or interfaces to tell them all apart. "
            "Give doctor a part of it at a time.");
    }
    return date_.has_value();
}

void LogReader::read_held_lines(std::size_t left_over) {
    while (held_.size() > left_over) {
        std::array<PastedLine, kMostWrappedLines + 2> lines{};
        std::ranges::transform(held_, lines.begin(), &HeldLine::view);
        const std::size_t taken = read_message({lines.data(), held_.size()});
        held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(taken));
        while (!held_.empty() && !rules().cue.occurs_in(held_.front().plain)) {
            held_.pop_front();
        }
    }
}

const std::string& LogReader::note_host(std::string_view line) {
    constexpr std::size_t kLongestName = 255;
    const std::size_t tag = line.find(" kernel:");
    const std::string_view lead = line.substr(0, tag);
    if (tag != line.npos && !host_.empty() && lead.size() > host_.size() && lead.ends_with(host_) &&
        lead[lead.size() - host_.size() - 1] == ' ') {
        return host_;
    }
    if (const auto name = origin_.boot_time ? std::nullopt : host_in(line)) {
        host_ = name->substr(0, kLongestName);
        if (!facts_.hosts.contains(host_) && !budget_.take()) {
            host_.clear();
        }
    } else if (!host_.empty() && uptime_in(line)) {
        host_.clear();
    }
    return host_;
}

HostFacts& LogReader::host_of(std::string_view line) {
    read_held_lines(0);
    return facts_.hosts[note_host(line)];
}

// Returns how many of the lines the first message takes.
std::size_t LogReader::read_message(std::span<const PastedLine> lines) {
    text_.clear();
    ends_.clear();
    for (const PastedLine& line : lines) {
        append_words(text_, ends_.empty() ? line.plain : without_margin(line.plain));
        ends_.push_back(text_.size());
    }
    // A message starts in the first line, unless that only leads in to it.
    const bool is_wrapped_early = held_.front().is_lead_in;
    auto speaker = find_speaker(text_);
    if (speaker && speaker->start >= ends_[is_wrapped_early ? 1 : 0]) {
        speaker.reset();
    }
    const std::string last_host = host_;
    const std::string host = note_host(text_);
    const auto uptime = origin_.boot_time ? uptime_in(text_) : std::nullopt;
    if (const auto date =
            origin_.since && !uptime ? date_of_line(text_, origin_.now) : std::nullopt) {
        date_ = date;
    }
    LogMessage message{
        .source = source_,
        .text = text_,
        .speaker = speaker,
        .first_quoted = is_wrapped_early ? 1U : 0U,
        .place = ++place_,
        .origin = origin_,
        .time = uptime ? origin_.boot_time.value_or(0) + static_cast<std::time_t>(*uptime) : date_,
        .host = facts_.hosts[host],
        .story = stories_[host],
        .budget = budget_};
    if (speaker) {
        const auto known = origin_.cards.find(speaker->interface);
        message.card_address = known != origin_.cards.end() ? known->second : speaker->card;
    }

    std::size_t taken = is_wrapped_early ? 2 : 1;
    const bool has_rule = apply_rules(message, lines, taken);
    if (!has_rule && speaker) {
        taken = read_without_rule(message, lines);
    } else if (!has_rule) {
        host_ = last_host;  // the line only looked interesting
    }
    static const Regex driver("mlx4[-_](?:core|ib|en|[0-9])");
    static const Regex encoded(
        R"(</?(?:br|p|div|pre|code|span)\b[^>]*>|&(?:gt|nbsp|quot);|\\n\W*\w.*mlx4|#012)");
    if (speaker || driver.occurs_in(text_)) {
        facts_.mentions_driver = true;
        if (!origin_.boot_time && text_.find_first_of("<&\\#") != text_.npos &&
            encoded.occurs_in(lines[message.first_quoted].plain)) {
            message.lines = lines.first(message.first_quoted + 1);
            message.add_to(message.host.cards[""].complaints[{Trouble::encoded_input}]);
        }
    }
    return taken;
}

// `taken` comes as the number of lines in which the message may start.
bool LogReader::apply_rules(LogMessage& message, std::span<const PastedLine> lines,
                            std::size_t& taken) {
    const auto& speaker = message.speaker;
    const auto line_at = [this](std::size_t offset) {
        return static_cast<std::size_t>(std::ranges::upper_bound(ends_, offset) - ends_.begin());
    };
    // What follows a speaker is its message, even on the next line.
    const std::size_t last_start =
        std::min(std::max(taken - 1, speaker ? line_at(speaker->end) : 0), lines.size() - 1);
    std::vector<std::pair<const LogRule*, Regex::Match>> found;
    for (const int index : rules().any.matching(text_)) {
        const LogRule& rule = rules().all[index];
        const bool needs_speaker = rule.from == LogRule::From::mlx4;
        auto match = needs_speaker && !speaker
                         ? std::nullopt
                         : rules().patterns[index].find(text_, needs_speaker ? speaker->end : 0);
        if (match && line_at(match->front().data() - text_.data()) <= last_start) {
            found.emplace_back(&rule, std::move(*match));
        }
    }
    std::ranges::sort(found, {}, [](const auto& each) {
        return std::pair(each.second.front().data(), each.first);
    });
    for (auto& [rule, match] : found) {
        const std::size_t end = match.front().data() - text_.data() + trimmed(match.front()).size();
        const std::size_t count = std::max(line_at(end - 1) + 1, taken);
        message.match = std::move(match);
        message.lines = lines.first(count);
        message.text = std::string_view(text_).substr(0, ends_[count - 1]);
        const bool is_foreign = rule->from == LogRule::From::not_another_driver && !speaker &&
                                ends_with_other_driver(message.before());
        if (!is_foreign && rule->record(message)) {
            taken = count;
            return true;
        }
    }
    message.match.clear();
    return false;
}

std::size_t LogReader::read_without_rule(LogMessage& message, std::span<const PastedLine> lines) {
    const std::size_t start = message.speaker ? message.speaker->end : 0;
    const std::size_t first = std::ranges::lower_bound(ends_, start) - ends_.begin();
    // The fewest lines that make a message of the sources, so a person's words are no part of it.
    std::optional<bool> is_error;
    std::size_t count = first;
    while (!is_error && count < lines.size()) {
        is_error =
            is_error_in_source(std::string_view(text_).substr(start, ends_[count++] - start));
    }
    count = is_error ? count : first + 1;
    message.lines = lines.first(count);
    message.text = std::string_view(text_).substr(0, ends_[count - 1]);

    // The drivers log errors and mere progress alike as warnings, and some progress as errors.
    constexpr int kWarning = 4;
    const int level = level_in(message.text).value_or(kWarning);
    if (level <= kWarning && is_error.value_or(level < kWarning)) {
        message.add_error();
    } else if (level == kWarning && !is_error && message.reset_under_way() == nullptr) {
        message.add_to(message.host.cards[""].complaints[{Trouble::unjudged_lines}]);
    }
    return count;
}

}  // namespace mcg
