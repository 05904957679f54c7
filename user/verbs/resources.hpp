// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <infiniband/verbs.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string_view>

#include "base/error.hpp"

namespace mcg::verbs {

// A destructor cannot throw, so a destroy call that fails is reported on standard error.
struct VerbsDeleter {
    void operator()(ibv_pd* domain) const { check("ibv_dealloc_pd", ibv_dealloc_pd(domain)); }
    void operator()(ibv_mr* region) const { check("ibv_dereg_mr", ibv_dereg_mr(region)); }
    void operator()(ibv_cq* queue) const { check("ibv_destroy_cq", ibv_destroy_cq(queue)); }
    void operator()(ibv_qp* pair) const { check("ibv_destroy_qp", ibv_destroy_qp(pair)); }
    void operator()(ibv_ah* address) const { check("ibv_destroy_ah", ibv_destroy_ah(address)); }

    static void check(const char* call, int error_number) {
        // Once a device is gone, the kernel has freed everything and answers each call with EIO.
        if (error_number != 0 && error_number != EIO) {
            std::fprintf(stderr, "%s: %s failed: %s. The kernel tries again at exit.\n",
                         program_invocation_short_name, call, errno_text(error_number).c_str());
        }
    }
};

// The one owner of a verbs object.
template <typename Object>
using Handle = std::unique_ptr<Object, VerbsDeleter>;

// A verbs object could not be created, or a QP attached.
class Shortage : public Error {
public:
    enum class Cause { group_full, table_full, memlock, qp_limit, other };

    Shortage(Cause cause, std::string_view call, int error_number);

    Cause cause() const { return cause_; }

private:
    Cause cause_;
};

// The locked-memory limit and the device's own limits both give ENOMEM. This tells them apart by
// trying to pin the `bytes` that the failed call needed. If that works, the cause is `otherwise`.
Shortage diagnose_shortage(ibv_pd* domain, std::string_view call, int error_number, size_t bytes,
                           Shortage::Cause otherwise = Shortage::Cause::other);

// Zeroed memory that the device may use. Whole pages, so that it shares none with other data.
class Buffer {
public:
    Buffer() = default;
    // `remote_access` is a set of IBV_ACCESS_REMOTE_ flags. Throws Shortage.
    Buffer(ibv_pd* domain, size_t size, int remote_access = 0);

    std::span<std::byte> bytes() const { return {pages_.get(), pages_.get_deleter().size}; }
    uint32_t remote_key() const { return region_->rkey; }
    ibv_sge segment(std::span<const std::byte> part) const {
        return {reinterpret_cast<uintptr_t>(part.data()), static_cast<uint32_t>(part.size()),
                region_->lkey};
    }

private:
    struct Unmap {
        size_t size;
        void operator()(std::byte* pages) const { munmap(pages, size); }
    };

    std::unique_ptr<std::byte, Unmap> pages_{nullptr, Unmap{0}};
    Handle<ibv_mr> region_;
};

}  // namespace mcg::verbs
