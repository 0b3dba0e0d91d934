"""seriesfs and its peers, behind one interface."""
