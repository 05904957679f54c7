// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/evidence.hpp"

#include <algorithm>

namespace mcg {

std::vector<Evidence> together(std::vector<Evidence> first, const std::vector<Evidence>& second) {
    first.insert(first.end(), second.begin(), second.end());
    first.resize(std::min(first.size(), kMostEvidence));
    return first;
}

void Sightings::add(const Sightings& more) {
    count += more.count;
    earlier += more.earlier;
    place = std::max(place, more.place);
    time = std::max(time, more.time);
    evidence = together(std::move(evidence), more.evidence);
}

}  // namespace mcg
