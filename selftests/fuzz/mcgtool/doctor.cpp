// SPDX-License-Identifier: GPL-2.0-only
// Everything that "mcgtool doctor FILE" reads. How the input is cut into reads must not matter.
#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "diagnose/read/text.hpp"
#include "mcgtool/verdict/verdict.hpp"

namespace {

std::string diagnose(std::string_view input, std::size_t piece_size) {
    try {
        mcg::TextReader reader;
        reader.read("input", [&] {
            const std::string_view piece = input.substr(0, piece_size);
            input.remove_prefix(piece.size());
            return piece;
        });
        const mcg::Record report = mcg::describe(mcg::judge(std::move(reader).finish()));
        if (mcg::to_text(report).find_first_of("\033\r\a") != std::string::npos) {
            std::abort();
        }
        return mcg::to_json(report);
    } catch (const mcg::Error&) {
        return "refused";
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    if (diagnose(input, size) != diagnose(input, 1 + size % 61)) {
        std::abort();
    }
    return 0;
}
