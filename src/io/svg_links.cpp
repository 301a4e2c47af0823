// librsvg passes over a link that it does not follow without a word, and does not say which it needed. So
// this goes through the elements that are drawn. Of CSS it knows the selectors of one tag, class or id.
#include "io/svg_links.hpp"

#include <charconv>
#include <map>
#include <pugixml.hpp>
#include <set>

#include "base/shared_library.hpp"
#include "base/text.hpp"

extern "C" unsigned char* g_base64_decode_inplace(char* text, std::size_t* size);

namespace kernlink::io {
namespace {

/// librsvg needs it too.
struct Glib {
  SharedLibrary library{{bundled_or_system("libglib-2.0.so.0")}};

  KERNLINK_IMPORT(g_base64_decode_inplace);
};

/// The elements that draw what their `href` names, and those that are drawn only through a link.
constexpr std::string_view svg_linking_elements =
    "image use feImage linearGradient radialGradient pattern filter textPath tref include";
constexpr std::string_view svg_definitions =
    "defs symbol pattern mask clipPath marker filter linearGradient radialGradient metadata foreignObject";
/// The properties that link a part, and those that hide one.
constexpr std::string_view svg_properties =
    "fill stroke filter clip-path mask marker marker-start marker-mid marker-end display visibility opacity";

using SvgStyle = std::map<std::string_view, std::string_view>;

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

/// What `text` starts with, in quotes or else up to a closing parenthesis.
std::string_view quoted_link(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('"') || text.starts_with('\'')) return text.substr(1, text.find(text[0], 1) - 1);
  return trimmed(text.substr(0, text.find(')')));
}

/// Adds those of `svg_properties` in a list such as "fill: red; display: none".
void add_declarations(std::string_view list, SvgStyle& style) {
  for (std::size_t start = 0; start < list.size();) {
    std::size_t end = list.find_first_of("(;", start);
    // A `data:` link has semicolons of its own.
    if (end != list.npos && list[end] == '(') end = list.find(';', list.find(')', end));
    end = std::min(end, list.size());
    const std::string_view declaration = list.substr(start, end - start);
    const std::size_t colon = declaration.find(':');
    if (const std::string_view name = trimmed(declaration.substr(0, colon)); among(name, svg_properties))
      style[name] = trimmed(declaration.substr(colon + 1));
    start = end + 1;
  }
}

std::string without_css_comments(std::string_view sheet) {
  std::string kept;
  for (std::size_t start = 0; (start = sheet.find("/*")) != sheet.npos;) {
    kept += sheet.substr(0, start);
    sheet.remove_prefix(std::min(sheet.find("*/", start + 2), sheet.size() - 2) + 2);
  }
  return kept += sheet;
}

std::string data_link_contents(std::string_view link) {
  const std::size_t comma = link.find(',');
  if (comma == link.npos) return {};
  std::string bytes;
  for (std::size_t at = comma + 1; at < link.size(); ++at) {
    auto byte = static_cast<unsigned char>(link[at]);
    const bool may_be_escape = byte == '%' && at + 2 < link.size();
    if (may_be_escape && std::from_chars(&link[at + 1], &link[at + 2] + 1, byte, 16).ec == std::errc())
      at += 2;
    bytes += static_cast<char>(byte);
  }
  if (!lowercase(trimmed(link.substr(0, comma))).ends_with("base64") || bytes.size() < 2) return bytes;
  std::size_t size = 0;
  opened<Glib, FileError>("GLib, which librsvg needs,", "librsvg2-2")
      .g_base64_decode_inplace(bytes.data(), &size);
  bytes.resize(size);
  return bytes;
}

class SvgLinks {
 public:
  SvgLinks(const InputFile& file, const std::string& text) : file_(file) {
    // What is not XML at all is left for librsvg to refuse.
    document_.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_pi);
    document_.find_node([&](const pugi::xml_node& node) {
      if (const auto id = node.attribute("id")) by_id_.emplace(id.value(), node);
      if (local_name(node.parent().name()) == "style") sheet_ += node.value();
      const std::string_view words = node.value();
      const std::size_t href = words.find('=', words.find("href"));
      if (node.name() == std::string_view("xml-stylesheet") && href != words.npos)
        links_.push_back(quoted_link(words.substr(href + 1)));
      return false;
    });
    sheet_ = without_css_comments(sheet_);
    read_imports();
    read_rules();
  }

  std::vector<std::string> follow() {
    std::vector<std::string> embedded;
    reach(document_.document_element(), true);
    while (!links_.empty() || !waiting_.empty()) {
      if (links_.empty()) {
        const auto [element, is_visible] = waiting_.back();
        waiting_.pop_back();
        visit(element, is_visible);
        continue;
      }
      const std::string_view link = links_.back();
      links_.pop_back();
      if (link.starts_with('#')) {
        reach(by_id_[link.substr(1)], true);
      } else if (lowercase(link.substr(0, 5)) == "data:") {
        embedded.push_back(data_link_contents(link));
      } else if (!link.empty()) {
        file_.refuse("it takes a part from `{:.200}`, and other files are not opened; embed that in it",
                     link);
      }
    }
    return embedded;
  }

