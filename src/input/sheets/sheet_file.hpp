#pragma once

#include <future>

#include "input/text/small_table.hpp"

namespace iloo::input {

/// The file of a sample sheet. It is opened on first use and its text is cached, so any thread can open its tables
/// repeatedly, even if the file is a pipe.
class SheetFile {
public:
    explicit SheetFile(const std::string& path) : tables_(std::async(std::launch::deferred, open_tables, path)) {}

    std::span<const StoredTable> get_tables() const { return tables_.get(); }

private:
    static std::vector<StoredTable> open_tables(const std::string& path) {
        std::vector<StoredTable> tables = list_tables(path);
        for (StoredTable& table : tables) {
            const auto text = std::async(std::launch::deferred, read_small_text, table).share();
            table.open = [text] { return std::make_unique<MemorySource>(text.get()); };
        }
        return tables;
    }

    std::shared_future<std::vector<StoredTable>> tables_;
};

}  // namespace iloo::input
