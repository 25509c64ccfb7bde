"""One module per rule, each with `run(spec)`, so that a job imports only what it needs."""
