"""HTTP in front of the service: uploads, headers, the cache and scheduling."""
