// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/output/misfits.hpp"

#include "mcg/table_use.hpp"

namespace mcg {

void add_misfits(Record& report, const std::vector<Card>& cards, const ShapeFor& shape_for) {
    std::vector<std::string> misfits;
    for (const Card& card : cards) {
        const auto [log_size, log_num] = shape_for(card);
        if (const auto reason = why_too_small(card, log_size, log_num)) {
            misfits.push_back(*reason);
            report.note(*reason +
                            " 'mcgtool apply' refuses that size while this lasts, and after "
                            "a reboot some joins would fail. See 'mcgtool plan --observed'.",
                        Tone::warning);
        }
    }
    report.add_json("too_small", Value::lines(misfits));
}

}  // namespace mcg
