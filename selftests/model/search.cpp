// SPDX-License-Identifier: GPL-2.0-only
#include "model/search.hpp"

#include <random>
#include <set>
#include <unordered_set>

namespace model {
namespace {

class Search {
public:
    explicit Search(const Scenario& scenario)
        : scenario_(scenario), world_(scenario), start_{State(scenario)}, here_{State(scenario)} {
        world_.save(start_);
        seen_.insert(world_.digest());
        nodes_.push_back({});
    }

    Outcome run(size_t most_depth) {
        for (size_t node = 0; node < nodes_.size(); ++node) {
            const std::vector<Step> path = path_to(node);
            if (path.size() == most_depth) {
                break;
            }
            outcome_.depth = path.size() + 1;
            expand(node, path);
        }
        outcome_.states = nodes_.size();
        world_.restore(start_);
        return outcome_;
    }

private:
    struct Node {
        size_t parent = kNone;
        Step step{};
    };

    std::vector<Step> path_to(size_t node) const {
        std::vector<Step> path;
        for (; nodes_[node].parent != kNone; node = nodes_[node].parent) {
            path.push_back(nodes_[node].step);
        }
        std::ranges::reverse(path);
        return path;
    }

    void expand(size_t node, const std::vector<Step>& path) {
        world_.restore(start_);
        for (const Step step : path) {
            world_.play(step);
        }
        world_.save(here_);
        for (size_t action = 0; action < scenario_.actions.size(); ++action) {
            Step step{static_cast<uint16_t>(action)};
            const unsigned commands = visit(node, step);
            for (step.fault = Fault::command; step.nth++ < commands;) {
                visit(node, step);
            }
        }
    }

    unsigned visit(size_t parent, Step step) {
        world_.restore(here_);
        ++outcome_.steps;
        try {
            const unsigned commands = world_.play(step);
            if (seen_.insert(world_.digest()).second) {
                nodes_.push_back({parent, step});
            }
            return commands;
        } catch (const Violation& violation) {
            if (broken_.emplace(violation.law, step.fault).second) {
                outcome_.failures.emplace_back(path_to(parent)).push_back(step);
            }
            return 0;
        }
    }

    const Scenario& scenario_;
    World world_;
    Snapshot start_;
    Snapshot here_;
    std::vector<Node> nodes_;
    std::unordered_set<uint64_t> seen_;
    std::set<std::pair<std::string, Fault>> broken_;
    Outcome outcome_;
};

// The number of steps up to the one that breaks a law, or zero.
size_t fails_after(const Scenario& scenario, const std::vector<Step>& steps) {
    World world(scenario);
    size_t played = 0;
    try {
        for (const Step step : steps) {
            ++played;
            world.play(step);
        }
    } catch (const Violation&) {
        return played;
    }
    return 0;
}

// Leaves out runs of steps, and then pairs of one action, since the second undoes the first.
void shorten(const Scenario& scenario, std::vector<Step>& steps) {
    const auto take_if_it_fails = [&](std::vector<Step> fewer) {
        fewer.resize(fails_after(scenario, fewer));
        if (!fewer.empty()) {
            steps = fewer;
        }
        return !fewer.empty();
    };
    const auto without = [](std::vector<Step> all, size_t first, size_t count) {
        const auto start = all.begin() + static_cast<ptrdiff_t>(first);
        all.erase(start, start + static_cast<ptrdiff_t>(std::min(count, all.size() - first)));
        return all;
    };
    for (size_t before = 0; before != steps.size();) {
        before = steps.size();
        for (size_t run = steps.size() / 2; run > 0; run /= 2) {
            for (size_t at = 0; at < steps.size();) {
                at += take_if_it_fails(without(steps, at, run)) ? 0 : run;
            }
        }
        for (size_t second = 0; second < steps.size(); ++second) {
            for (size_t first = 0; first < second && second < steps.size(); ++first) {
                if (steps[first].action == steps[second].action) {
                    take_if_it_fails(without(without(steps, second, 1), first, 1));
                }
            }
        }
    }
}

}  // namespace

Outcome search(const Scenario& scenario, size_t most_depth) {
    return Search(scenario).run(most_depth);
}

Outcome wander(const Scenario& scenario, uint64_t seed, size_t count) {
    std::mt19937_64 random(seed);
    std::vector<Step> steps;
    while (steps.size() + 1 < count) {
        Step step{static_cast<uint16_t>(random() % scenario.actions.size())};
        // These wipe much, and would keep the table from filling.
        const Verb verb = scenario.actions[step.action].verb;
        if (verb == Verb::reset_card || (verb == Verb::reset_vf && random() % 4 != 0)) {
            continue;
        }
        if (random() % 4 == 0) {
            step.fault = static_cast<Fault>(1 + random() % 3);
            step.nth = static_cast<uint8_t>(1 + random() % 6);
        }
        steps.push_back(step);
    }
    // The reset of the card, which looks for leaks.
    steps.push_back({static_cast<uint16_t>(scenario.actions.size() - 1)});

    steps.resize(fails_after(scenario, steps));
    if (steps.empty()) {
        return {};
    }
    shorten(scenario, steps);
    return {.failures = {steps}};
}

std::vector<std::string> narrate(const Scenario& scenario, const Outcome& outcome) {
    std::vector<std::string> lines;
    for (const std::vector<Step>& steps : outcome.failures) {
        World world(scenario);
        try {
            for (const Step step : steps) {
                lines.push_back("  " + world.narrate(step));
                world.play(step);
            }
        } catch (const Violation& violation) {
            lines.push_back(std::string("Then ") + violation.what() + ".");
        }
    }
    return lines;
}

}  // namespace model
