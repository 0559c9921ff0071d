"""What goes into a paper: the methods paragraph, and a script that repeats the work in R."""
