// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <infiniband/verbs.h>

#include <memory>

namespace mcg {

// A destructor cannot throw, so a destroy call that fails is reported on standard error.
struct VerbsDeleter {
    void operator()(ibv_context* context) const;
    void operator()(ibv_pd* domain) const;
    void operator()(ibv_mr* region) const;
    void operator()(ibv_cq* queue) const;
    void operator()(ibv_qp* pair) const;
    void operator()(ibv_ah* address) const;
};

// The one owner of a verbs object.
template <typename Object>
using Handle = std::unique_ptr<Object, VerbsDeleter>;

}  // namespace mcg
