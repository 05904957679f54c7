// SPDX-License-Identifier: GPL-2.0-only
#include "lib/report/json.hpp"

#include <nlohmann/json.hpp>

namespace mcg {
namespace {

using Json = nlohmann::ordered_json;

struct JsonBuilder {
    Json operator()(std::monostate) const { return nullptr; }

    template <typename Scalar>
    Json operator()(const Scalar& scalar) const {
        return scalar;
    }

    Json operator()(const Record& record) const {
        Json object = Json::object();
        for (const Field& field : record.fields()) {
            if (!field.key.empty()) {
                object[field.key] = std::visit(*this, field.value.data());
            }
        }
        return object;
    }

    Json operator()(const Value::List& list) const {
        Json array = Json::array();
        for (const Value& item : list.items) {
            array.push_back(std::visit(*this, item.data()));
        }
        return array;
    }
};

}  // namespace

std::string to_json(const Record& record, bool pretty) {
    constexpr bool kAsciiOnly = true;
    return JsonBuilder{}(record).dump(pretty ? 4 : -1, ' ', kAsciiOnly,
                                      Json::error_handler_t::replace) +
           '\n';
}

}  // namespace mcg
