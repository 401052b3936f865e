"""What is kept: the database, and the folders of results."""
