"""From the encoded table to each rule's 2×2 tables: of rows (`evidence`), and of random signs (`signs`)."""
