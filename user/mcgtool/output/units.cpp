// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/output/units.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/local_time.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

std::string time_text(double ns) {
    return scaled_text(ns, 1000, {"ns", "us", "ms", "s"});
}

template <typename Number, typename Format>
Value with_unit(std::optional<Number> number, Format format) {
    return number ? Value(*number).shown_as(format(static_cast<double>(*number))) : Value::null();
}

}  // namespace

Value count(std::optional<std::uint64_t> number, std::string_view singular,
            std::string_view plural) {
    return number ? Value(*number).shown_as(count_text(*number, singular, plural)) : Value::null();
}

Value bytes(std::optional<std::uint64_t> number) {
    return number ? Value(*number).shown_as(bytes_text(*number)) : Value::null();
}

Value bytes_per_second(std::optional<double> number) {
    return with_unit(number, [](double n) {
        return scaled_text(n, 1000, {"B/s", "kB/s", "MB/s", "GB/s"});
    });
}

Value per_second(std::optional<double> number, std::string_view things) {
    return with_unit(number, [things](double n) {
        return fmt::format("{}{}/s", scaled_text(n, 1000, {"", "k ", "M ", "G "}), things);
    });
}

Value nanoseconds(std::optional<std::uint64_t> number) {
    return with_unit(number, time_text);
}

Value seconds(std::optional<double> number) {
    return with_unit(number, [](double n) { return time_text(n * 1e9); });
}

Value percent(std::optional<double> number) {
    return with_unit(number, [](double n) { return fmt::format("{:.0f}%", std::floor(n)); });
}

Value bar(double used, double total, unsigned cells) {
    const double fraction = total > 0 ? std::clamp(used / total, 0.0, 1.0) : 0.0;
    // Anything in use shows, and only a full bar looks full.
    const auto filled =
        std::max(static_cast<unsigned>(fraction * cells), fraction > 0 && cells > 1 ? 1U : 0U);
    const Tone tone = fraction >= 1 ? Tone::bad : fraction >= 0.75 ? Tone::warning : Tone::good;
    return Value(fraction)
        .shown_as("[" + std::string(filled, '#') + std::string(cells - filled, '.') + "]")
        .toned(tone);
}

Value moment(std::chrono::system_clock::time_point time) {
    const auto ms = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
    const std::time_t whole = ms / 1000;
    return Value(fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(whole), ms % 1000))
        .shown_as(fmt::format("{:%T}", local_time(whole)));
}

}  // namespace mcg
