"""The language of rules, and sums over the rows of each rule in each stratum."""
