#pragma once

#include <functional>
#include <pugixml.hpp>

#include "input/containers/zip_archive.hpp"

// Parses the XML parts of a workbook. Names are compared without namespace prefixes, which vary between writers.

namespace iloo::input {

[[noreturn]] void reject_workbook(const ZipArchive& archive, std::string_view reason);

inline bool has_local_name(const char* qualified_name, std::string_view name) {
    const std::string_view text = qualified_name;
    return text.ends_with(name) && (text.size() == name.size() || text[text.size() - name.size() - 1] == ':');
}

/// These look up a child or an attribute by its local `name`, and return an empty value if it is absent.
pugi::xml_node find_child(pugi::xml_node parent, std::string_view name);
std::string_view get_attribute(pugi::xml_node node, std::string_view name);

/// Replaces each escape such as _x000D_, which encodes a character that XML cannot contain, with that character.
std::string unescape_text(std::string_view text);
/// Returns the text of the shared or inline string `node`, without its formatting and phonetic runs.
std::string extract_rich_text(pugi::xml_node node);

/// Parses all of `part`, which may have up to 32 MiB, into one DOM tree.
pugi::xml_document read_xml(const ZipArchive& archive, const std::string& part);

/// Parses the `item` children of the element `list` in batches, because one DOM tree would take 10 times the size of
/// `part`. Several threads call `consume_batch(index, batch)`; the items are the children of `batch`.
void read_xml_list(const ZipArchive& archive, const std::string& part, std::string_view list, std::string_view item,
                   unsigned threads, const std::function<void(std::size_t, pugi::xml_node)>& consume_batch);

}  // namespace iloo::input
