"""HTTP in front of the service: decoding, headers, the cache and scheduling."""
