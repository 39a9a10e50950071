"""Results as plain data. They hold no rows of the table, and can be pickled."""
