"""One reader a format. Each module has `read(stream, settings)`, which yields chunks of records."""
