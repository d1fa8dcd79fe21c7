# all_commands[] lists the command that each src/cli/commands/NAME/cmd_NAME.c defines.
file(GLOB command_files CONFIGURE_DEPENDS src/cli/commands/*/cmd_*.c)
set(declarations "")
set(entries "")
foreach(file IN LISTS command_files)
  get_filename_component(command ${file} NAME_WE)
  string(APPEND declarations "extern const struct command ${command};\n")
  string(APPEND entries "&${command}, ")
endforeach()
file(CONFIGURE OUTPUT all_commands.c CONTENT "#include \"cli/command.h\"
${declarations}const struct command *const all_commands[] = {${entries}NULL};\n")
target_sources(tacho PRIVATE ${CMAKE_BINARY_DIR}/all_commands.c)
