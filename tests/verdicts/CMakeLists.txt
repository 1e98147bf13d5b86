add_test(NAME Verdicts.WhatCheckPassesBoots
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prove --piggy $<TARGET_FILE:piggy> --count 30)
set_tests_properties(Verdicts.WhatCheckPassesBoots PROPERTIES LABELS verdicts TIMEOUT 900)
