// SPDX-License-Identifier: GPL-2.0-only
// usage: members DEVICE
// The comparison's verbs application. It answers each line of its input with one line:
//   join PORT FIRST GROUPS QPS MOST   the attaches that succeeded, stopping at a refusal or MOST
//   leave PORT FIRST GROUPS           the detaches that failed
//   groups                            PORT GROUP for each group with members
//   send FROM COUNT [PORT GROUP]...   nothing, after a datagram to each; FROM 0 is its own port
//   heard                             PORT:GROUP:QP for each datagram that a member has received
#include <infiniband/verbs.h>

#include <array>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

namespace {

constexpr uint32_t kQkey = 0x1111;
constexpr uint16_t kMulticastLid = 0xc001;
// QP 0 joins many groups, and the others a few.
constexpr int kDepth = 256;
constexpr int kShallowDepth = 16;
constexpr int kCompletions = 4096;

template <typename T>
using Handle = std::unique_ptr<T, int (*)(T*)>;

template <typename T>
Handle<T> own(T* made, int (*destroy)(T*), const char* call) {
    if (made == nullptr) {
        throw std::runtime_error(call);
    }
    return {made, destroy};
}

Handle<ibv_context> open_device(const std::string& name) {
    int count = 0;
    const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> list(ibv_get_device_list(&count),
                                                                    ibv_free_device_list);
    for (ibv_device* device : std::span(list.get(), count)) {
        if (name == ibv_get_device_name(device)) {
            return own(ibv_open_device(device), ibv_close_device, "ibv_open_device");
        }
    }
    throw std::runtime_error("no such device");
}

// A port, and the number of a group or a QP on it.
using OnPort = std::pair<int, int>;

ibv_gid gid_of(OnPort group) {
    ibv_gid gid{.raw = {0xff, 0x0e}};
    gid.raw[13] = static_cast<uint8_t>(group.first);
    gid.raw[14] = static_cast<uint8_t>(group.second >> 8);
    gid.raw[15] = static_cast<uint8_t>(group.second);
    return gid;
}

class Members {
public:
    explicit Members(const std::string& device) : context_(open_device(device)) {}

    int join(int port, int first, int groups, int qps, int most) {
        int joined = 0;
        for (int group = first; group < first + groups; ++group) {
            const ibv_gid gid = gid_of({port, group});
            for (int number = 0; number < qps; ++number, ++joined) {
                ibv_qp* member = joined == most ? nullptr : qp({port, number});
                if (member == nullptr || ibv_attach_mcast(member, &gid, kMulticastLid) != 0) {
                    return joined;
                }
                groups_[{port, group}].insert(number);
            }
        }
        return joined;
    }

    int leave(int port, int first, int groups) {
        int failed = 0;
        for (int group = first; group < first + groups; ++group) {
            const ibv_gid gid = gid_of({port, group});
            for (const int number : groups_[{port, group}]) {
                failed += ibv_detach_mcast(qp({port, number}), &gid, kMulticastLid) != 0 ? 1 : 0;
            }
            groups_.erase({port, group});
        }
        return failed;
    }

    std::string groups() const {
        std::string list;
        for (const auto& [group, numbers] : groups_) {
            list += std::to_string(group.first) + ' ' + std::to_string(group.second) + ' ';
        }
        return list;
    }

    // The datagram carries its group's number.
    void send(int port, OnPort group) {
        ibv_send_wr request{.opcode = IBV_WR_SEND_WITH_IMM, .send_flags = IBV_SEND_SIGNALED};
        request.imm_data = group.second;
        request.wr.ud = {path_to(port, group), 0xffffff, kQkey};
        ibv_send_wr* bad = nullptr;
        // The port may not have its address yet. The caller sends again.
        if (request.wr.ud.ah == nullptr) {
            return;
        }
        ibv_qp* sender = qp({port, -1});
        if (sender == nullptr || ibv_post_send(sender, &request, &bad) != 0) {
            throw std::runtime_error("ibv_post_send");
        }
        for (ibv_wc done{}; ibv_poll_cq(cq_.get(), 1, &done) == 0;) {
        }
    }

