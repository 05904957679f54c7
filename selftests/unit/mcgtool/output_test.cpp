// SPDX-License-Identifier: GPL-2.0-only
#include <nlohmann/json.hpp>
#include <random>

#include "mcgtool/output/console.hpp"
#include "mcgtool/output/record.hpp"
#include "mcgtool/output/units.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

Record sample_record() {
    Record record("mlx4_0");
    return record.add("attached", "attached", count(56, "QP"))
        .add("stopped_by", "stopped by", Value::null("nothing"))
        .add_json("hidden", true)
        .add("rows", "", Value::table(2, [](std::size_t i) {
                 return Record().add("name", "NAME", i == 0 ? "a" : "longer").add("n", "N", i * 10);
             }));
}

TEST(Report, OneRecordGivesTextAndJson) {
    EXPECT_EQ(to_json(sample_record()), R"({"attached":56,"stopped_by":null,"hidden":true,)"
                                        R"("rows":[{"name":"a","n":0},{"name":"longer","n":10}]})"
                                        "\n");
    EXPECT_EQ(to_text(sample_record()),
              "mlx4_0\n"
              "  attached    56 QPs\n"
              "  stopped by  nothing\n"
              "\n"
              "  NAME     N\n"
              "  a        0\n"
              "  longer  10\n");
    EXPECT_EQ(to_text_line(sample_record()), "attached 56 QPs stopped by nothing\n");
    EXPECT_EQ(to_json(Record().add_json("a", Value::list({1})), true),
              "{\n    \"a\": [\n        1\n    ]\n}\n");
}

TEST(Report, WrapsProseButNotCommands) {
    const std::string command = "mcgtool config set log_mcg_size=11 log_num_mcg=15";
    const Record record = Record()
                              .note("To see the cost, run 'mcgtool plan --qps 9' first.")
                              .add_text("", Value::lines({command}));
    EXPECT_EQ(to_text(record, {.width = 30}),
              "To see the cost, run\n'mcgtool plan --qps 9' first.\n  " + command + "\n");
}

TEST(Report, ColoursOnlyWhenAsked) {
    const Record record = Record().note("full", Tone::bad);
    EXPECT_EQ(to_text(record), "full\n");
    EXPECT_EQ(to_text(record, {.colour = true}), "\033[31mfull\033[0m\n");
}

TEST(Report, PrintsUnits) {
    EXPECT_EQ(count(1, "QP").text(), "1 QP");
    EXPECT_EQ(count(std::nullopt, "QP").text(), "unknown");
    EXPECT_EQ(bytes(2 << 20).text(), "2 MiB");
    EXPECT_EQ(bytes(1536).text(), "1.50 KiB");
    EXPECT_EQ(bytes_per_second(1.25e9).text(), "1.25 GB/s");
    EXPECT_EQ(nanoseconds(12'340).text(), "12.3 us");
    EXPECT_EQ(percent(99.9).text(), "99%");
    EXPECT_EQ(bar(1, 1000, 4).text(), "[#...]");
    EXPECT_EQ(bar(999, 1000, 4).text(), "[###.]");
    EXPECT_EQ(bar(5, 0, 4).text(), "[....]");
}

TEST(Report, EscapesUsersText) {
    EXPECT_EQ(escape_for_terminal("é\033[2J\xff\n"), "é\\x1b[2J\\xff\\x0a");
    EXPECT_EQ(escape_for_terminal("\xc0\xaf\xc2\x9b"), "\\xc0\\xaf\\xc2\\x9b");
    EXPECT_EQ(quote_for_shell("/boot/initrd.img-6.1"), "/boot/initrd.img-6.1");
    EXPECT_EQ(quote_for_shell("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(Report, AnyBytesGiveValidJsonAndSafeText) {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::string text(random() % 40, '\0');
        const bool ascii = round % 2 == 0;
        for (char& c : text) {
            c = static_cast<char>(random() % (ascii ? 128 : 256));
        }
        const Record record = Record(text).add("key", text, text);
        const auto parsed = nlohmann::json::parse(to_json(record, round % 3 == 0));
        EXPECT_TRUE(!ascii || parsed["key"] == text);
        for (const char c : to_text(record)) {
            ASSERT_TRUE(c == '\n' || static_cast<unsigned char>(c) >= ' ');
        }
    }
}

// To a terminal the first starts an escape sequence, and the second can reorder the text.
TEST(Report, EscapesAllButAsciiInJson) {
    EXPECT_EQ(to_json(Record().add_json("name", "\u009b\u200f")),
              "{\"name\":\"\\u009b\\u200f\"}\n");
}

TEST(Report, AFailureIsJsonToo) {
    const CapturedStream out;
    const CapturedStream err;
    Console({.json = true}, out.get(), err.get())
        .fail(call_failed(ErrorKind::unavailable, "open", EACCES, "Be root."));
    EXPECT_EQ(out.text(), R"({"error":"open failed: Permission denied. Be root.","exit_status":4})"
                          "\n");
    EXPECT_EQ(err.text(), "mcgtool: open failed: Permission denied. Be root.\n");
}

TEST(Json, ALongTableReadsAsIfItWereHeldWhole) {
    const auto row = [](std::size_t i) {
        return Record().add_json("n", i).add_json("list", Value::lines({"null", "a\nb"}));
    };
    std::vector<Record> rows;
    while (rows.size() < 3000) {
        rows.push_back(row(rows.size()));
    }
    const auto around = [](const Value& table) {
        return Record().note("text").add_json("rows", table).add_json("after", Value::null());
    };
    for (const bool pretty : {false, true}) {
        EXPECT_TRUE(to_json(around(Value::table(rows.size(), row)), pretty) ==
                    to_json(around(Value::table(rows)), pretty));
    }
}

}  // namespace
}  // namespace mcg
