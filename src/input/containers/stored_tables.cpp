#include "input/containers/stored_tables.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ranges>

#include "core/characters.hpp"
#include "core/wording.hpp"
#include "input/containers/workbook.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

/// Lists the tables of a file, or only the table `selected_name` if that is not empty.
class TableFinder {
public:
    TableFinder(std::string path, std::string selected_name, unsigned threads)
        : path_(std::move(path)), selected_name_(std::move(selected_name)), threads_(threads) {}

    std::vector<StoredTable> find_tables(OpenFile file) {
        file = decompress(std::move(file), path_);
        if (ZipArchive::has_zip_magic(*file.bytes)) {
            add_archive(ZipArchive(std::move(file), path_), true);
        } else {
            const auto source = std::make_shared<std::unique_ptr<ByteSource>>(std::move(file.bytes));
            tables_.push_back({"", path_, 0, [source, path = path_] { return decode_text(std::move(*source), path); }});
        }
        if (tables_.empty()) reject_file(path_, "it holds no table");
        if (selected_name_.empty() && tables_.size() == 1) tables_.front().path = path_;
        return selected_name_.empty() ? std::move(tables_) : std::vector{find_selected_table()};
    }

private:
    void add_table(const std::string& name, std::uint64_t size, decltype(StoredTable::open) open) {
        tables_.push_back({name, fmt::format("{}#{}", path_, name), size, std::move(open)});
    }

    void add_workbook(ZipArchive archive, const std::string& prefix) {
        const auto book = std::make_shared<const Workbook>(open_workbook(std::move(archive)));
        for (const Worksheet& sheet : book->worksheets) {
            const ZipMember* member = book->archive.find(sheet.part);
            if (sheet.is_hidden && selected_name_.empty()) continue;
            add_table(prefix + sheet.name, member != nullptr ? member->size : 0, [book, &sheet, threads = threads_] {
                return std::make_unique<MemorySource>(convert_to_tsv(*book, sheet, threads));
            });
        }
    }

    void add_archive(ZipArchive zip, bool is_outermost, const std::string& prefix = "") {
        if (is_office_document(zip)) return add_workbook(std::move(zip), prefix);
        if (!is_outermost) reject_file(path_, "it holds another zip archive; unpack it first");
        const auto archive = std::make_shared<const ZipArchive>(std::move(zip));
        for (const ZipMember& member : archive->get_members()) {
            // Skips the metadata files of macOS and the lock files of Office.
            const std::string_view file = std::string_view(member.name).substr(member.name.rfind('/') + 1);
            if (file.starts_with('.') || file.starts_with("~$")) continue;
            if (make_name_key(file).ends_with("xlsx") || make_name_key(file).ends_with("zip")) {
                add_archive(ZipArchive(archive->open(member), path_), false, member.name + "#");
                continue;
            }
            add_table(member.name, member.size, [archive, &member] {
                return decode_text(decompress(archive->open(member), archive->get_path()).bytes, archive->get_path());
            });
        }
    }

    StoredTable find_selected_table() const {
        const auto names = tables_ | std::views::transform(&StoredTable::name) | std::ranges::to<std::vector>();
        const auto is_match = [&](const std::string& name) { return is_equal_ignoring_case(name, selected_name_); };
        auto match = std::ranges::find(names, selected_name_);
        if (match == names.end()) match = std::ranges::find_if(names, is_match);
        if (match != names.end()) return tables_[match - names.begin()];
        reject_file(path_, fmt::format("it holds no {}, but {}", quote_text(selected_name_),
                                       names.front().empty() ? "one table" : quote_list(names, 30)));
    }

    std::string path_;
    std::string selected_name_;
    unsigned threads_;
    std::vector<StoredTable> tables_;
};

}  // namespace

std::string strip_table_name(const std::string& path) {
    if (!path.contains('#') || access(path.c_str(), F_OK) == 0) return path;
    for (auto i = path.rfind('#'); i != std::string::npos && i > 0; i = path.rfind('#', i - 1)) {
        if (std::string file = path.substr(0, i); access(file.c_str(), F_OK) == 0) return file;
    }
    return path;
}

std::vector<StoredTable> list_tables(const std::string& path, unsigned threads) {
    const std::string file = strip_table_name(path);
    return TableFinder(file, path.substr(std::min(file.size() + 1, path.size())), threads).find_tables(open_file(file));
}

std::vector<StoredTable> list_tables(OpenFile file, const std::string& path, unsigned threads) {
    return TableFinder(path, "", threads).find_tables(std::move(file));
}

void reject_ambiguous_table(const std::string& path, std::string_view description, std::span<const std::string> paths) {
    reject_file(path, fmt::format("several tables in it could be {}; {} one of {}", description,
                                  path == "-" ? "save it as a file, and give" : "give", quote_list(paths, 30)));
}

}  // namespace iloo::input
