// SPDX-License-Identifier: GPL-2.0-only
#include "unit/support/cpio.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>

#include <memory>

namespace mcg {

std::string cpio_of(const std::vector<CpioMember>& members, const std::string& compressor) {
    std::string bytes(1 << 20, '\0');
    std::size_t used = 0;
    const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                         archive_write_free);
    if (compressor != "none") {
        EXPECT_EQ(archive_write_add_filter_by_name(writer.get(), compressor.c_str()), ARCHIVE_OK);
    }
    archive_write_set_format_cpio_newc(writer.get());
    archive_write_open_memory(writer.get(), bytes.data(), bytes.size(), &used);
    for (const CpioMember& member : members) {
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
            archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(entry.get(), member.name.c_str());
        archive_entry_set_size(entry.get(), std::ssize(member.content));
        archive_entry_set_ino(entry.get(), member.shared_inode);
        archive_entry_set_nlink(entry.get(), member.shared_inode != 0 ? 2 : 1);
        archive_entry_set_filetype(entry.get(), member.target.empty() ? AE_IFREG : AE_IFLNK);
        if (!member.target.empty()) {
            archive_entry_set_symlink(entry.get(), member.target.c_str());
        }
        EXPECT_EQ(archive_write_header(writer.get(), entry.get()), ARCHIVE_OK);
        archive_write_data(writer.get(), member.content.data(), member.content.size());
    }
    EXPECT_EQ(archive_write_close(writer.get()), ARCHIVE_OK);
    return bytes.substr(0, used);
}

}  // namespace mcg
