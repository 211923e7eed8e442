# The first C++ block of the README is a whole program, which must compile and learn.
set(readme ${PROJECT_SOURCE_DIR}/README.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${readme})
file(READ ${readme} page)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${page}")
set(program "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT readme.cpp CONTENT "@program@" @ONLY)

add_executable(readme ${CMAKE_CURRENT_BINARY_DIR}/readme.cpp)
set_target_properties(readme PROPERTIES CXX_STANDARD 20)
target_link_libraries(readme PRIVATE lamina_program)
add_test(NAME readme COMMAND readme)
set_tests_properties(readme PROPERTIES PASS_REGULAR_EXPRESSION "accuracy on new images: (1|0\\.9[5-9][0-9]*)\n")
