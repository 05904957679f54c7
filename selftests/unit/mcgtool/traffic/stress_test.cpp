// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

#include "base/strings.hpp"
#include "mcgtool/stress/run.hpp"
#include "unit/verbs/fake_members.hpp"
#include "verbs/waiting.hpp"

namespace mcg::stress {
namespace {

class Stress : public testing::Test {
protected:
    // While it holds, the model must be what the table says.
    StressResult stress(const verbs::ProgressHook& progress = [](uint64_t) {}) {
        return run_stress(device, request, progress, [this](const auto& memberships, bool) {
            model_was_exact = memberships.size() == device.groups_in_table();
            for (const GroupMembers& group : memberships) {
                model_was_exact &=
                    device.qpns_in(group.mgid) == std::set(group.qpns.begin(), group.qpns.end());
            }
        });
    }
    StressResult stress_another(verbs::FakeMembers& other) const {
        const auto ignore = [](const auto&...) {};
        return run_stress(other, request, ignore, ignore);
    }
    static bool says(const StressResult& result, std::string_view words) {
        return contains(join(result.log.disagreements, "\n"), words);
    }

    verbs::FakeMembers device;
    StressRequest request{.threads = 3, .groups = 4, .operations = 2000, .seed = 1};
    bool model_was_exact = false;
};

TEST_F(Stress, AgreesWithASoundDeviceAtTheGroupLimit) {
    for (request.seed = 0; request.seed < 3; ++request.seed) {
        verbs::FakeMembers sound;
        const StressResult result = stress_another(sound);
        ASSERT_EQ(join(result.log.disagreements, "\n"), "") << "seed " << request.seed;
        EXPECT_EQ(result.log.operations(), 2000);
        EXPECT_GT(result.log.group_full, 50);
        EXPECT_GT(result.log.destroys, 0);
        EXPECT_GT(result.delivery_checks, 0);
        EXPECT_EQ(sound.groups_in_table(), 0);
    }
}

TEST_F(Stress, AgreesAtTheTableLimit) {
    device.resize(256);
    request.groups.reset();
    const StressResult result = stress();
    EXPECT_EQ(join(result.log.disagreements, "\n"), "");
    EXPECT_GT(result.log.table_full, 20);
    EXPECT_TRUE(model_was_exact);
    EXPECT_LE(device.most_groups_on_a_qp(), verbs::kGroupsPerQp);
}

TEST_F(Stress, AgreesWithATableOfUnknownSize) {
    device.advertised.groups.reset();
    const StressResult result = stress();
    EXPECT_EQ(result.status(), ExitStatus::holds);
    EXPECT_GT(result.log.group_full, 50);
}

TEST_F(Stress, TakesATableThatOthersFilledForNoLeak) {
    device.occupy_table();
    const StressResult result = stress();
    EXPECT_EQ(join(result.log.disagreements, "\n"), "");
    EXPECT_FALSE(result.leaked);
    EXPECT_EQ(result.table_capacity, 0);
    EXPECT_EQ(result.status(), ExitStatus::cannot_run)
        << "no join succeeded, so nothing was tested";
}

TEST_F(Stress, RepeatsItselfWithOneThread) {
    request.threads = 1;
    verbs::FakeMembers other;
    const OperationLog first = stress_another(other).log;
    const OperationLog second = stress().log;
    EXPECT_EQ(first.joins, second.joins);
    EXPECT_EQ(first.group_full, second.group_full);
}

TEST_F(Stress, SeesALimitThatIsTooLow) {
    device.real_qps_per_group = 7;
    EXPECT_TRUE(says(stress(), "which had 7 of 8 members"));
}

TEST_F(Stress, SeesALimitThatIsNotEnforced) {
    device.real_qps_per_group = 100;
    EXPECT_TRUE(says(stress(), "already had the advertised 8"));
}

TEST_F(Stress, SeesLostDeliveriesOnlyOnAnActivePort) {
    device.delivers = false;
    EXPECT_EQ(stress().status(), ExitStatus::does_not_hold);
    verbs::FakeMembers inactive;
    inactive.delivers = inactive.active = false;
    EXPECT_EQ(stress_another(inactive).status(), ExitStatus::cannot_run);
}

TEST_F(Stress, SeesLostDeliveriesThoughItsGroupsEndEmpty) {
    device.delivers = false;
    request = {.groups = 1, .qps = 1, .operations = 1};
    EXPECT_TRUE(says(stress(), "did not reach"));
    EXPECT_EQ(device.groups_in_table(), 0);
}

TEST_F(Stress, SeesALeakedPlace) {
    device.detach_keeps_the_place = true;
    EXPECT_TRUE(stress().leaked);
}

TEST_F(Stress, SeesALeakedEntry) {
    device.leaks_overflow_entries = true;
    request.groups.reset();
    EXPECT_TRUE(stress().leaked);
}

TEST_F(Stress, TakesAnErrorForADisagreement) {
    device.fail_every = 97;
    EXPECT_TRUE(says(stress(), "Input/output error"));
}

TEST_F(Stress, StaysExactUnderAllowedErrors) {
    device.fail_every = 17;
    request.allow_errors = true;
    request.groups.reset();
    const StressResult result = stress();
    EXPECT_EQ(join(result.log.disagreements, "\n"), "");
    EXPECT_GT(result.log.errors, 100);
    EXPECT_TRUE(model_was_exact);
    EXPECT_EQ(device.groups_in_table(), 0);
}

TEST_F(Stress, StillChecksForLeaksAfterASignal) {
    bool signalled = false;
    const StressResult result = stress([&](uint64_t operations) {
        if (operations > 0 && !std::exchange(signalled, true)) {
            throw Interruption();
        }
    });
    EXPECT_TRUE(result.interrupted);
    EXPECT_LT(result.log.operations(), 2000);
    EXPECT_EQ(device.groups_in_table(), 0);
}

using JoinVerdict = OccupancyModel::Verdict;

TEST(OccupancyModel, AcceptsARefusalThatAnOverlappingCallExplains) {
    OccupancyModel model(1, 2);
    model.end_join(model.begin_join(0), 0);
    EXPECT_EQ(model.end_join(model.begin_join(0), ENOMEM), JoinVerdict::refused_with_room);

    // Another thread joins and leaves, all within the refused call.
    const OccupancyModel::JoinStart slow = model.begin_join(0);
    model.end_join(model.begin_join(0), 0);
    model.begin_leave(0);
    model.end_leave(0, 0);
    EXPECT_EQ(model.end_join(slow, ENOMEM), JoinVerdict::group_full);
}

TEST(OccupancyModel, AcceptsAJoinThatAnOverlappingLeaveExplains) {
    OccupancyModel model(1, 1);
    model.end_join(model.begin_join(0), 0);
    model.begin_leave(0);
    EXPECT_EQ(model.end_join(model.begin_join(0), 0), JoinVerdict::joined);
    model.end_leave(0, 0);
    EXPECT_EQ(model.end_join(model.begin_join(0), 0), JoinVerdict::over_limit);
}

TEST(OccupancyModel, BlamesTheTableOnlyForANewGroupPastTheFloor) {
    OccupancyModel model(3, 8);
    model.set_table_floor(2);
    model.end_join(model.begin_join(0), 0);
    EXPECT_EQ(model.end_join(model.begin_join(2), ENOMEM), JoinVerdict::refused_with_room);
    model.end_join(model.begin_join(1), 0);
    EXPECT_EQ(model.end_join(model.begin_join(2), ENOMEM), JoinVerdict::table_full);
    model.end_join(model.begin_join(2), 0);
    EXPECT_EQ(model.end_join(model.begin_join(2), ENOMEM), JoinVerdict::refused_with_room);
}

}  // namespace
}  // namespace mcg::stress
