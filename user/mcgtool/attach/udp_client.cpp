// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <set>
#include <thread>

#include "diagnose/path/trace.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/attach/udp.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/verdict/verdict.hpp"
#include "net/path.hpp"
#include "verbs/payload.hpp"

namespace mcg::attach {
namespace {

// As many sockets as the limits on one socket's joins make necessary, all with one port.
class UdpListeners {
public:
    UdpListeners(const net::Link& link, const std::vector<net::Ip>& groups, std::uint64_t token)
        : token_(token), heard_(groups.size()) {
        open_another();
        for (const net::Ip& group : groups) {
            const group_req request{link.id.index, group.socket_address()};
            const auto join = [&] {
                return setsockopt(sockets_.back().get(), IPPROTO_IP, MCAST_JOIN_GROUP, &request,
                                  sizeof request) == 0;
            };
            if (!join() && (errno != ENOBUFS || (open_another(), !join()))) {
                throw call_failed(ErrorKind::unavailable, "MCAST_JOIN_GROUP", errno,
                                  "Check net.ipv4.igmp_max_memberships and net.core.optmem_max.");
            }
        }
    }

    void read_for(std::chrono::milliseconds patience) {
        auto watched = transformed(sockets_, [](auto& socket) {
            return pollfd{socket.get(), POLLIN, 0};
        });
        poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
        for (const pollfd& socket : watched) {
            UdpProbe probe{};
            for (std::size_t left = heard_.size();
                 left != 0 && socket.revents != 0 &&
                 recv(socket.fd, &probe, sizeof probe, MSG_DONTWAIT) >= 0;
                 --left) {
                if (be64toh(probe.token) == token_ && be64toh(probe.number) < heard_.size()) {
                    heard_[be64toh(probe.number)] = true;
                }
            }
        }
    }

    std::uint16_t port() const { return port_; }
    std::size_t sockets() const { return sockets_.size(); }
    bool has_heard(std::size_t number) const { return heard_[number]; }
    std::size_t heard() const { return std::count(heard_.begin(), heard_.end(), true); }
    bool has_heard_all() const { return heard() == heard_.size(); }

private:
    // The first binds alone, so that the port is nobody else's.
    void open_another() {
        constexpr int kOn = 1;
        constexpr int kOff = 0;
        constexpr int kBuffer = 4 << 20;
        const int socket =
            sockets_.emplace_back(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)).get();
        const auto share_port = [&] {
            setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn);
        };
        if (port_ != 0) {
            share_port();
        }
        const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port_)};
        if (socket < 0 ||
            bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
            throw call_failed(ErrorKind::unavailable, socket < 0 ? "socket" : "bind", errno,
                              "Raise 'ulimit -n' or net.ipv4.igmp_max_memberships.");
        }
        share_port();
        setsockopt(socket, IPPROTO_IP, IP_MULTICAST_ALL, &kOff, sizeof kOff);
        setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &kBuffer, sizeof kBuffer);
        port_ = verbs::IpAddress::local_end_of(socket).port();
    }

    std::uint64_t token_;
    std::vector<bool> heard_;
    std::vector<FileDescriptor> sockets_;
    std::uint16_t port_ = 0;
};

// It ends a second after the peer's last datagram, or as soon as every group has been heard.
void play_round(peer::ControlChannel& channel, UdpListeners& listeners) {
    constexpr std::chrono::milliseconds kTurn{20};
    channel.send(peer::Barrier{});
    while (!channel.attend(Clock::now())) {
        listeners.read_for(kTurn);
    }
    channel.expect<peer::Barrier>();
    for (const auto end = Clock::now() + std::chrono::seconds(1);
         !listeners.has_heard_all() && Clock::now() < end;) {
        listeners.read_for(kTurn);
        channel.attend(Clock::now());
    }
}

