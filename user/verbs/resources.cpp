// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/resources.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <vector>

#include "base/strings.hpp"

namespace mcg::verbs {
namespace {

rlim_t memlock_limit() {
    rlimit limit{};
    return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool memlock_exhausted(ibv_pd* domain, int error_number, size_t bytes) {
    // A limit of zero gives EPERM.
    if ((error_number != ENOMEM && error_number != EPERM) || memlock_limit() == RLIM_INFINITY) {
        return false;
    }
    // Providers round a queue up, and pin a doorbell page with it.
    std::vector<std::byte> probe(2 * bytes + 4 * sysconf(_SC_PAGESIZE));
    const Handle<ibv_mr> pinned(ibv_reg_mr(domain, probe.data(), probe.size(), 0));
    return !pinned && (errno == ENOMEM || errno == EPERM);
}

std::string shortage_advice(Shortage::Cause cause) {
    if (cause == Shortage::Cause::memlock) {
        return fmt::format(
            "The locked-memory limit of {} is used up: raise it with 'ulimit -l', or with "
            "LimitMEMLOCK in a systemd unit.",
            bytes_text(memlock_limit()));
    }
    if (cause == Shortage::Cause::qp_limit) {
        return "The device, or this process's rdma cgroup, allows no more QPs: see 'rdma resource' "
               "and the cgroup's rdma.max.";
    }
    return "See 'ibv_devinfo -v' for the device's limits, and the kernel log.";
}

}  // namespace

Shortage::Shortage(Cause cause, std::string_view call, int error_number)
    : Error(call_failed(ErrorKind::unavailable, call, error_number, shortage_advice(cause))),
      cause_(cause) {}

Shortage diagnose_shortage(ibv_pd* domain, std::string_view call, int error_number, size_t bytes,
                           Shortage::Cause otherwise) {
    const bool memlock = memlock_exhausted(domain, error_number, bytes);
    return {memlock ? Shortage::Cause::memlock : otherwise, call, error_number};
}

Buffer::Buffer(ibv_pd* domain, size_t size, int remote_access) : pages_(nullptr, Unmap{size}) {
    if (size == 0) {
        return;
    }
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        throw call_failed(ErrorKind::unavailable, "mmap", errno, "Ask for smaller buffers.");
    }
    pages_.reset(static_cast<std::byte*>(pages));
    region_.reset(ibv_reg_mr(domain, pages, size, IBV_ACCESS_LOCAL_WRITE | remote_access));
    if (!region_) {
        throw diagnose_shortage(domain, "ibv_reg_mr", errno, size / 2);
    }
}

}  // namespace mcg::verbs
