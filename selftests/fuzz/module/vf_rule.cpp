// SPDX-License-Identifier: GPL-2.0-only
// A VF's flow rule: its length in words, and then its mailbox.
#include "model/vf_rule.hpp"

#include <cstring>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    uint32_t words = 0;
    if (size >= sizeof(words)) {
        std::memcpy(&words, data, sizeof(words));
        model::check_vf_rule({data + sizeof(words), size - sizeof(words)}, words);
    }
    return 0;
}
