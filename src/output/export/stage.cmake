# The templates of exported code and the contact solver's source are built in, as strings.
function(build_in_text name text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  file(CONFIGURE OUTPUT generated/${name}.c @ONLY CONTENT "const char qd_@name@[] = \"@bytes@\";\n")
  target_sources(qdot_core PRIVATE ${PROJECT_BINARY_DIR}/generated/${name}.c)
endfunction()

function(read_files result)
  set(all "")
  foreach(path IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND all "${text}")
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

file(GLOB parts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/templates/c/*.c.in)
read_files(text ${parts})
build_in_text(template_c "${text}")
read_files(text ${CMAKE_CURRENT_LIST_DIR}/templates/program.py.in)
build_in_text(template_py "${text}")

# One translation unit. Macros rename each file's private functions and constants, so that they clash neither
# with one another nor with those of a program that includes the exported code.
set(solver "")
foreach(file core/base/random.h core/linalg/sparse.h core/linalg/vector.h core/linalg/block_lu.h
             runtime/contact/law.h runtime/contact/contact.h runtime/contact/lemke.h runtime/contact/island.h
             runtime/contact/pivoting.h core/linalg/block_lu.c runtime/contact/law.c runtime/contact/lemke.c
             runtime/contact/breach.c runtime/contact/linear.c runtime/contact/iterate.c
             runtime/contact/contact.c runtime/contact/pivoting.c)
  read_files(text ${PROJECT_SOURCE_DIR}/src/${file})
  string(REGEX REPLACE "#(include \"|pragma once)[^\n]*\n+" "" text "${text}")
  get_filename_component(stem ${file} NAME_WE)
  string(REGEX MATCHALL "\n(static|QD_INLINE) [a-z_ ]+[ *][a-z_]+(\\(| =)" privates "${text}")
  set(renames "")
  foreach(private IN LISTS privates)
    string(REGEX REPLACE ".*[ *]([a-z_]+)(\\(| =)$" "\\1" name "${private}")
    if(NOT name MATCHES "^qd_")
      string(APPEND renames "#define ${name} qd_${stem}__${name}\n")
      string(APPEND text "#undef ${name}\n")
    endif()
  endforeach()
  string(APPEND solver "\n${renames}${text}")
endforeach()
build_in_text(contact_solver_source "${solver}")
