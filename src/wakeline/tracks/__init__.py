"""The `Tracks` collection, geodesy, cleaning, splitting, stops, resampling and simplifying."""
