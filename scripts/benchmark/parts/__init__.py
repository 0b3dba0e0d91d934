"""One module for each part of the benchmark. Each has JOBS and measure(run)."""
