"""From a frame, a file or a cluster to an encoded table: small integers, in batches."""
