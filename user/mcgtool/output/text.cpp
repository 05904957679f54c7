// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <utility>

#include "base/regex.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {
namespace {

constexpr std::size_t kIndent = 2;
constexpr std::size_t kGap = 2;

std::string painted(const std::string& text, Tone tone, TextStyle style) {
    constexpr const char* kCodes[] = {"", "\033[32m", "\033[33m", "\033[31m", "\033[2m"};
    if (!style.colour || tone == Tone::plain || text.empty()) {
        return text;
    }
    return kCodes[static_cast<int>(tone)] + text + "\033[0m";
}

const Value::List* list_in(const Value& value, Value::Layout layout) {
    const auto* list = std::get_if<Value::List>(&value.data());
    return list != nullptr && list->layout == layout ? list : nullptr;
}

// A block takes whole lines below its label. Anything else stands beside it.
bool is_block(const Value& value) {
    return std::holds_alternative<Record>(value.data()) || list_in(value, Value::Layout::table) ||
           list_in(value, Value::Layout::sections);
}

bool is_beside_label(const Field& field) {
    return field.text == Field::Text::labelled && !is_block(field.value);
}

bool is_number(const Value& value) {
    const auto& data = value.data();
    const bool numeric = std::holds_alternative<std::int64_t>(data) ||
                         std::holds_alternative<std::uint64_t>(data) ||
                         std::holds_alternative<double>(data);
    return numeric && !value.text().starts_with('[');
}

// The last space that fits, but not one inside a 'quoted command' that could stay whole.
std::size_t break_before(std::string_view text, std::size_t room) {
    const std::size_t space = text.rfind(' ', room);
    const std::size_t opening = text.substr(0, space).rfind(" '");
    if (space == std::string_view::npos) {
        return text.find(' ');
    }
    if (opening == std::string_view::npos || opening == 0) {
        return space;
    }
    const std::size_t closing = text.find('\'', opening + 2);
    return closing > space && closing - opening < room ? opening : space;
}

struct Column {
    std::string title;
    std::size_t width;
    bool right_aligned;
};

std::vector<Column> columns_of(const Value::List& rows) {
    std::vector<Column> columns;
    rows.for_each([&columns](const Value& row) {
        std::size_t at = 0;
        for (const Field& field : std::get<Record>(row.data()).fields()) {
            if (!is_beside_label(field)) {
                continue;
            }
            if (at == columns.size()) {
                columns.push_back({field.label, text_columns(field.label), false});
            }
            Column& column = columns[at++];
            column.width =
                std::max(column.width, text_columns(escape_for_terminal(field.value.text())));
            column.right_aligned |= is_number(field.value);
        }
    });
    return columns;
}

class TextWriter {
public:
    explicit TextWriter(TextStyle style) : style_(style) {}

    std::string take() { return std::move(out_); }

    void record(const Record& record, std::size_t indent) {
        if (!record.heading().empty()) {
            wrapped(record.heading(), record.tone(), "", indent);
            indent += kIndent;
        }
        std::size_t label_width = 0;
        for (const Field& field : record.fields()) {
            if (is_beside_label(field)) {
                label_width = std::max(label_width, text_columns(escape_for_terminal(field.label)));
            }
        }
        for (const Field& field : record.fields()) {
            if (field.text == Field::Text::paragraph) {
                blank_line();
                wrapped(field.value.text(), field.value.tone(), "", indent);
            } else if (is_beside_label(field)) {
                labelled(field, indent, label_width);
            } else if (field.text == Field::Text::labelled) {
                block(field, indent);
            }
        }
    }

private:
    void blank_line() {
        if (!out_.empty() && !out_.ends_with("\n\n")) {
            out_ += '\n';
        }
    }

    // Writes the lead once, and the text from the given column on every line.
    void line(std::string& lead, std::size_t column, const std::string& text, Tone tone) {
        out_ += lead;
        if (!text.empty()) {
            out_.append(column - text_columns(lead), ' ');
        }
        out_ += painted(text, tone, style_) + '\n';
        lead.clear();
    }

    // Breaks at spaces only: a path or an address stays whole even if it is too long.
    void wrapped(const std::string& text, Tone tone, std::string lead, std::size_t column) {
        const std::string safe = escape_for_terminal(text);
        const std::size_t room = std::max(style_.width, column + 20) - column;
        std::string_view rest = safe;
        while (rest.size() > room) {
            const std::size_t cut = break_before(rest, room);
            if (cut == std::string_view::npos) {
                break;
            }
            line(lead, column, std::string(rest.substr(0, cut)), tone);
            rest.remove_prefix(cut + 1);
        }
        line(lead, column, std::string(rest), tone);
    }

