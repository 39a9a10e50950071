"""The computations behind the Learn pages. Every verdict and interval comes from `discover`."""
