"""The `phasescope` command."""
