piggy_script_test(Verdicts.WhatCheckPassesBoots LABEL verdicts COST 40
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prove --piggy $<TARGET_FILE:piggy> --count 30)
