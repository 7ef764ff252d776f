set(ACT_SANITIZE "" CACHE STRING "Sanitizers for every target, such as address,undefined or thread")

if(ACT_SANITIZE)
  set(act_sanitizers ${ACT_SANITIZE})
  if(ACT_SANITIZE MATCHES "undefined")
    # GCC leaves this one out of "undefined".
    string(APPEND act_sanitizers ",float-cast-overflow")
  endif()
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${act_sanitizers};-fno-sanitize-recover=all;-fno-omit-frame-pointer;-g1>"
    "$<$<COMPILE_LANGUAGE:CXX>:-D_GLIBCXX_ASSERTIONS>")
  add_link_options(-fsanitize=${act_sanitizers})
endif()
