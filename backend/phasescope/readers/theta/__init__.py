"""θ: from the records themselves, from names, from sidecar files or as typed."""
