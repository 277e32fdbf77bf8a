workspace(name = "ferrule")

load("//:deps.bzl", "ferrule_dependencies")

ferrule_dependencies()

load("//tools/bazel:development.bzl", "ferrule_development_dependencies")

ferrule_development_dependencies()
