// SPDX-License-Identifier: GPL-2.0-only
#include "base/line_reader.hpp"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

constexpr std::size_t kSampleBytes = 4096;

class Utf8Converter {
public:
    explicit Utf8Converter(std::string_view head) {
        UErrorCode status = U_ZERO_ERROR;
        const char* name = ucnv_detectUnicodeSignature(
            head.data(), static_cast<std::int32_t>(head.size()), nullptr, &status);
        if (name == nullptr || std::string_view(name) == "UTF-8") {
            return;
        }
        from_.adoptInstead(ucnv_open(name, &status));
        to_.adoptInstead(ucnv_open("UTF-8", &status));
        if (U_FAILURE(status) != 0) {
            throw Error::unavailable("ucnv_open failed: {}. Install ICU's data.",
                                     u_errorName(status));
        }
    }

    // Valid until the next call. It has no zeros, of which a crash leaves a run in a log.
    std::string_view convert(std::string_view bytes) {
        if (from_.isValid() != 0) {
            text_.resize(4 * bytes.size() + kSampleBytes);
            char* out = text_.data();
            const char* in = bytes.data();
            UErrorCode status = U_ZERO_ERROR;
            ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, out + text_.size(), &in,
                           in + bytes.size(), pivot_.begin(), &pivot_read_, &pivot_written_,
                           pivot_.end(), 0, 0, &status);
            text_.resize(out - text_.data());
        } else if (contains(bytes, {"\0", 1})) {
            text_ = bytes;
        } else {
            return bytes;
        }
        std::erase(text_, '\0');
        return text_;
    }

private:
    icu::LocalUConverterPointer from_;
    icu::LocalUConverterPointer to_;
    std::array<UChar, 1024> pivot_{};
    UChar* pivot_read_ = pivot_.data();
    UChar* pivot_written_ = pivot_.data();
    std::string text_;
};

// Returns how much of the text they took.
std::size_t pass_whole_lines(const std::string& name, const std::string& text, std::uint64_t& lines,
                             const LineSink& sink) {
    for (std::size_t start = 0;;) {
        const std::size_t length = std::strcspn(text.c_str() + start, "\r\n");
        if (length > kLongestLine) {
            throw Error::bad_input(
                "line {} of {} is longer than the limit of 1 MiB. Is it a log? If so, shorten its "
                "lines: cut -b 1-4096",
                lines + 1, name);
        }
        // CRLF is one line end, and so is the CRCRLF of a file that was converted twice.
        const std::size_t after = text.find_first_not_of('\r', start + length);
        if (after == std::string::npos && text.size() - start <= 2 * kLongestLine) {
            return start;
        }
        sink(std::string_view(text).substr(start, length), ++lines);
        start = after == std::string::npos ? text.size() : after + (text[after] == '\n' ? 1 : 0);
    }
}

// By a signature that reads as text, or by control characters that no terminal leaves in a log.
bool is_binary(std::string_view sample) {
    static const Regex signature(R"(^(?:\x1f|\x7fELF|%PDF-|LPKSHHRH))");
    static const Regex control(R"([\x01-\x06\x10-\x19\x1c-\x1f])");
    const std::size_t controls = sample.size() - control.replace(std::string(sample), "").size();
    return signature.occurs_in(sample) || controls * 32 > sample.size();
}

}  // namespace

void read_lines(const std::string& name, const ByteSource& next, const LineSink& sink) {
    std::string head;
    std::string_view piece;
    while (head.size() < kSampleBytes && !(piece = next()).empty()) {
        head += piece;
    }
    const std::string_view sample = std::string_view(head).substr(0, kSampleBytes);
    Utf8Converter converter(sample);
    std::uint64_t lines = 0;
    std::string unended;
    const auto add = [&](std::string_view text) {
        unended += text;
        unended.erase(0, pass_whole_lines(name, unended, lines, sink));
    };
    if (const std::string_view text = converter.convert(sample); !is_binary(text)) {
        add(text);
        add(converter.convert(std::string_view(head).substr(sample.size())));
        while (!piece.empty() && !(piece = next()).empty()) {
            add(converter.convert(piece));
        }
        add(unended.empty() ? "" : "\n");
    }
    if (lines == 0 && !head.empty()) {
        throw Error::bad_input(
            "{} is binary, not a log or a conf file. Unpack a compressed log first (zcat FILE | "
            "mcgtool doctor -), and read a journal with journalctl -k.",
            name);
    }
}

}  // namespace mcg
