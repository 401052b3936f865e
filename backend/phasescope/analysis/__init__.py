"""What is measured from a data set or a run."""
