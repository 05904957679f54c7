// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cerrno>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "net/restore/snapshot.hpp"

namespace mcg::net {

// Puts a snapshot back. It adds what is missing and removes nothing, so it may run on a network
// that a manager, or an earlier run, has restored in part. It does each thing once, and so cannot
// get into a contest with a manager that wants otherwise.
class Restorer {
public:
    explicit Restorer(const Snapshot& snapshot);

    // Until the interfaces of the functions at these PCI addresses are there, or patience ends.
    void await_hardware(const std::vector<std::string>& devices);
    // Gives the VFs their settings. Returns the numbers of those that do not have them all.
    std::set<std::uint32_t> restrict_functions();

    // While more hardware is to come, what stands on it is left for later.
    enum class Hardware { more_to_come, complete };
    void restore(Hardware hardware);

    // What is not back, as sentences.
    std::vector<std::string> problems() const;

private:
    // A saved link, as it is now.
    struct Place {
        RouteSocket& socket;
        std::uint32_t index;

        Message describe() const { return describe_link(socket, index).value_or(Message()); }
        std::string name() const;
        int change(const Message& request) const { return send(socket, RTM_NEWLINK, 0, request); }
    };
    using Step = std::pair<const void*, std::string>;  // the saved thing, and what it is called

    static int unless_it_exists(int error) { return error == EEXIST ? 0 : error; }
    void attempt(const void* thing, const std::string& what, const std::function<int()>& work);
    std::string text_of(const SavedLink& saved) const;
    const Link* hardware_of(const SavedLink& saved) const;
    RouteSocket* socket_in(NamespaceId netns);
    void await_managers();
    void pass(Hardware hardware);

    void find(const SavedLink& saved);
    int move_hardware(const SavedLink& saved, const Link& link);
    int make(const SavedLink& saved);
    void prepare(const SavedLink& saved, const Place& place);
    void join_master(const SavedLink& saved, const Place& place);
    int restore_vlans(const SavedLink& saved, const Place& place);
    void shape(const SavedLink& saved, const Place& place, const char* when);
    void start(const SavedLink& saved, const Place& place);
    void add_addresses(const SavedLink& saved, const Place& place);
    void add_routes(const SavedNamespace& saved, const std::set<LinkId>& ready);
    bool is_managed(const LinkId& now) const;
    bool has_tentative_address();
    void renew_proxy_entries();

    const Snapshot& snapshot_;
    Network network_;
    std::map<NamespaceId, RouteSocket> sockets_;
    std::map<LinkId, std::uint32_t> found_;  // the index now, in the namespace that it was in
    std::set<Step> done_;
    std::map<Step, int> failures_;
};

}  // namespace mcg::net
