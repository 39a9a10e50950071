"""What the pages ask for beside a result: a first look at a table, and the methods side by side."""
