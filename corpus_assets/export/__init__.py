"""Writing a view as files for a trainer or another tool."""
