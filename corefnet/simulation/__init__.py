"""Active learning with a scripted annotator, and the studies that compare strategies."""