// Reading a large host may take longer than the peer waits for a word.
void keep_alive(const std::stop_token& stop, peer::ControlChannel& channel) {
    try {
        while (!stop.stop_requested()) {
            channel.attend(Clock::now());
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
    } catch (const Error&) {
        // The next use of the channel meets the same trouble.
    }
}

// The driver, the switches and the subnet manager carry out joins in their own time, so the peer
// sends again while more groups come through. It sends once more for the trace.
std::optional<PathFacts> play_rounds(peer::TestEnd& end, UdpListeners& listeners,
                                     std::uint32_t& rounds) {
    constexpr unsigned kRoundsInVain = 3;
    end.channel.send(peer::TargetAddress{.socket_port = listeners.port()});
    for (unsigned in_vain = 0;
         !listeners.has_heard_all() && in_vain < kRoundsInVain && rounds + 1 < end.request.rounds;
         ++rounds) {
        const std::size_t before = listeners.heard();
        play_round(end.channel, listeners);
        in_vain = listeners.heard() == before ? in_vain + 1 : 0;
    }
    std::optional<PathFacts> facts;
    if (!listeners.has_heard_all()) {
        ++rounds;
        std::jthread heartbeat(keep_alive, std::ref(end.channel));
        facts = read_path_facts(net::read_network(), udp_test_range(), [&] {
            heartbeat = {};
            play_round(end.channel, listeners);
            end.channel.send(peer::Barrier{false});
        });
    } else {
        end.channel.send(peer::Barrier{false});
    }
    return facts;
}

void check_udp_group_count(const UdpRequest& request, const net::Network& network,
                           const net::Link& link) {
    constexpr std::uint64_t kShareOfSubnet = 256;
    constexpr std::uint64_t kShareOfUnknown = 128;
    std::uint64_t harmless = UINT64_MAX;
    for (const net::Link* hardware : net::hardware_below(network, link)) {
        harmless = std::min(harmless, hardware->pkey() ? kShareOfSubnet : UINT64_MAX);
        if (hardware->device && hardware->device->is_mlx4()) {
            const auto room =
                read_card(find_device("pci/" + hardware->device->address)).room_for_addresses();
            harmless = std::min(harmless, room ? *room / 2 : kShareOfUnknown);
        }
    }
    if (request.groups > harmless && !request.force) {
        throw Error::bad_input(
            "more than {} groups on {} can leave no room for other programs' joins. Add --force to "
            "go ahead.",
            harmless, link.name);
    }
}

void add_unheard(Record& record, const PathFacts& facts,
                 const std::vector<PathQuestion>& questions) {
    constexpr std::size_t kMostShown = 20;
    std::vector<Record> rows;
    std::vector<Record> findings;
    std::set<std::string_view> explained;
    std::vector<std::string> notes;
    for (const PathQuestion& question : questions) {
        const Trace result = trace(facts, question);
        const ListenerTrace& listener = result.deciding();
        const std::optional<Finding>& cause = listener.cause;
        rows.emplace_back()
            .add("group", "NOT HEARD", question.group.text())
            .add_json("verdict", to_string(listener.fate))
            .add("cause", "CAUSE", cause ? Value(cause->id) : Value::null("nothing of it arrived"));
        if (cause && explained.insert(cause->id).second) {
            findings.push_back(finding_record(*cause));
        }
        if (rows.size() == 1) {
            notes = listener.notes;
            notes.insert(notes.end(), result.unseen.begin(), result.unseen.end());
        }
    }
    record.add_json("unheard", Value::table(rows));
    if (rows.size() > kMostShown) {
        notes.insert(notes.begin(),
                     fmt::format("-j lists all {} groups that were not heard.", rows.size()));
        rows.resize(kMostShown);
    }
    record.add_text("", Value::table(rows))
        .add("findings", "", Value::sections(findings))
        .notes(notes);
}

}  // namespace

Outcome attach_udp(const UdpRequest& request) {
    const net::Network network = net::read_network();
    const net::Link* link = network.find_named(request.interface);
    if (link == nullptr || !network.namespace_of(*link).is_own) {
        throw Error::unavailable(
            "--udp needs a network interface, and this namespace has none named '{}'.",
            request.interface);
    }
    const peer::TestRequest test{.test = peer::TestKind::udp,
                                 .token = verbs::random_token(),
                                 .size = sizeof(UdpProbe),
                                 .endpoints = request.groups,
                                 .rounds = peer::kMostUdpRounds};
    peer::check_request(test);
    check_udp_group_count(request, network, *link);
    const auto peer_address = request.peer.resolve_peer();
    allow_all_descriptors();
    const StopSource stop;
    const auto groups = udp_test_groups(test.token, request.groups);
    UdpListeners listeners(*link, groups, test.token);
    std::optional<PathFacts> facts;
    std::uint32_t rounds = 0;
    peer::measure([&](peer::TestEnd& end) { facts = play_rounds(end, listeners, rounds); }, test,
                  request.peer.host, peer_address, stop, [](std::uint64_t) {});

    std::vector<PathQuestion> unheard;
    for (std::size_t number = 0; number < groups.size(); ++number) {
        if (!listeners.has_heard(number)) {
            unheard.push_back({groups[number], link->id, listeners.port(), getpid()});
        }
    }
    Record record(
        fmt::format("{} from {}", link->name, peer_address.value_or(verbs::IpAddress()).host()));
    record.add_json("interface", link->name)
        .add("groups", "joined", count(groups.size(), "group"))
        .add("sockets", "with", count(listeners.sockets(), "socket"))
        .add("sent", "sent", count(std::uint64_t{rounds} * groups.size(), "datagram"))
        .add("heard", "heard",
             count(listeners.heard(), "group").toned(unheard.empty() ? Tone::good : Tone::bad));
    add_unheard(record, facts.value_or(PathFacts{}), unheard);
    return {unheard.empty() ? ExitStatus::holds : ExitStatus::does_not_hold, record};
}

}  // namespace mcg::attach
