"""The scanners that every kernel shares."""
