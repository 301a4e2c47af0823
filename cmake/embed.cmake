# Writes OUTPUT, a C++ file that holds the text of each of FILES, which are relative to ROOT.
set(rows "")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" text)
  string(APPEND rows "    {\"${path}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.hpp\"

std::span<const kernlink::EmbeddedFile> kernlink::embedded_files() {
  // A literal of this kind knows its length, which Clang would take too many steps to count.
  using std::string_view_literals::operator\"\"sv;
  static constexpr EmbeddedFile files[] = {
${rows}  };
  return files;
}
")
