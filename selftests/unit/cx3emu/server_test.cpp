// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/server.hpp"

#include <sys/mman.h>
#include <sys/socket.h>

#include "cx3emu/transport/settings_text.hpp"
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

// QEMU's end of a socket. A whole conversation fits its buffer, so no thread is needed.
class Peer {
public:
    Peer() : Peer(socket_pair()) {}

    int far_end() const { return far_end_; }
    void write(std::string_view bytes) { socket_.send(bytes); }
    void finish() const { shutdown(socket_.fd(), SHUT_WR); }
    std::string read() { return std::string(socket_.receive()); }

    // A message of the PCI proxy, whose body is given in 64-bit words.
    void message(uint64_t command, std::vector<uint64_t> body) {
        body.insert(body.begin(), {command, body.size() * 8});
        write({reinterpret_cast<const char*>(body.data()), body.size() * 8});
    }
    std::vector<uint64_t> replies() {
        const std::string bytes = read();
        std::vector<uint64_t> values(bytes.size() / 24);
        for (size_t i = 0; i < values.size(); ++i) {
            std::memcpy(&values[i], &bytes[24 * i + 16], 8);
        }
        return values;
    }

private:
    explicit Peer(std::array<int, 2> ends) : socket_(ends[0]), far_end_(ends[1]) {}
    static std::array<int, 2> socket_pair() {
        std::array<int, 2> ends{-1, -1};
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
        return ends;
    }

    Socket socket_;
    int far_end_;
};

struct Serving : testing::Test {
    void serve() {
        proxy.finish();
        Server({false, qtest.far_end(), control.far_end(), {{proxy.far_end(), {}}}},
               [](std::string_view) {})
            .run();
    }

    Peer qtest;
    Peer control;
    Peer proxy;
};

TEST_F(Serving, AnswersQemuAndEndsWhenItCloses) {
    proxy.message(3, {0, 4});
    proxy.message(2, {uint64_t{Host::kRegisters} << 32 | 0x10, 4});
    proxy.message(4, {Host::kRegisters + 0x7c008, 0x4021, 4});
    proxy.message(5, {Host::kRegisters + 0x7c008, 0, 4});
    proxy.message(7, {});
    proxy.message(3, {0x10, 4});
    control.write("0 defaults\n");
    serve();
    EXPECT_EQ(proxy.replies(), (std::vector<uint64_t>{0x1003'15b3, 0, 0, 0x4021, 0, 0}));
    EXPECT_EQ(control.read(), "ok\n");
}

TEST_F(Serving, RefusesAnUnknownMessage) {
    proxy.message(99, {});
    EXPECT_THROW(serve(), std::runtime_error);
}

TEST_F(Serving, RefusesATruncatedMessage) {
    proxy.message(4, {0});
    EXPECT_THROW(serve(), std::runtime_error);
}

TEST_F(Serving, RefusesAGuestThatComesWithoutSockets) {
    Peer launcher;
    launcher.write("0 0\n");
    proxy.finish();
    Server({false, qtest.far_end(), -1, {{proxy.far_end(), {}}}, launcher.far_end()},
           [](std::string_view) {})
        .run();
    EXPECT_EQ(launcher.read(), "error: expected CARD VF, and two sockets with it\n");
}

TEST(Sockets, MustBeStreamSockets) {
    const Descriptor file(memfd_create("not a socket", 0));
    EXPECT_THROW(Socket{file.get()}, BadRequest);
}

TEST(Qtest, WritesOnlyToTheInterruptWindow) {
    Peer qemu;
    QtestLink link{Socket(qemu.far_end())};
    link.interrupt(Host::kRegisters, 1);
    link.interrupt(0xfee0'1000, 0x21);
    EXPECT_EQ(qemu.read(), "writel 0xfee01000 0x21\n");
}

}  // namespace
}  // namespace cx3::test
