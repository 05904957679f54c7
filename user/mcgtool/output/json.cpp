// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/strings.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kPieceBytes = 64 << 10;

Json json_of(const Value& value);

Json json_of(const Record& record) {
    Json object = Json::object();
    for (const Field& field : record.fields()) {
        if (!field.key.empty()) {
            object[field.key] = json_of(field.value);
        }
    }
    return object;
}

struct Converter {
    Json operator()(std::monostate) const { return nullptr; }
    Json operator()(const Record& record) const { return json_of(record); }
    Json operator()(const Value::List& list) const {
        Json array = Json::array();
        list.for_each([&array](const Value& item) { array.push_back(json_of(item)); });
        return array;
    }
    Json operator()(const auto& plain) const { return plain; }
};

Json json_of(const Value& value) {
    return std::visit(Converter(), value.data());
}

}  // namespace

void write_json(const Record& record, bool pretty,
                const std::function<void(std::string_view)>& write) {
    const auto dump = [pretty](const Json& json) {
        constexpr bool kAsciiOnly = true;
        return json.dump(pretty ? 4 : -1, ' ', kAsciiOnly, Json::error_handler_t::replace);
    };
    // A long table is never held whole. A record that starts with one is dumped with a null for a
    // row, which the rows then replace one by one.
    const auto first = std::find_if(record.fields().begin(), record.fields().end(),
                                    [](const Field& field) { return !field.key.empty(); });
    const auto* table =
        first == record.fields().end() ? nullptr : std::get_if<Value::List>(&first->value.data());
    if (table == nullptr || table->late_rows == 0) {
        write(dump(json_of(record)) + '\n');
        return;
    }
    Record frame;
    for (const Field& field : record.fields()) {
        frame.add_json(field.key, &field == &*first ? Value::list({Value::null()}) : field.value);
    }
    const std::string around = dump(json_of(frame));
    const std::size_t bracket = around.find('[') + 1;
    const std::size_t null = around.find("null", bracket);
    const std::string indent = around.substr(bracket, null - bracket);
    std::string text = around.substr(0, bracket);
    const char* comma = "";
    table->for_each([&](const Value& row) {
        text += std::exchange(comma, ",");
        const std::string lines = dump(json_of(row));
        for (const std::string_view line : split(lines, "\n")) {
            text.append(indent).append(line);
        }
        if (text.size() >= kPieceBytes) {
            write(std::exchange(text, {}));
        }
    });
    write(text + around.substr(null + std::string_view("null").size()) + '\n');
}

std::string to_json(const Record& record, bool pretty) {
    std::string text;
    write_json(record, pretty, [&text](std::string_view piece) { text += piece; });
    return text;
}

}  // namespace mcg
