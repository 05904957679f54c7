// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/judge.hpp"
#include "diagnose/path/facts.hpp"

// Says where a group's packets end, for each of its listeners.
namespace mcg {

struct PathQuestion {
    net::Ip group;
    std::optional<net::LinkId> interface;  // through which they should come
    std::optional<std::uint16_t> port;
    std::optional<std::uint32_t> pid;
};

// In the order in which they decide the verdict. It is unknown if nothing is in the way and only
// counters have risen that other traffic moves too.
enum class Fate { lost, received, unknown, no_traffic };
std::string_view to_string(Fate fate);

// One layer on the way.
struct Step {
    std::string layer;
    std::string place;
    std::optional<std::uint64_t> packets;  // absent if they cannot be counted there
    std::string state;
    bool loses = false;
};

struct ListenerTrace {
    std::optional<net::Process> process;
    std::optional<std::uint16_t> port;
    std::optional<std::string> interface;
    std::optional<std::string> netns;  // unless it is this process's
    Fate fate = Fate::no_traffic;
    std::vector<Step> steps;
    std::optional<Finding> cause;
    std::vector<std::string> notes;
};

struct Trace {
    // The first decides the verdict. If nobody has joined, it stands for the listener that is
    // missing.
    std::vector<ListenerTrace> listeners;
    bool has_listeners = true;
    std::vector<std::string> unseen;  // what could not be looked at

    const ListenerTrace& deciding() const { return listeners.front(); }
};

// It reads nothing but its arguments.
Trace trace(const PathFacts& facts, const PathQuestion& question);

}  // namespace mcg
