"""The earlier home of `listing`, which cli/describe.py still imports."""

from boostseq.data.names import listing as listing
