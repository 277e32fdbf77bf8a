"""The rules that Bazel 7 has built in, under the names that the rule set gives them."""

sh_test = native.sh_test
