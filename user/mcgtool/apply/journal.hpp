// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/owned_file.hpp"
#include "mcgtool/apply/functions.hpp"
#include "mcgtool/apply/port_files.hpp"
#include "net/restore/snapshot.hpp"

namespace mcg {

struct TableShape {
    unsigned log_size = 0;
    unsigned log_num = 0;

    bool operator==(const TableShape&) const = default;
};

// All that is needed to finish one card's reload, from whatever point it has reached.
struct ReloadJob {
    std::uint64_t probe = 0;  // differs once the driver has been bound anew
    TableShape before;
    std::string failure;                  // once it is set, the job is to go back
    std::vector<std::uint32_t> programs;  // whose loss was agreed to
    std::vector<PortFile> files;
    std::vector<FunctionUse> functions;
    net::Snapshot network;
};

// The jobs that are under way, by PCI address. It is in /run, because it means nothing to the next
// boot. Failures throw unavailable.
class Journal {
public:
    enum class Access { read, write };
    // A writer keeps other writers out for as long as it lives.
    explicit Journal(Access access, const Sysfs& root = {});

    const ReloadJob* find(const std::string& address) const;
    void put(const std::string& address, const ReloadJob& job);
    void erase(const std::string& address);
    std::string path() const { return file_.path(); }

private:
    void write();

    OwnedFile file_;
    std::map<std::string, ReloadJob> jobs_;
};

}  // namespace mcg
