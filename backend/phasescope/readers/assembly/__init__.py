"""From the records of all files to one data set, with each convention settled once."""
