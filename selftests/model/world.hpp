// SPDX-License-Identifier: GPL-2.0-only
// Plays steps on the driver as mlx4_en, verbs and the resource tracker would, and checks the laws.
#pragma once

#include <memory>
#include <optional>

#include "model/state.hpp"

namespace model {

enum class Fault : uint8_t {
    none,
    // The step's nth command fails; or that and all that follow it; or its nth allocation.
    command,
    outage,
    memory
};

struct Step {
    uint16_t action;
    Fault fault = Fault::none;
    uint8_t nth = 0;
};

struct Snapshot {
    State state;
    std::vector<char> heap;
    // Where in that heap the driver is.
    driver* table = nullptr;
};

class World {
public:
    explicit World(const Scenario& scenario);
    World(const World&) = delete;
    World& operator=(const World&) = delete;

    // Returns the number of commands that the step sent.
    unsigned play(Step step);
    std::string narrate(Step step) const;
    // Two states with the same digest have the same futures.
    uint64_t digest() const;

    void save(Snapshot& snapshot) const;
    void restore(const Snapshot& snapshot);

private:
    struct Stop {
        void operator()(driver* table) const { driver_stop(table); }
    };

    // What became of a join that was in force throughout a step.
    struct Course {
        bool had_entry = false;
        bool was_heard = false;
        bool missed_frames = false;
    };

    void start();
    int execute(uint16_t op, uint64_t in, uint32_t modifier, uint8_t op_modifier, uint64_t* out);
    void act(Action action);
    void join(size_t index);
    void leave(size_t index);
    void start_link(size_t function);
    void stop_link(size_t function);
    void change_address(size_t function);
    void join_address(size_t function);
    void set_modes(size_t function, bool all_multicast, bool promiscuous);
    void toggle_assignment(size_t function);
    void reset_vf(size_t function);
    void apply_caps();
    void ask_driver();
    void check_courses(bool without_outage) const;

    const Scenario& scenario_;
    State state_;
    std::unique_ptr<driver, Stop> driver_;

    // Of the step that is being played.
    Step step_{};
    unsigned commands_ = 0;
    bool has_failed_ = false;
    // An exception must not pass through the driver.
    std::optional<Violation> violation_;
    // By join.
    std::vector<Course> courses_;
};

}  // namespace model
