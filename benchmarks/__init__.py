"""Times and peak memory, as the tables of docs/benchmarks.md."""
