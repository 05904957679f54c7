// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <exception>

#include "cx3emu/transport/server.hpp"
#include "cx3emu/transport/settings_text.hpp"
#include "cx3emu/transport/usage.hpp"

namespace {

void log_line(std::string_view line) {
    std::fputs(fmt::format("cx3emu: {}\n", line).c_str(), stderr);
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const std::vector<std::string_view> arguments(argv + 1, argv + argc);
        const auto options = cx3::Options::parse(arguments);
        if (options.help) {
            fmt::print("{}", cx3::kUsage);
        } else {
            cx3::Server(options, log_line).run();
        }
        return 0;
    } catch (const cx3::BadRequest& error) {
        log_line(error.what());
        return 2;
    } catch (const std::exception& error) {
        log_line(error.what());
        return 1;
    }
}
