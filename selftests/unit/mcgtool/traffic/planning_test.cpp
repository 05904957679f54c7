// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

#include "mcgtool/peer/terms.hpp"
#include "mcgtool/traffic/options.hpp"
#include "unit/mcgtool/traffic/refusal.hpp"

namespace mcg::peer {
namespace {

constexpr PortDescription kConnectX3{
    {.mtu = IBV_MTU_4096, .reads = 16}, 16351, 4194303, 128, 32, 1U << 30};

std::string depth_text(const TestRequest& request, const PortDescription& client = kConnectX3,
                       const PortDescription& server = kConnectX3) {
    const QueueDepth depth = choose_depth(request, client, server);
    return std::to_string(depth.value) + " " + std::string(depth.bound);
}

TEST(QueueDepth, IsTheLeastLimitAndNamesIt) {
    using enum TestKind;
    EXPECT_EQ(depth_text({.test = write, .depth = 128}), "128 request");
    EXPECT_EQ(depth_text({.test = write, .iterations = 5, .depth = 128}), "5 iterations");
    EXPECT_EQ(depth_text({.test = write, .depth = 20000}), "16351 max_qp_wr");
    EXPECT_EQ(depth_text({.test = write, .depth = 128}, {.completions = 64}), "32 max_cqe");
    EXPECT_EQ(depth_text({.test = read, .depth = 128}), "16 max_qp_rd_atom");
    EXPECT_EQ(depth_text({.test = read, .depth = 128}, {.reads_initiated = 4}),
              "4 max_qp_init_rd_atom");
    EXPECT_EQ(depth_text({.test = send, .size = 4 << 20, .depth = 128, .verify = true}),
              "4 memory");
}

TEST(QueueDepth, LetsOnlyReadsQueueBehindIt) {
    TestRequest request{.test = TestKind::read, .depth = 128};
    EXPECT_EQ(choose_backlog(request, kConnectX3, kConnectX3).value, 128);
    request.depth = 4;
    EXPECT_EQ(choose_backlog(request, kConnectX3, kConnectX3).value, 4);
    request = {.test = TestKind::write, .depth = 20000};
    EXPECT_EQ(choose_backlog(request, kConnectX3, kConnectX3).value, 16351);
}

TEST(QueueDepth, TakesZeroForUnknown) {
    EXPECT_EQ(depth_text({.test = TestKind::read, .depth = 128}, {}, {}), "128 request");
}

TEST(QueueDepth, GrowsWithEndpointsOnlyOnASharedQp) {
    TestRequest request{.test = TestKind::scale, .endpoints = 1000};
    EXPECT_EQ(depth_text(request), "4 buffers");
    request.shared_qp = true;
    EXPECT_EQ(depth_text(request), "4000 buffers");
    request.endpoints = 10000;
    EXPECT_EQ(depth_text(request), "16351 max_qp_wr");
}

TEST(Admission, RefusesWhatMakesNoSense) {
    TestRequest request{.test = TestKind::ud, .size = 15, .milliseconds = 1};
    EXPECT_REFUSAL(check_request(request), "accepted");
    request.verify = true;
    EXPECT_REFUSAL(check_request(request), "at least 16 bytes");
    request.size = 4096;
    EXPECT_REFUSAL(check_request_fits(request, kConnectX3, kConnectX3), "accepted");
    request.size = 4097;
    EXPECT_REFUSAL(check_request_fits(request, kConnectX3, kConnectX3), "at most the MTU");
    request.reliable = request.shared_qp = true;
    EXPECT_REFUSAL(check_request(request), "--shared-qp needs --type ud");
}

TEST(Admission, AppliesEachCap) {
    const ServerCaps caps{1 << 30, 10000, 60};
    TestRequest request{
        .test = TestKind::scale, .size = 64, .milliseconds = 60'000, .endpoints = 10000};
    EXPECT_REFUSAL(admit(request, caps), "accepted");
    ++request.milliseconds;
    EXPECT_REFUSAL(admit(request, caps), "--max-duration");
    request.size = 1 << 16;
    EXPECT_REFUSAL(admit(request, caps), "--max-memory");
    ++request.endpoints;
    EXPECT_REFUSAL(admit(request, caps), "--max-qps");
}

TEST(Partition, IsTheNamedOneOrElseOneThatBothEndsHave) {
    const auto agreed = [](uint16_t client, uint16_t server) {
        return agree_on_partition({.partition = client}, {.partition = server});
    };
    constexpr uint16_t kNamed = PortDescription::kNamedByUser;
    EXPECT_EQ(agreed(1, 1), 1);
    EXPECT_EQ(agreed(1, 2), 1);
    EXPECT_EQ(agreed(1, 0x7fff), 0x7fff) << "the subnet manager's host, and a tenant's";
    EXPECT_EQ(agreed(0x7fff, 1), 0x7fff);
    EXPECT_EQ(agreed(0x7fff, kNamed | 2), 2);
    EXPECT_EQ(agreed(kNamed | 2, 0x7fff), 2);
}

TEST(Quantities, ReadsSizesListsAndRanges) {
    using Sizes = std::vector<uint32_t>;
    const auto sizes = [](const char* text) {
        return traffic::parse_size_list("--size", text, 1U << 30);
    };
    EXPECT_EQ(sizes("1,2k, 3KiB,1M,1G"), (Sizes{1, 2048, 3072, 1 << 20, 1 << 30}));
    EXPECT_EQ(sizes("256..1K"), (Sizes{256, 512, 1024}));
    EXPECT_EQ(sizes("3-10,7..7"), (Sizes{3, 6, 10, 7}));
    for (const char* text : {"", ",", "0", "-1", "1.5K", "K", "1T", "1025M", "4..2", "1..",
                             "1..2..4", "18014398509481985K", "1..1G,1..1G,1..1G"}) {
        EXPECT_REFUSAL(sizes(text), "--size") << text;
    }
}

TEST(Quantities, ReadsSeconds) {
    EXPECT_EQ(traffic::parse_milliseconds("--duration", "2", 10), 2000);
    EXPECT_EQ(traffic::parse_milliseconds("--duration", ".25", 10), 250);
    EXPECT_EQ(traffic::parse_milliseconds("--duration", "10.000", 10), 10000);
    for (const char* text : {"", "0", "10.001", "0.0001", "-1", "1e1", "1.2.3", "nan"}) {
        EXPECT_REFUSAL(traffic::parse_milliseconds("--duration", text, 10), "--duration") << text;
    }
}

}  // namespace
}  // namespace mcg::peer
