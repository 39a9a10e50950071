"""For whom does an action work? The segments in which its effect differs, and what to do in each."""
