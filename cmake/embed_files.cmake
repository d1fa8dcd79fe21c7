# Writes the files of ROOT/FOLDER to FOLDER_files.c as strings. A script, so that cross builds can
# run it.
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/${FOLDER}/*)
set(source "#include \"base/embedded.h\"\n\nconst struct embedded_file ${FOLDER}_files[] = {\n")
foreach(name IN LISTS names)
  file(READ ${ROOT}/${name} text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "??" "?\\?" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND source "{\"${name}\",\n\"${text}\"},\n")
endforeach()
file(WRITE ${FOLDER}_files.c "${source}{0}};\n")
