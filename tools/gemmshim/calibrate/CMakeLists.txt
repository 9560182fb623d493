# Eigen is headers only, so the command still needs nothing but glibc.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

add_library(gemmshim_calibrate STATIC calibration.cpp checked_calls.cpp checks.cpp draws.cpp fitting.cpp hurdle.cpp
            least_squares.cpp plans.cpp profile_text.cpp real_card.cpp stopwatch.cpp trials.cpp)
target_link_libraries(gemmshim_calibrate PUBLIC gemmshim_measure gemmshim_policy
                      PRIVATE gemmshim_frame Eigen3::Eigen Threads::Threads)
target_compile_definitions(gemmshim_calibrate PRIVATE EIGEN_MPL2_ONLY)
target_link_libraries(gemmshim_command PRIVATE gemmshim_calibrate)
