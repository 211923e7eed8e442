#include "lamina/io/folders.hpp"

#include <vector>

#include "io/files.hpp"
#include "support/catch.hpp"

namespace folders_test {

using namespace lamina;
using namespace io_files;
using Paths = std::vector<std::filesystem::path>;

TEST_CASE("images are listed in natural order, whatever their letter case", "[io][folders]") {
  const Folder folder;
  Paths expected;
  for (const char8_t* name :
       {u8"0.gif", u8"01.pgm", u8"1.pgm", u8"2.PNG", u8"10.png", u8"99999999999999999999999.png", u8"a9b.jpg",
        u8"A10a.JPEG", u8"a10b.Jpg", u8"face.bmp", u8"face (2).bmp", u8"scan.tiff", u8"Zoe.png", u8"é.png"}) {
    expected.push_back(folder.write(name, ""));
  }
  for (const char* name : {".DS_Store", "._2.PNG", "Thumbs.db", "notes.txt", "png"}) folder.write(name, "");
  std::filesystem::create_directory(folder / "folder.png");
  CHECK(list_images(folder.path()) == expected);
}

TEST_CASE("folders are listed in natural order, without files and clutter", "[io][folders]") {
  const Folder folder;
  for (const char* name : {"s10", "S9", "s1", ".git", "__MACOSX"}) std::filesystem::create_directory(folder / name);
  folder.write("s2", "");
  CHECK(list_folders(folder.path()) == Paths{folder / "s1", folder / "S9", folder / "s10"});
}

TEST_CASE("a folder that cannot be listed is named", "[io][folders]") {
  const Folder folder;
  CHECK(list_images(folder.path()).empty());
  CHECK_THROWS_WITH(list_images(folder / "gone"), ContainsSubstring("gone: cannot list"));
  CHECK_THROWS_WITH(list_folders(folder.write("file", "")), ContainsSubstring("file: cannot list"));
}

}  // namespace folders_test
