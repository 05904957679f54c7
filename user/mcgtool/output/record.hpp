// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mcg {

enum class Tone { plain, good, warning, bad, faint };

class Value;
struct Field;

// One description of a result, from which both the text and the JSON are made:
//
//     Record("mlx4_0 port 1")
//         .add("attached", "attached", count(56, "QP"))
//         .add("stopped_by", "stopped by", Value::null("nothing"))
//         .add("sizes", "", Value::table(rows))
//         .note("Raise log_mcg_size to 9.", Tone::warning);
//
// Strings are stored as given. Each renderer escapes them for its own medium.
class Record {
public:
    Record();
    // The heading appears in text only, with the fields indented below it.
    explicit Record(std::string heading, Tone tone = Tone::plain);
    // Out of line: Record and Value hold each other.
    Record(const Record&);
    Record(Record&&) noexcept;
    Record& operator=(const Record&);
    Record& operator=(Record&&) noexcept;
    ~Record();

    // With an empty label, the text shows the value alone.
    Record& add(std::string key, std::string label, Value value);
    Record& add_json(std::string key, Value value);
    Record& add_text(std::string label, Value value);
    // A paragraph after a blank line, in text only.
    Record& note(std::string paragraph, Tone tone = Tone::plain);
    // Paragraphs in text, and the array "notes" in JSON.
    Record& notes(const std::vector<std::string>& paragraphs);

    const std::string& heading() const { return heading_; }
    Tone tone() const { return tone_; }
    const std::vector<Field>& fields() const { return fields_; }

private:
    std::string heading_;
    Tone tone_ = Tone::plain;
    std::vector<Field> fields_;
};

class Value {
public:
    // How a list looks in text. In JSON each is an array.
    enum class Layout {
        commas,
        lines,     // one item a line, never wrapped, so that a command can be copied
        table,     // records as rows, their labels as column titles; a nested table follows its row
        sections,  // records one after another
    };
    struct List {
        Layout layout;
        std::vector<Value> items;
        // Rows that follow the items, and are made only when they are printed.
        std::size_t late_rows = 0;
        std::function<Record(std::size_t)> make_row;

        bool empty() const { return items.empty() && late_rows == 0; }
        void for_each(const std::function<void(const Value&)>& visit) const;
    };
    using Data = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double,
                              std::string, Record, List>;

    // NOLINTBEGIN(google-explicit-constructor): a Value stands for any of these.
    Value(bool flag);
    Value(double number);
    Value(std::string text);
    Value(std::string_view text) : Value(std::string(text)) {}
    Value(const char* text) : Value(std::string(text)) {}
    Value(Record record);
    template <std::signed_integral T>
    Value(T number) : Value(Data(std::int64_t{number}), std::to_string(number)) {}
    template <std::unsigned_integral T>
    Value(T number) : Value(Data(std::uint64_t{number}), std::to_string(number)) {}
    template <typename T>
    Value(const std::optional<T>& known) : Value(known ? Value(*known) : null()) {}
    // NOLINTEND(google-explicit-constructor)

    static Value null(std::string text = "unknown");
    // Null in JSON, and left out of the text with its label.
    static Value absent() { return null(""); }
    static Value list(std::vector<Value> items);
    static Value lines(const std::vector<std::string>& lines);
    static Value table(const std::vector<Record>& rows);
    // For a table too long to hold. A row may be asked for more than once.
    static Value table(std::size_t rows, std::function<Record(std::size_t)> make_row);
    static Value sections(const std::vector<Record>& records);
    static Value sections(std::size_t records, std::function<Record(std::size_t)> make_record);

    // The same JSON with another text or colour.
    Value shown_as(std::string text) &&;
    Value toned(Tone tone) &&;

    bool is_absent() const { return data_.index() == 0 && text_.empty(); }
    const Data& data() const { return data_; }
    const std::string& text() const { return text_; }
    Tone tone() const { return tone_; }

private:
    Value(Data data, std::string text);

    Data data_;
    std::string text_;
    Tone tone_ = Tone::plain;
};

struct Field {
    enum class Text { hidden, labelled, paragraph };

    std::string key;  // empty: not in the JSON
    std::string label;
    Value value;
    Text text;
};

struct TextStyle {
    std::size_t width = 80;
    bool colour = false;
};

// Aligned labels, tables and wrapped paragraphs, safe to send to a terminal.
std::string to_text(const Record& record, TextStyle style = {});

// The labels and values on one line, for a stream of events.
std::string to_text_line(const Record& record, TextStyle style = {});

// One JSON object in ASCII and a newline. It is a single line unless pretty.
std::string to_json(const Record& record, bool pretty = false);
// The same in pieces.
void write_json(const Record& record, bool pretty,
                const std::function<void(std::string_view)>& write);

// Shows as \xNN each byte that could drive a terminal or reorder a line: control characters,
// direction overrides and anything that is not UTF-8.
std::string escape_for_terminal(std::string_view text);

// The number of characters in UTF-8 text.
std::size_t text_columns(std::string_view text);

// One word for a command that the user will paste into a shell.
std::string quote_for_shell(std::string_view word);

}  // namespace mcg
