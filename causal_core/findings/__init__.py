"""From many significant rules to the few that stand on their own."""
