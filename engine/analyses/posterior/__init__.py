"""What both kinds of model averaging share."""
