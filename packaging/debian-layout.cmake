# CPack runs this on the staged tree, to put things where Debian wants them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(EXISTS ${share}/zsh/site-functions)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
file(RENAME ${share}/doc/tacho/LICENSE ${share}/doc/tacho/copyright)
if(EXISTS ${share}/tacho/vendor-catalog/NOTICE)
  file(READ ${share}/tacho/vendor-catalog/NOTICE credit)
  file(APPEND ${share}/doc/tacho/copyright "\n\nThe files in /usr/share/tacho/vendor-catalog:\n\n${credit}"
    "\nThat licence is in /usr/share/common-licenses/GPL-2.\n")
endif()
execute_process(COMMAND gzip -9nr ${share}/man COMMAND_ERROR_IS_FATAL ANY)
