# examples/NAME/main.cpp is the program NAME.
lamina_need_cli11()

add_library(lamina_example INTERFACE)
target_include_directories(lamina_example INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lamina_example INTERFACE CLI11::CLI11)

file(GLOB mains CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */main.cpp)
list(TRANSFORM mains REPLACE "/main.cpp$" "" OUTPUT_VARIABLE examples)
foreach(example IN LISTS examples)
  lamina_add_program(${example} ${example}/main.cpp)
  target_link_libraries(${example}_files PRIVATE lamina_example)
endforeach()
set(LAMINA_EXAMPLES ${examples} PARENT_SCOPE)
