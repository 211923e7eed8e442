#include "common/landmarks.hpp"

#include "support/catch.hpp"

namespace landmarks_test {

using namespace examples;
using Points = std::vector<lamina::Point>;

TEST_CASE("landmarks read the same however the file was saved", "[examples][landmarks]") {
  const std::string content = GENERATE(
      "file,x0,y0,x1,y1\nanna/1.jpg,1.5,-2,30,4\n", "anna/1.jpg,1.5,-2,30,4",
      "\xef\xbb\xbf\"file\",\"x0\",\"y0\",\"x1\",\"y1\"\r\n\"anna/1.jpg\",\"1.5\",\"-2\",\"30\",\"4\"\r\n",
      "File;X_1;Y_1;X_2;Y_2\ranna\\1.JPG;1,5;−2;30;4\r", "file\tx0\ty0\tx1\ty1\n./anna/1.jpg\t 1.5 \t-2\t+30\t4\t\n",
      "Faces, second try\n\n,x0,x1,y0,y1,file,note\n0,1.5,3e1,-2,4,C:\\faces\\Anna\\1.jpg,\"a, \"\"b\"\"\"\n,,\n");
  CAPTURE(content);
  CHECK(Landmarks(parse_csv(content)).of("/data/anna/1.jpg") == Points{{1.5, -2}, {30, 4}});
}

TEST_CASE("a photo with no row, or an empty one, has no landmarks", "[examples][landmarks]") {
  const Landmarks landmarks(parse_csv("file,x0,y0\na/1.png,,\na/2.png,3,4\n"));
  CHECK(landmarks.of("a/1.png").empty());
  CHECK(landmarks.of("b/2.png").empty());
  CHECK(landmarks.of("a/2.png") == Points{{3, 4}});
}

TEST_CASE("faulty landmarks are refused with their line and cause", "[examples][landmarks]") {
  const auto refuses = [](const std::string& content, const std::string& message) {
    CHECK_THROWS_WITH(Landmarks(parse_csv(content)), ContainsSubstring(message));
  };
  refuses("file,x0,y0\n\na/1.png,NaN,2\n", "line 3, column 2: expected a number, found \"NaN\"");
  refuses("file,x0,y0\na/1.png,1,5,2,5\n", "decimal commas");
  refuses("file,x0,y0,x1\n", "column y1");
  refuses("a/1.png,1,2,3\n", "found 3 values");
  refuses("a/1.png,1,2,3,4\na/2.png,1,2\n", "line 2 has 1 points");
  refuses("a/1.png,1,2\na/1.png,1,3\n", "already has other landmarks");
  refuses("anna,1,2,3,4,5,6\n", "path of a photo");
  refuses("\"a/1.png,1,2\n", "never closed");
  refuses(std::string("f\0i\0", 4), "UTF-16");
  refuses("", "no landmarks");
}

}  // namespace landmarks_test
