"""The computations behind the Learn pages. Every verdict and interval is one that `discover` would give."""
