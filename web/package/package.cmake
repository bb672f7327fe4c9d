# The npm package, in build-web/package and packed as build-web/qdot-VERSION.tgz. build-web/qdot is its command.
configure_file(${CMAKE_CURRENT_LIST_DIR}/package.json.in ${package_folder}/package.json @ONLY)
configure_file(docs/reference/javascript.md ${package_folder}/README.md COPYONLY)
file(CREATE_LINK package/qdot.cjs ${PROJECT_BINARY_DIR}/qdot SYMBOLIC)

file(READ LICENSE notices)
file(GLOB licenses ${QDOT_WEB_PREFIX}/licenses/* ${QDOT_EMSCRIPTEN}/lib/emscripten-*/LICENSE)
foreach(path IN LISTS licenses ITEMS /usr/share/doc/libjs-katex/copyright /usr/share/doc/fonts-katex/copyright)
  string(REGEX REPLACE "/(LICENSE|copyright)$" "" name ${path})
  get_filename_component(name ${name} NAME)
  if(EXISTS ${path} AND NOT name STREQUAL cmocka)
    file(READ ${path} notice)
    string(APPEND notices "\n---- Parts of ${name} are built in, under these terms ----\n\n${notice}")
  endif()
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/copyright "${notices}")
configure_file(${PROJECT_BINARY_DIR}/copyright ${package_folder}/LICENSE COPYONLY)

file(GLOB scripts CONFIGURE_DEPENDS web/engine/*.ts web/package/*.ts)
set(bundle ${CMAKE_COMMAND} -E env NODE_PATH=${engine_folder} ${ESBUILD} --bundle --target=es2020 --log-level=warning)
add_custom_command(
  OUTPUT ${package_folder}/qdot.cjs ${package_folder}/index.js ${package_folder}/engine.js ${package_folder}/engine.wasm
  COMMAND ${CMAKE_COMMAND} -E compare_files ${engine_folder}/engine.wasm ${engine_folder}/command.wasm
  COMMAND ${CMAKE_COMMAND} -E copy ${engine_folder}/engine.wasm ${package_folder}
  COMMAND ${bundle} web/engine/engine.ts --format=esm --outfile=${package_folder}/engine.js
  COMMAND ${bundle} web/package/index.ts --format=esm --platform=node --outfile=${package_folder}/index.js
  COMMAND ${bundle} web/package/command.ts --platform=node "--banner:js=#!/usr/bin/env node"
          --outfile=${package_folder}/qdot.cjs
  COMMAND chmod +x ${package_folder}/qdot.cjs
  DEPENDS engine command ${scripts}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Bundling the engine and the command"
  VERBATIM)
add_custom_target(qdot_command DEPENDS ${package_folder}/qdot.cjs)

set(tarball ${PROJECT_BINARY_DIR}/qdot-${PROJECT_VERSION}.tgz)
add_custom_command(
  OUTPUT ${tarball}
  COMMAND node_modules/.bin/tsc -p web/package --outDir ${package_folder}/types
  COMMAND npm pack ${package_folder} --silent --pack-destination ${PROJECT_BINARY_DIR}
  DEPENDS qdot_command ${package_folder}/qdot.cjs ${package_folder}/README.md ${package_folder}/package.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Packing the npm package"
  VERBATIM)
add_custom_target(qdot_package ALL DEPENDS ${tarball})
