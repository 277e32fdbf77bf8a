"""Compiler options of the code that works on pixels."""

# Java never fuses a multiplication with an addition, and the two MNIST samples must round alike.
UNFUSED = ["-ffp-contract=off"]