    std::string heard() {
        std::string list;
        for (ibv_wc done{}; ibv_poll_cq(cq_.get(), 1, &done) == 1;) {
            const OnPort receiver(done.wr_id >> 16, done.wr_id & 0xffff);
            list += std::to_string(receiver.first) + ':' + std::to_string(done.imm_data) + ':' +
                    std::to_string(receiver.second) + ' ';
            post_receive(receiver);
        }
        return list;
    }

private:
    ibv_ah* path_to(int port, OnPort group) {
        if (!paths_.contains(group)) {
            ibv_ah_attr path{.grh = {.dgid = gid_of(group), .hop_limit = 1},
                             .dlid = kMulticastLid,
                             .is_global = 1,
                             .port_num = static_cast<uint8_t>(port)};
            ibv_ah* made = ibv_create_ah(pd_.get(), &path);
            if (made == nullptr) {
                return nullptr;
            }
            paths_.emplace(group, Handle<ibv_ah>(made, ibv_destroy_ah));
        }
        return paths_.at(group).get();
    }

    void post_receive(OnPort name) {
        ibv_sge space{reinterpret_cast<uintptr_t>(header_.data()), sizeof(header_), mr_->lkey};
        ibv_recv_wr receive{.wr_id = static_cast<uint64_t>(name.first << 16 | name.second),
                            .sg_list = &space,
                            .num_sge = 1};
        ibv_recv_wr* bad = nullptr;
        ibv_post_recv(qps_.at(name).get(), &receive, &bad);
    }

    // Null if it cannot be made ready, as when the port has no room for another MAC address.
    ibv_qp* qp(OnPort name) {
        if (qps_.contains(name)) {
            return qps_.at(name).get();
        }
        const uint32_t depth = name.second == 0 ? kDepth : kShallowDepth;
        ibv_qp_init_attr shape{.send_cq = cq_.get(),
                               .recv_cq = cq_.get(),
                               .cap = {1, depth, 1, 1},
                               .qp_type = IBV_QPT_UD};
        ibv_qp* made = ibv_create_qp(pd_.get(), &shape);
        qps_.emplace(name, own(made, ibv_destroy_qp, "ibv_create_qp"));
        ibv_qp_attr state{.qkey = kQkey, .port_num = static_cast<uint8_t>(name.first)};
        for (const auto& [next, mask] :
             {std::pair<ibv_qp_state, int>{IBV_QPS_INIT,
                                           IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY},
              {IBV_QPS_RTR, 0},
              {IBV_QPS_RTS, IBV_QP_SQ_PSN}}) {
            state.qp_state = next;
            if (ibv_modify_qp(made, &state, IBV_QP_STATE | mask) != 0) {
                qps_.erase(name);
                return nullptr;
            }
        }
        for (uint32_t posted = 0; name.second >= 0 && posted < depth; ++posted) {
            post_receive(name);
        }
        return made;
    }

    Handle<ibv_context> context_;
    Handle<ibv_pd> pd_ = own(ibv_alloc_pd(context_.get()), ibv_dealloc_pd, "ibv_alloc_pd");
    Handle<ibv_cq> cq_ = own(ibv_create_cq(context_.get(), kCompletions, nullptr, nullptr, 0),
                             ibv_destroy_cq, "ibv_create_cq");
    std::array<char, sizeof(ibv_grh)> header_{};
    Handle<ibv_mr> mr_ =
        own(ibv_reg_mr(pd_.get(), header_.data(), header_.size(), IBV_ACCESS_LOCAL_WRITE),
            ibv_dereg_mr, "ibv_reg_mr");
    std::map<OnPort, Handle<ibv_ah>> paths_;
    // Number -1 sends.
    std::map<OnPort, Handle<ibv_qp>> qps_;
    std::map<OnPort, std::set<int>> groups_;
};

int number() {
    int value = 0;
    std::cin >> value;
    return value;
}

// Braces read the numbers from left to right.
std::string answer(Members& members, const std::string& verb) {
    if (verb == "join") {
        const std::array given{number(), number(), number(), number(), number()};
        return std::to_string(members.join(given[0], given[1], given[2], given[3], given[4]));
    }
    if (verb == "leave") {
        const std::array given{number(), number(), number()};
        return std::to_string(members.leave(given[0], given[1], given[2]));
    }
    if (verb == "send") {
        const int from = number();
        for (int left = number(); left > 0; --left) {
            const OnPort group{number(), number()};
            members.send(from == 0 ? group.first : from, group);
        }
        return "";
    }
    return verb == "groups" ? members.groups() : members.heard();
}

}  // namespace

int main(int argc, char** argv) try {
    Members members(std::span(argv, argc).back());
    for (std::string verb; std::cin >> verb;) {
        std::cout << answer(members, verb) << std::endl;
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << "members: " << error.what() << '\n';
    return 1;
}
