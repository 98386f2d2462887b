# septa_embed_cases(TARGET FOLDER FUNCTION HEADER) builds the YAML files of FOLDER into TARGET, so
# that it works from any folder. HEADER declares FUNCTION, which returns them as ShippedCases.
# A case takes along an ASCII .stl or .txt file of the same name.
function(septa_embed_cases target folder function header)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.yaml ${folder}/*.stl ${folder}/*.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  list(FILTER files INCLUDE REGEX "\\.yaml$")
  list(TRANSFORM files REPLACE "^.*/(.*)\\.yaml$" "\\1" OUTPUT_VARIABLE names)
  list(SORT names)
  set(entries "")
  foreach(name IN LISTS names)
    file(READ ${folder}/${name}.yaml text)
    if(NOT text MATCHES "^# ([^\n]+)")
      message(FATAL_ERROR "${folder}/${name}.yaml must start with a comment that sums it up")
    endif()
    set(data "")
    file(GLOB data_file RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
         ${folder}/${name}.stl ${folder}/${name}.txt)
    if(data_file)
      file(READ ${folder}/${data_file} data)
    endif()
    string(APPEND entries "      {\"${name}\", R\"yaml(${CMAKE_MATCH_1})yaml\", "
                          "R\"yaml(${text})yaml\", \"${data_file}\", R\"data(${data})data\"},\n")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_cases.cpp.in ${function}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()
