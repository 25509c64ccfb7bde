"""What experiment/data_plan.py hashes for a catalogue set, until it calls `code_hash`."""

from boostseq.data import loading as loading
from boostseq.data.catalogue import digits as digits
from boostseq.data.formats import arff as arff
