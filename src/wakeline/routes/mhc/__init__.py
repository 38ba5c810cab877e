"""MHC (Su and Lan): segments of ship tracks, clustered first by their images and then by their motion."""
