find_package(rapidcheck REQUIRED)
gemmshim_add_test(reduced_plans_test LIBRARIES gemmshim_policy rapidcheck ENVIRONMENT "RC_PARAMS=seed=1 max_success=2000")
