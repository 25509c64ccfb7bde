"""AdaBoostSeq's stumps and small trees, grown for one label at a time."""
