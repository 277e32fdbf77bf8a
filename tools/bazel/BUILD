package(default_visibility = ["//visibility:public"])

# NVIDIA's headers. A build may name its own: --@ferrule//tools/bazel:cuda_headers=//my:headers
label_flag(
    name = "cuda_headers",
    build_setting_default = "@ferrule_cuda_headers//:headers",
)

config_setting(
    name = "sanitized",
    define_values = {"ferrule_sanitized": "true"},
)
