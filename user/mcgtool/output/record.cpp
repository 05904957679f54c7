// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/output/record.hpp"

#include <fmt/format.h>

#include <utility>

namespace mcg {

Record::Record() = default;
Record::Record(const Record&) = default;
Record::Record(Record&&) noexcept = default;
Record& Record::operator=(const Record&) = default;
Record& Record::operator=(Record&&) noexcept = default;
Record::~Record() = default;

Record::Record(std::string heading, Tone tone) : heading_(std::move(heading)), tone_(tone) {}

Record& Record::add(std::string key, std::string label, Value value) {
    const auto text = value.is_absent() ? Field::Text::hidden : Field::Text::labelled;
    fields_.push_back({std::move(key), std::move(label), std::move(value), text});
    return *this;
}

Record& Record::add_json(std::string key, Value value) {
    fields_.push_back({std::move(key), "", std::move(value), Field::Text::hidden});
    return *this;
}

Record& Record::add_text(std::string label, Value value) {
    return add("", std::move(label), std::move(value));
}

Record& Record::note(std::string paragraph, Tone tone) {
    fields_.push_back({"", "", Value(std::move(paragraph)).toned(tone), Field::Text::paragraph});
    return *this;
}

Record& Record::notes(const std::vector<std::string>& paragraphs) {
    for (const std::string& paragraph : paragraphs) {
        note(paragraph);
    }
    return add_json("notes", Value::lines(paragraphs));
}

void Value::List::for_each(const std::function<void(const Value&)>& visit) const {
    for (const Value& item : items) {
        visit(item);
    }
    for (std::size_t i = 0; i < late_rows; ++i) {
        visit(make_row(i));
    }
}

Value::Value(Data data, std::string text) : data_(std::move(data)), text_(std::move(text)) {}

Value::Value(bool flag) : data_(flag), text_(flag ? "yes" : "no") {}

Value::Value(double number) : data_(number), text_(fmt::format("{:.2f}", number)) {}

Value::Value(std::string text) : data_(text), text_(std::move(text)) {}

Value::Value(Record record) : data_(std::move(record)) {}

Value Value::null(std::string text) {
    return Value(Data(), std::move(text)).toned(Tone::faint);
}

Value Value::list(std::vector<Value> items) {
    std::string text = items.empty() ? "none" : "";
    for (const Value& item : items) {
        text += (text.empty() ? "" : ", ") + item.text();
    }
    return {List{Layout::commas, std::move(items)}, std::move(text)};
}

Value Value::lines(const std::vector<std::string>& lines) {
    return {List{Layout::lines, {lines.begin(), lines.end()}}, ""};
}

Value Value::table(const std::vector<Record>& rows) {
    return {List{Layout::table, {rows.begin(), rows.end()}}, ""};
}

Value Value::table(std::size_t rows, std::function<Record(std::size_t)> make_row) {
    return {List{Layout::table, {}, rows, std::move(make_row)}, ""};
}

Value Value::sections(const std::vector<Record>& records) {
    return {List{Layout::sections, {records.begin(), records.end()}}, ""};
}

Value Value::sections(std::size_t records, std::function<Record(std::size_t)> make_record) {
    return {List{Layout::sections, {}, records, std::move(make_record)}, ""};
}

Value Value::shown_as(std::string text) && {
    text_ = std::move(text);
    return std::move(*this);
}

Value Value::toned(Tone tone) && {
    tone_ = tone;
    return std::move(*this);
}

}  // namespace mcg
