#include "input/containers/workbook.hpp"

#include <filesystem>
#include <map>

#include "input/containers/workbook_xml.hpp"
#include "input/input_error.hpp"

namespace iloo::input {
namespace {

struct Relation {
    std::string type;  ///< The last segment of the type URL, which strict and transitional OOXML have in common.
    std::string part;
};
using RelationMap = std::map<std::string, Relation>;

/// Returns the relationships of `part` by id. An empty `part` denotes the whole package.
RelationMap read_relations(const ZipArchive& archive, const std::filesystem::path& part) {
    const pugi::xml_document document = read_xml(archive, part.parent_path() / "_rels" / (part.filename() += ".rels"));
    RelationMap relations;
    for (const pugi::xml_node node : document.document_element()) {
        const std::string_view type = get_attribute(node, "Type");
        const auto target = (part.parent_path() / get_attribute(node, "Target")).lexically_normal().relative_path();
        relations.emplace(get_attribute(node, "Id"), Relation{std::string(type.substr(type.rfind('/') + 1)), target});
    }
    return relations;
}

/// Returns the first part of `type`, or null if it is absent. Some writers reference parts that they omit.
const std::string* find_part(const ZipArchive& archive, const RelationMap& relations, std::string_view type) {
    for (const auto& [id, relation] : relations)
        if (relation.type == type) return archive.find(relation.part) != nullptr ? &relation.part : nullptr;
    return nullptr;
}

std::vector<NumberFormat> read_styles(const ZipArchive& archive, const std::string& part) {
    const pugi::xml_document document = read_xml(archive, part);
    std::map<unsigned, NumberFormat> formats;
    for (const pugi::xml_node format : find_child(document.document_element(), "numFmts"))
        formats[format.attribute("numFmtId").as_uint()] = NumberFormat::from_code(get_attribute(format, "formatCode"));
    std::vector<NumberFormat> styles;
    for (const pugi::xml_node style : find_child(document.document_element(), "cellXfs")) {
        const unsigned id = style.attribute("numFmtId").as_uint();
        if (has_local_name(style.name(), "xf"))
            styles.push_back(formats.contains(id) ? formats[id] : NumberFormat::from_builtin_id(id));
    }
    return styles;
}

}  // namespace

bool is_office_document(const ZipArchive& archive) {
    return archive.find("[Content_Types].xml") != nullptr || archive.find("META-INF/manifest.xml") != nullptr;
}

Workbook open_workbook(ZipArchive archive) {
    const auto reject_format = [&](const std::string& kind) {
        reject_content(archive.get_path(), "this is " + kind + "; save the table as .xlsx or as CSV");
    };
    if (archive.find("_rels/.rels") == nullptr) reject_format("an OpenDocument file");
    const auto package = read_relations(archive, "");
    const std::string* main_part = find_part(archive, package, "officeDocument");
    if (main_part == nullptr) reject_workbook(archive, "it has no main part");
    if (main_part->ends_with(".bin")) reject_format("a binary workbook, .xlsb");
    const pugi::xml_document document = read_xml(archive, *main_part);
    const pugi::xml_node root = document.document_element();
    if (!has_local_name(root.name(), "workbook")) reject_format("a document, but no workbook");

    const auto relations = read_relations(archive, *main_part);
    Workbook book{std::move(archive)};
    book.uses_1904_epoch = find_child(root, "workbookPr").attribute("date1904").as_bool();
    book.needs_recalculation = find_child(root, "calcPr").attribute("fullCalcOnLoad").as_bool();
    for (const pugi::xml_node sheet : find_child(root, "sheets")) {
        const auto relation = relations.find(std::string(get_attribute(sheet, "id")));
        if (relation == relations.end() || relation->second.type != "worksheet") continue;  // Skips chart sheets.
        const std::string_view state = get_attribute(sheet, "state");
        book.worksheets.push_back(
            {std::string(get_attribute(sheet, "name")), relation->second.part, !state.empty() && state != "visible"});
    }
    if (const std::string* part = find_part(book.archive, relations, "styles"))
        book.styles = read_styles(book.archive, *part);
    if (const std::string* part = find_part(book.archive, relations, "sharedStrings")) {
        read_xml_list(book.archive, *part, "sst", "si", 1, [&](std::size_t, pugi::xml_node batch) {
            for (const pugi::xml_node item : batch)
                if (has_local_name(item.name(), "si")) book.shared_strings.push_back(extract_rich_text(item));
        });
    }
    return book;
}

}  // namespace iloo::input