 private:
  void read_imports() {
    const std::string_view sheet = sheet_;
    for (std::size_t at = 0; (at = sheet.find("@import", at)) != sheet.npos;) {
      std::string_view rest = trimmed(sheet.substr(at + std::size("@import") - 1));
      if (rest.starts_with("url(")) rest.remove_prefix(4);
      const std::string_view link = quoted_link(rest);
      // librsvg draws only with installed fonts, so a sheet of web fonts would change nothing.
      if (lowercase(link).find("font") == link.npos) links_.push_back(link);
      at += 1 + link.size();
    }
  }

  void read_rules() {
    for (const std::string_view rule : split(sheet_, '}')) {
      const std::size_t brace = rule.rfind('{');
      if (brace == rule.npos) continue;
      SvgStyle declared;
      add_declarations(rule.substr(brace + 1), declared);
      const std::string_view before = rule.substr(0, brace);
      for (const std::string_view text : split(before.substr(before.rfind(';') + 1), ',')) {
        const std::string_view selector = trimmed(text);
        for (const auto& [name, value] : declared) rules_[selector][name] = value;
        // A rule whose selector is not understood is taken to apply to something.
        const bool is_simple = selector.find_first_of(" \t\n>+~:[*") == selector.npos &&
                               selector.find_first_of(".#", 1) == selector.npos;
        if (!is_simple) add_links(declared);
      }
    }
  }

  /// Each source of properties overrides those before it.
  SvgStyle style_of(const pugi::xml_node& element) const {
    SvgStyle style;
    for (const pugi::xml_attribute& attribute : element.attributes()) {
      if (among(attribute.name(), svg_properties)) style[attribute.name()] = trimmed(attribute.value());
    }
    const auto apply = [&](const std::string& selector) {
      const auto rule = rules_.find(selector);
      if (rule == rules_.end()) return;
      for (const auto& [name, value] : rule->second) style[name] = value;
    };
    apply(std::string(local_name(element.name())));
    for (const std::string_view name : split(element.attribute("class").value(), ' '))
      apply("." + std::string(name));
    apply("#" + std::string(element.attribute("id").value()));
    add_declarations(element.attribute("style").value(), style);
    return style;
  }

  void add_links(const SvgStyle& style) {
    for (const auto& [name, value] : style) {
      // Many elements may share a rule.
      if (!seen_values_.insert(value.data()).second) continue;
      for (std::size_t at = 0; (at = value.find("url(", at)) != value.npos; at += 4 + links_.back().size())
        links_.push_back(quoted_link(value.substr(at + 4)));
    }
  }

  void reach(const pugi::xml_node& element, bool is_visible) {
    if (element.type() == pugi::node_element && reached_.emplace(element, is_visible).second)
      waiting_.emplace_back(element, is_visible);
  }

  /// `is_visible` is the visibility that the element inherits.
  void visit(const pugi::xml_node& element, bool is_visible) {
    const SvgStyle style = style_of(element);
    const auto has = [&](std::string_view name, std::string_view values) {
      const auto found = style.find(name);
      return found != style.end() &&
             among(found->second.substr(0, found->second.find_first_of(" !")), values);
    };
    if (has("display", "none") || has("opacity", "0 0.0")) return;
    if (has("visibility", "hidden collapse")) is_visible = false;
    if (has("visibility", "visible")) is_visible = true;
    for (const pugi::xml_node& child : element.children()) {
      if (!among(local_name(child.name()), svg_definitions)) reach(child, is_visible);
    }
    // An invisible group still passes its paint on to a child that is visible.
    if (!is_visible && element.first_child().empty()) return;
    add_links(style);
    if (!is_visible || !among(local_name(element.name()), svg_linking_elements)) return;
    for (const pugi::xml_attribute& attribute : element.attributes()) {
      if (local_name(attribute.name()) == "href") links_.push_back(trimmed(attribute.value()));
    }
  }

  const InputFile& file_;
  pugi::xml_document document_;
  /// The text of all `style` elements.
  std::string sheet_;
  std::map<std::string_view, SvgStyle> rules_;
  std::map<std::string_view, pugi::xml_node> by_id_;
  std::set<std::pair<pugi::xml_node, bool>> reached_;
  std::set<const char*> seen_values_;
  /// The elements and the links that are still to be looked at.
  std::vector<std::pair<pugi::xml_node, bool>> waiting_;
  std::vector<std::string_view> links_;
};

}  // namespace

std::vector<std::string> embedded_svg_parts(const InputFile& file, const std::string& text) {
  return SvgLinks(file, text).follow();
}

}  // namespace kernlink::io
