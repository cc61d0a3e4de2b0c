# CPack runs this before it packs each package. The archive gets the dependencies of the .deb that was made before it.
if(CPACK_GENERATOR STREQUAL "TGZ")
    file(GLOB deb "${CPACK_PACKAGE_DIRECTORY}/fieldloom_${CPACK_PACKAGE_VERSION}_*.deb")
    execute_process(COMMAND dpkg-deb --field "${deb}" Depends
        OUTPUT_FILE "${CPACK_TEMPORARY_DIRECTORY}/share/doc/fieldloom/depends.txt"
        COMMAND_ERROR_IS_FATAL ANY)
endif()