    void labelled(const Field& field, std::size_t indent, std::size_t label_width) {
        const bool bare = field.label.empty();
        std::string lead = bare ? "" : std::string(indent, ' ') + escape_for_terminal(field.label);
        const std::size_t column = bare ? indent : indent + label_width + kGap;
        if (const auto* lines = list_in(field.value, Value::Layout::lines)) {
            for (const Value& item : lines->items) {
                line(lead, bare ? column + kIndent : column, escape_for_terminal(item.text()),
                     field.value.tone());
            }
        } else {
            wrapped(field.value.text(), field.value.tone(), lead, column);
        }
    }

    void block(const Field& field, std::size_t indent) {
        const auto* list = std::get_if<Value::List>(&field.value.data());
        if (list != nullptr && list->empty()) {
            return;
        }
        blank_line();
        if (!field.label.empty()) {
            wrapped(field.label, Tone::plain, "", indent);
            indent += kIndent;
        }
        if (list == nullptr) {
            record(std::get<Record>(field.value.data()), indent);
        } else if (list->layout == Value::Layout::table) {
            table(*list, indent, true);
        } else {
            list->for_each([&, is_first = true](const Value& item) mutable {
                if (!std::exchange(is_first, false)) {
                    blank_line();
                }
                record(std::get<Record>(item.data()), indent);
            });
        }
    }

    void cell(const Column& column, const std::string& text, Tone tone) {
        const std::string safe = escape_for_terminal(text);
        const std::size_t padding = column.width - std::min(column.width, text_columns(safe));
        out_.append(column.right_aligned ? padding : 0, ' ');
        out_ += painted(safe, tone, style_);
        out_.append(kGap + (column.right_aligned ? 0 : padding), ' ');
    }

    void end_row() {
        out_.erase(out_.find_last_not_of(' ') + 1);
        out_ += '\n';
    }

    void table(const Value::List& rows, std::size_t indent, bool with_titles) {
        const std::vector<Column> columns = columns_of(rows);
        const auto has_title = [](const Column& column) { return !column.title.empty(); };
        if (with_titles && std::ranges::any_of(columns, has_title)) {
            out_.append(indent, ' ');
            for (const Column& column : columns) {
                cell(column, column.title, Tone::faint);
            }
            end_row();
        }
        rows.for_each([&](const Value& row) {
            const auto& fields = std::get<Record>(row.data()).fields();
            out_.append(indent, ' ');
            auto column = columns.begin();
            for (const Field& field : fields) {
                if (is_beside_label(field)) {
                    cell(*column++, field.value.text(), field.value.tone());
                }
            }
            end_row();
            for (const Field& field : fields) {
                const auto* nested = list_in(field.value, Value::Layout::table);
                if (nested != nullptr && field.text == Field::Text::labelled) {
                    table(*nested, indent + kIndent, false);
                }
            }
        });
    }

    TextStyle style_;
    std::string out_;
};

// A byte that is not UTF-8 comes as a negative number.
bool is_printable(UChar32 c) {
    const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    const bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return !control && !reorders;
}

}  // namespace

std::string to_text(const Record& record, TextStyle style) {
    TextWriter writer(style);
    writer.record(record, 0);
    return writer.take();
}

std::string to_text_line(const Record& record, TextStyle style) {
    std::string line;
    for (const Field& field : record.fields()) {
        if (is_beside_label(field) && !field.value.text().empty()) {
            line += line.empty() ? "" : " ";
            line += field.label.empty() ? "" : escape_for_terminal(field.label) + " ";
            line += painted(escape_for_terminal(field.value.text()), field.value.tone(), style);
        }
    }
    return line + '\n';
}

std::string escape_for_terminal(std::string_view text) {
    std::string safe;
    safe.reserve(text.size());
    for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
        UChar32 character = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
        U8_NEXT(text, end, text.size(), character);
#pragma GCC diagnostic pop
        for (const char byte : text.substr(start, end - start)) {
            safe += is_printable(character)
                        ? std::string(1, byte)
                        : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
        }
    }
    return safe;
}

std::size_t text_columns(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return !U8_IS_TRAIL(byte); });
}

std::string quote_for_shell(std::string_view word) {
    static const Regex plain(R"(^[\w+=/.,:@-]+$)");
    const std::string text(word);
    return plain.occurs_in(text) ? text : "'" + Regex("'").replace(text, R"('\\'')") + "'";
}

}  // namespace mcg
