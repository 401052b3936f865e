"""The workspace of one data set: maps on the left, one map in the centre, details on the right."""
