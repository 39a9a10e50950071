"""The Learn pages. A lesson is a sentence, its controls, a picture and a folded formula."""
