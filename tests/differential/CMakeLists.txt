add_test(NAME Differential.LinksAsGnuLdDoes
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare --piggy $<TARGET_FILE:piggy> --count 200)
set_tests_properties(Differential.LinksAsGnuLdDoes PROPERTIES LABELS differential TIMEOUT 900)
