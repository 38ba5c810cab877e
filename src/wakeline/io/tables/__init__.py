"""From a table with any names, units and date spellings to points with Wakeline's own."""
