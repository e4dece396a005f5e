#include "input/containers/workbook_xml.hpp"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <mutex>

#include "core/parallel.hpp"
#include "core/parse_number.hpp"
#include "core/wording.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

constexpr std::size_t max_tree_bytes = std::size_t{32} << 20;
constexpr unsigned xml_options =
    pugi::parse_escapes | pugi::parse_cdata | pugi::parse_eol | pugi::parse_ws_pcdata_single;

std::unique_ptr<ByteSource> open_part(const ZipArchive& archive, const std::string& part) {
    const ZipMember* member = archive.find(part);
    if (member == nullptr) reject_workbook(archive, "it lacks the part " + quote_text(part));
    return decode_text(archive.open(*member).bytes, archive.get_path());
}

[[noreturn]] void reject_large_tree(const ZipArchive& archive) {
    reject_file(archive.get_path(),
                "a row or a part of the workbook is over the limit of 32 MiB; save the table as CSV");
}

void check_xml(const ZipArchive& archive, const pugi::xml_parse_result& result) {
    if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
    if (!result) reject_workbook(archive, "its XML is malformed");
}

/// Splits the contents of the element `list` into batches of complete `item` elements.
class XmlBatchReader {
public:
    XmlBatchReader(const ZipArchive& archive, const std::string& part, std::string_view list, std::string_view item)
        : archive_(archive), source_(open_part(archive, part)) {
        for (std::size_t tag = read_until("<", 0), end = 0;; tag = read_until("<", end)) {
            end = read_until(">", tag);
            const std::string name = buffer_.substr(tag + 1, buffer_.find_first_of(" \t\r\n/>", tag) - tag - 1);
            if (!has_local_name(name.c_str(), list)) continue;
            item_end_tag_ = fmt::format("</{}{}>", name.substr(0, name.size() - list.size()), item);
            list_end_tag_ = "</" + name;
            has_ended_ = buffer_[end - 1] == '/';
            buffer_.erase(0, end + 1);
            return;
        }
    }

    bool read_batch(std::string& batch) {
        if (has_ended_) return false;
        std::size_t size = std::string::npos;
        while (size == std::string::npos && !has_ended_) {
            has_ended_ = !extend_buffer();
            size = buffer_.rfind(has_ended_ ? list_end_tag_ : item_end_tag_);
        }
        if (size == std::string::npos) reject_workbook(archive_, "its XML is truncated");
        size += has_ended_ ? 0 : item_end_tag_.size();
        batch.swap(buffer_);
        buffer_.assign(batch, size);
        batch.resize(size);
        return true;
    }

private:
    bool extend_buffer() {
        constexpr std::size_t batch_bytes = std::size_t{1} << 17;
        const std::size_t old_size = buffer_.size();
        if (old_size > max_tree_bytes) reject_large_tree(archive_);
        buffer_.resize(old_size + std::max(old_size, batch_bytes));
        buffer_.resize(old_size + source_->read(std::span(buffer_).subspan(old_size)));
        return buffer_.size() > old_size;
    }

    std::size_t read_until(std::string_view text, std::size_t offset) {
        while (buffer_.find(text, offset) == std::string::npos)
            if (!extend_buffer()) reject_workbook(archive_, "its XML is truncated");
        return buffer_.find(text, offset);
    }

    const ZipArchive& archive_;
    std::unique_ptr<ByteSource> source_;
    std::string buffer_;
    std::string item_end_tag_;
    std::string list_end_tag_;
    bool has_ended_ = false;
};

}  // namespace

void reject_workbook(const ZipArchive& archive, std::string_view reason) {
    reject_file(archive.get_path(), fmt::format("the workbook is corrupt, as {}; copy or save it again", reason));
}

pugi::xml_node find_child(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([&](pugi::xml_node child) { return has_local_name(child.name(), name); });
}

std::string_view get_attribute(pugi::xml_node node, std::string_view name) {
    return node.find_attribute([&](pugi::xml_attribute entry) { return has_local_name(entry.name(), name); }).value();
}

std::string unescape_text(std::string_view text) {
    constexpr std::size_t length = 7;
    std::string result;
    for (auto i = text.find("_x"); i != std::string_view::npos && i + length <= text.size(); i = text.find("_x")) {
        const std::string_view hex_digits = text.substr(i + 2, 4);
        const auto code = text[i + length - 1] == '_' ? parse_number<std::uint16_t>(hex_digits, 16) : std::nullopt;
        result += text.substr(0, code ? i : i + 1);
        if (code) result += boost::locale::conv::utf_to_utf<char>(std::u16string(1, *code));
        text.remove_prefix(code ? i + length : i + 1);
    }
    return result.append(text);
}

std::string extract_rich_text(pugi::xml_node node) {
    std::string text;
    for (const pugi::xml_node child : node) {
        if (has_local_name(child.name(), "t")) text += child.child_value();
        if (has_local_name(child.name(), "r")) text += find_child(child, "t").child_value();
    }
    return unescape_text(text);
}

pugi::xml_document read_xml(const ZipArchive& archive, const std::string& part) {
    std::string text;
    if (!open_part(archive, part)->read_all(text, max_tree_bytes)) reject_large_tree(archive);
    pugi::xml_document document;
    check_xml(archive, document.load_buffer(text.data(), text.size(), xml_options, pugi::encoding_utf8));
    return document;
}

void read_xml_list(const ZipArchive& archive, const std::string& part, std::string_view list, std::string_view item,
                   unsigned threads, const std::function<void(std::size_t, pugi::xml_node)>& consume_batch) {
    constexpr std::uint64_t bytes_per_thread = 1 << 19;
    XmlBatchReader reader(archive, part, list, item);
    std::mutex mutex;
    std::size_t batch_count = 0;
    bool has_failed = false;
    run_workers(std::min<std::size_t>(threads, 1 + archive.find(part)->size / bytes_per_thread), [&](std::size_t) {
        std::string text;
        pugi::xml_document batch;
        std::unique_lock lock(mutex);
        try {
            while (!has_failed && reader.read_batch(text)) {
                const std::size_t index = batch_count++;
                lock.unlock();
                // In-place parsing of a fragment needs the null terminator.
                check_xml(archive, batch.load_buffer_inplace(text.data(), text.size() + 1,
                                                             xml_options | pugi::parse_fragment, pugi::encoding_utf8));
                consume_batch(index, batch);
                lock.lock();
            }
        } catch (...) {
            if (!lock) lock.lock();
            has_failed = true;
            throw;
        }
    });
}

}  // namespace iloo::input
