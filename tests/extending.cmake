# The C++ blocks of docs/extending.md are one program, whose own layer and loss must pass the gradient check, learn and
# load again.
set(manual ${PROJECT_SOURCE_DIR}/docs/extending.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} page)
set(program "")
while(page MATCHES "```cpp\n([^`]*)```(.*)")
  string(APPEND program "${CMAKE_MATCH_1}")
  set(page "${CMAKE_MATCH_2}")
endwhile()
file(CONFIGURE OUTPUT extending.cpp CONTENT "@program@" @ONLY)

set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/extending.cpp PROPERTIES COMPILE_OPTIONS
                                                                                 ${LAMINA_NO_OPTIMISATION})
add_executable(extending ${CMAKE_CURRENT_BINARY_DIR}/extending.cpp)
target_link_libraries(extending PRIVATE lamina_program lamina::precompiled)
add_test(NAME extending COMMAND extending)
set_tests_properties(extending PROPERTIES PASS_REGULAR_EXPRESSION "^gradients agree.*loss after loading: 0\\.00")
