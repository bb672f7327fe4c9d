# The command. Each commands/NAME.c defines `const cli_command cli_command_NAME`, and is listed by being there.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/commands/*.c)
set(command_declarations "")
set(command_addresses "")
foreach(source IN LISTS command_sources)
  get_filename_component(name ${source} NAME_WE)
  string(APPEND command_declarations "extern const cli_command cli_command_${name};\n")
  string(APPEND command_addresses "&cli_command_${name}, ")
endforeach()
file(CONFIGURE OUTPUT generated/commands.c @ONLY CONTENT [[
#include "cli.h"
@command_declarations@
const cli_command *const cli_commands[] = {@command_addresses@NULL};
]])

# All but main, so that qdot-mpi can share it.
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(qdot_cli STATIC ${cli_sources} ${command_sources} ${PROJECT_BINARY_DIR}/generated/commands.c)
target_include_directories(qdot_cli PUBLIC src/cli)
target_link_libraries(qdot_cli PUBLIC qdot_core)

add_executable(qdot src/cli/main.c)
target_link_libraries(qdot PRIVATE qdot_cli)

include(GNUInstallDirs)
install(TARGETS qdot)
